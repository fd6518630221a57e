"""Whether a study's covariates can be told from its target, and what the results say of them."""

from collections.abc import Sequence

import numpy as np

from boldproof.analyses.analysis import Decoder
from boldproof.core.design import RunDesign
from boldproof.errors import InputError
from boldproof.inference.covariates import (
    MOST_CATEGORIES,
    Term,
    categories_of,
    choose_terms,
    means_by,
    sample_regressors,
)
from boldproof.inference.folds import Folding
from boldproof.inference.permutations.conditioning import determines_target
from boldproof.prepare.targets.labels import distinct
from boldproof.prose import first_few
from boldproof.results.provenance import Covariate
from boldproof.types import Ints

MOST_NAMED = 5


def check_values(names: Sequence[str], designs: Sequence[RunDesign], has_runs: bool) -> None:
    """Every decoded trial needs every covariate."""
    if names and not designs[0].roles.covariates:
        raise InputError("This kind of dataset has no columns to take covariates from.")
    for name in names:
        values = [(d, trial[name]) for d in designs for trial in d.roles.covariates]
        has_numbers = any(not isinstance(value, str) for _, value in values)
        for design, value in values:
            if has_numbers and isinstance(value, str) and value:
                raise InputError(
                    f"covariates: '{name}' holds numbers, but sub-{design.subject} has '{value}'. "
                    "Write a number there or, if these are categories, give them all names."
                )
        if not has_numbers and (n := len({value for _, value in values})) > MOST_CATEGORIES:
            raise InputError(
                f"covariates: '{name}' has {n:,} categories, and may have {MOST_CATEGORIES}. Merge "
                "some or, to keep each out of its own training, name it in cv.hold_out instead."
            )
        if lacking := [design for design, value in values if value == ""]:
            raise InputError(_without_value(name, lacking, has_runs))


def _without_value(name: str, lacking: Sequence[RunDesign], has_runs: bool) -> str:
    """`lacking` has the run of each trial that lacks the covariate."""
    is_of_trials = any(trial[name] != "" for d in lacking for trial in d.roles.covariates)
    places = list(dict.fromkeys(d.run if is_of_trials else f"sub-{d.subject}" for d in lacking))
    where = first_few(places, MOST_NAMED)
    remedy = "remove their rows"
    if is_of_trials:
        where = f"{len(lacking)} of the trials of {where}"
    if has_runs:
        query = f'`target: {{query: "{name}.notna()"}}`'
        remedy = f"leave them out with {query if is_of_trials else 'dataset.exclude'}"
    return f"covariates: there is no '{name}' for {where}. Fill it in, or {remedy}."


def check_terms(who: str, designs: Sequence[RunDesign], is_classes: bool) -> list[Term]:
    """The terms of one decoder, unless they leave nothing of its target."""
    terms = choose_terms(designs)
    if not (terms and determines_target(terms, designs, is_classes)):
        return terms
    alone = [term for term in terms if determines_target([term], designs, is_classes)]
    names = " and ".join(f"'{term.name}'" for term in alone[:1] or terms)
    raise InputError(
        f"covariates: in {who}, the target follows from {names}, so no analysis can tell whether "
        "the brain shows the one or the other. That needs samples that are alike in the "
        "covariates and differ in the target. Add such samples, or list fewer covariates."
    )


def require_variation(names: Sequence[str], terms: Sequence[Term], n_decoders: int) -> None:
    """`terms` are those of all the decoders."""
    if constant := [name for name in names if name not in {term.name for term in terms}]:
        within = " within a subject, and each subject has a decoder" if n_decoders > 1 else ""
        raise InputError(
            f"covariates: '{constant[0]}' never varies{within}, so it cannot explain a score. "
            "Take it off the list."
        )


def untrained(terms: Sequence[Term], designs: Sequence[RunDesign], folding: Folding) -> list[str]:
    """The covariates of which some fold tests a category that it never trains on."""
    if not (terms := [term for term in terms if term.levels]):
        return []
    is_in = sample_regressors(terms, designs) != 0
    splits = (fold.split(designs) for fold in folding.folds)
    is_new = np.any([is_in[test].any(0) & ~is_in[train].any(0) for train, test in splits], axis=0)
    places = categories_of(terms, len(is_new))[is_new]
    return [terms[place].name for place in np.unique(places[places >= 0])]


def describe_covariates(
    names: Sequence[str], decoders: Sequence[Decoder], designs: Sequence[RunDesign], n_classes: int
) -> list[Covariate]:
    """How each was coded, and the target in each of its categories or quarters."""
    labels = np.concatenate([design.true_values for design in designs])
    targets = np.eye(n_classes)[labels.astype(int)] if n_classes else labels[:, None]
    described = []
    for name in dict.fromkeys(names):
        terms = [term for decoder in decoders for term in decoder.covariates if term.name == name]
        groups, group = _groups([trial[name] for d in designs for trial in d.roles.covariates])
        covariate = Covariate(
            name=name,
            is_category=bool(terms[0].levels),
            columns=max(term.width for term in terms),
            is_untrained=any(name in decoder.untrained for decoder in decoders),
            groups=groups,
            counts=np.bincount(group).tolist(),
            targets=means_by(group, targets).tolist(),
        )
        described.append(covariate)
    return described


def _groups(values: Sequence[float | str]) -> tuple[list[str], Ints]:
    """The groups' names, and each value's group."""
    if isinstance(values[0], str):
        names = distinct(map(str, set(values)))
        places = {name: place for place, name in enumerate(names)}
        return list(names), np.array([places[str(value)] for value in values])
    numbers = np.array(values, float)
    quarter = np.searchsorted(np.quantile(numbers, [0.25, 0.5, 0.75]), numbers)
    group = np.unique(quarter, return_inverse=True)[1]
    members = (numbers[group == k] for k in range(group.max() + 1))
    return [f"{own.min():.3g} to {own.max():.3g}" for own in members], group
