"""Covariates as regressors: an indicator for each category, and a smooth curve for each number."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from boldproof.core.design import RunDesign
from boldproof.core.roles import CovariateValues
from boldproof.types import Floats, Ints

MOST_CATEGORIES, MOST_CURVE_COLUMNS = 200, 4
# Each column of a curve needs this many subjects, runs or trials with a value of their own.
VALUES_PER_COLUMN = 10


@dataclass(frozen=True)
class Term:
    """How one covariate becomes regressors. It rests on neither the target nor the features."""

    name: str
    levels: list[str] = field(default_factory=list)
    """Its categories, or none for a number."""
    knots: list[float] = field(default_factory=list)
    """Those of a number's natural cubic spline. Two give a straight line."""

    @property
    def width(self) -> int:
        return len(self.levels) or len(self.knots) - 1

    def columns(self, trials: Sequence[CovariateValues]) -> Floats:
        values = np.array([trial[self.name] for trial in trials])
        if self.levels:
            return (values.astype(str)[:, None] == self.levels).astype(float)
        first, span = self.knots[0], self.knots[-1] - self.knots[0]
        x, knots = (values[:, None] - first) / span, (np.array(self.knots) - first) / span
        # Cubic between the knots, and straight beyond the outer ones.
        cubes = np.maximum(x - knots, 0) ** 3
        bends = (cubes[:, :-1] - cubes[:, -1:]) / (1 - knots[:-1])
        return np.hstack([x, bends[:, :-1] - bends[:, -1:]])


def choose_terms(designs: Sequence[RunDesign]) -> list[Term]:
    """One for each covariate that varies in these runs."""
    subjects = [design.subject for design in designs for _ in design.roles.covariates]
    return terms_of([trial for design in designs for trial in design.roles.covariates], subjects)


def terms_of(trials: Sequence[CovariateValues], subjects: Sequence[str]) -> list[Term]:
    """A value counts once for each subject who has it."""
    found = {
        name: [value for _, value in {(s, t[name]) for s, t in zip(subjects, trials, strict=True)}]
        for name in (trials[0] if trials else ())
    }
    found = {name: values for name, values in found.items() if len(set(values)) > 1}
    n_numbers = sum(not isinstance(values[0], str) for values in found.values())
    return [
        Term(name, levels=sorted(map(str, set(values))))
        if isinstance(values[0], str)
        else Term(name, knots=_knots(np.array(values), n_numbers))
        for name, values in found.items()
    ]


def _knots(values: Floats, n_numbers: int) -> list[float]:
    width = np.clip(len(values) // (VALUES_PER_COLUMN * n_numbers), 1, MOST_CURVE_COLUMNS)
    knots = np.unique(np.quantile(values, np.linspace(0.05, 0.95, width + 1), method="nearest"))
    return knots.tolist() if len(knots) > 2 else [float(values.min()), float(values.max())]


def categories_of(terms: Sequence[Term], n_regressors: int) -> Ints:
    """For each of the samples' regressors, the place of the term whose category it marks, or -1."""
    places = [place if term.levels else -1 for place, term in enumerate(terms)]
    own = np.repeat(np.array(places, int), [term.width for term in terms])
    return np.r_[own, np.full(n_regressors - len(own), -1)]


def trial_regressors(terms: Sequence[Term], designs: Sequence[RunDesign]) -> Floats:
    """Trials × regressors."""
    return regressors_of(terms, [trial for d in designs for trial in d.roles.covariates])


def regressors_of(terms: Sequence[Term], trials: Sequence[CovariateValues]) -> Floats:
    return np.hstack([np.empty((len(trials), 0)), *(term.columns(trials) for term in terms)])


def sample_regressors(terms: Sequence[Term], designs: Sequence[RunDesign]) -> Floats:
    """Samples × regressors: those that follow the target, and then those of overlapping responses.

    A sample holds some of its neighbours' responses too. Unless the trials were freely shuffled,
    the neighbours' covariates tell of its own target.
    """
    designs = [design for design in designs if len(design.times)]
    if not (terms and designs):
        return np.empty((sum(len(design.times) for design in designs), 0))
    lines = [replace(term, knots=term.knots[:1] + term.knots[-1:]) for term in terms]
    own = np.vstack([_of_samples(d, trial_regressors(terms, [d])) for d in designs])
    overlapping = np.vstack([_overlapping(d, trial_regressors(lines, [d])) for d in designs])
    return np.hstack([own, overlapping[:, overlapping.any(axis=0)]])


def _overlapping(design: RunDesign, trials: Floats) -> Floats:
    """What the samples would hold if each response grew, or came later, with its regressors."""
    if design.overlap is None:
        return np.empty((len(design.times), 0))
    centred = (trials - trials.mean(axis=0)) * (np.ptp(trials, axis=0) > 0)
    samples = np.hstack(list(design.overlap @ centred))
    return samples - samples.mean(axis=0)


def _of_samples(design: RunDesign, trials: Floats) -> Floats:
    if not np.isfinite(design.times).any():
        return design.targets(trials.T).T
    trial = design.stands_for if design.trial is None else design.trial
    if trial is not None and len(set(design.blocks[trial])) == len(trial):  # A sample a block.
        trials = means_by(design.blocks, trials)[np.unique(design.blocks, return_inverse=True)[1]]
    samples = design.targets(trials.T).T
    if np.ptp(design.true_values):
        # Each run is cleaned on its own, so a slow run does not look like a slow trial.
        samples -= samples.mean(axis=0) * (np.ptp(samples, axis=0) > 0)
    return samples


def means_by(groups: Ints, rows: Floats) -> Floats:
    """The mean row of each group, in the order of their numbers."""
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    sums = np.zeros((len(sizes), rows.shape[1]))
    np.add.at(sums, group, rows)
    return sums / sizes[:, None]
