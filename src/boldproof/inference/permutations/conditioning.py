"""The design's own null, narrowed to relabellings that go with the covariates as the target does.

The real labels can then stand out only by what the features add to the covariates.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from boldproof.core.design import RunDesign
from boldproof.inference.covariates import Term, choose_terms, means_by, trial_regressors
from boldproof.inference.permutations.counting import count_shuffles
from boldproof.inference.permutations.nulls import FEWEST_RELABELLINGS, Null, if_enough
from boldproof.inference.permutations.swaps import Swaps
from boldproof.types import Ints


def given_covariates(null: Null, designs: Sequence[RunDesign]) -> Null:
    """`null` is that of these runs, which are all on one side of any cross-decoding."""
    if not (null.scheme and (terms := choose_terms(designs))):
        return null
    units, pools = _units_and_pools(null, designs)
    # What is alike in all that exchange labels, as age is within a subject, is kept anyway.
    if not (terms := [term for term in terms if _varies_within(pools, _values(term, designs))]):
        return null
    if why := _why_too_rigid(null):
        return ignoring_covariates(null, why)
    firsts = np.unique(units, return_index=True)[1]
    labels = np.concatenate([design.true_values for design in designs])[firsts]

    def count(strata: Ints) -> int:
        return count_shuffles([labels[strata == k] for k in np.unique(strata)], null.n_classes)

    matched = [t for t in terms if t.levels and not _varies_within(units, _values(t, designs))]
    strata = _numbered(zip(pools, *(_values(t, designs) for t in matched), strict=True))[firsts]
    if count(strata) < FEWEST_RELABELLINGS:  # As where each of a subject's two maps has a session.
        matched, strata = [], pools[firsts]
    modelled = [term for term in terms if term not in matched]
    regressors = means_by(units, trial_regressors(modelled, designs))
    swaps = Swaps.fit(labels, strata, regressors, null.n_classes > 0)
    if swaps.is_determined:
        return Null(
            None,
            f"There is no p-value: wherever labels could be exchanged, they follow from "
            f"{_listed(terms)}, so nothing is left to relabel.",
        )
    ends = np.cumsum([len(design.values) for design in designs])[:-1]
    narrowed = replace(
        null,
        description=" ".join([null.description, *_describe(matched, modelled)]),
        distinct=min(null.distinct, count(strata)),
        swaps=swaps,
        units={d.run: own.tolist() for d, own in zip(designs, np.split(units, ends), strict=True)},
    )
    return if_enough(narrowed)


def ignoring_covariates(null: Null, why: str) -> Null:
    """Such an order has few relabellings, and hardly one that goes with the covariates."""
    text = (
        f"As {why}, the relabellings could not keep the target's relation to the covariates, and "
        "the test rests on their removal alone."
    )
    description = f"{null.description} {text}"
    return replace(null, description=description, ignores_covariates=True)


def determines_target(terms: Sequence[Term], designs: Sequence[RunDesign], classes: bool) -> bool:
    """Whether these covariates alone tell the trials' targets apart, whatever the design."""
    labels = np.concatenate([design.true_values for design in designs])
    regressors = trial_regressors(terms, designs)
    return Swaps.fit(labels, np.zeros(len(labels), int), regressors, classes).is_determined


def _units_and_pools(null: Null, designs: Sequence[RunDesign]) -> tuple[Ints, Ints]:
    """For each trial: what it is relabelled with, and among which others."""
    if null.scheme != "exchange":
        blocks = [(design.run, block) for design in designs for block in design.blocks.tolist()]
        return _numbered(blocks), _numbered(run for run, _ in blocks)
    names: list[str] = []
    for design in designs:
        whole = design.subject if null.by_subject else design.run
        names += design.roles.held if null.by_value else [whole] * len(design.values)
    pool_of = {name: place for place, pool in enumerate(null.pools) for name in pool}
    return _numbered(names), _numbered(pool_of.get(name, name) for name in names)


def _why_too_rigid(null: Null) -> str:
    if null.shared or null.twins:
        return f"{'subjects' if null.shared else 'runs'} shared one order of trials"
    if null.by_value:  # A group's test needs every subject to relabel them alike.
        return "whole held-out values were relabelled"
    moves_sequences = any(len(labels) > 1 for pool in null.pools for labels in pool.values())
    if moves_sequences or null.scheme in ("rotate", "rename"):
        return "the trials did not come in a freely shuffled order"
    return ""


def _describe(matched: Sequence[Term], modelled: Sequence[Term]) -> Iterable[str]:
    if matched:
        yield f"Labels were exchanged only within the same {_listed(matched)}."
    if modelled:
        yield (
            "Permutations were drawn with probabilities that kept the target's fitted relation "
            f"to {_listed(modelled)} (conditional permutation; Berrett et al., 2020)."
        )


def _values(term: Term, designs: Sequence[RunDesign]) -> list[float | str]:
    return [trial[term.name] for design in designs for trial in design.roles.covariates]


def _varies_within(groups: Ints, values: Sequence[Hashable]) -> bool:
    return len(set(zip(groups.tolist(), values, strict=True))) > len(np.unique(groups))


def _numbered(names: Iterable[Hashable]) -> Ints:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in names])


def _listed(terms: Sequence[Term]) -> str:
    return " and ".join(f"“{term.name}”" for term in terms)
