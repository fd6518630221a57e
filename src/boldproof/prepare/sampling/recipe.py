"""How a run's volumes become samples, worked out from its tables alone."""

import re
from dataclasses import dataclass, replace

import numpy as np

from boldproof.config.preprocess import Preprocess
from boldproof.config.target import Target
from boldproof.core.design import RunDesign
from boldproof.core.runs import Run
from boldproof.core.scan import Events
from boldproof.prepare.cleaning.confounds import Confounds, regressors, usable_volumes
from boldproof.prepare.cleaning.projection import drift_regressors, orthonormal_basis, residuals
from boldproof.prepare.sampling.weights import (
    block_means,
    least_squares_all,
    least_squares_separate,
    trial_of_volumes,
    well_seen,
    windows,
)
from boldproof.prepare.targets.hrf import PEAK, trial_responses
from boldproof.types import AnyArray, Bools, Floats, Ints

COSINE = re.compile(r"cosine_?\d+")
LEAST_FREEDOM = 2
"""The volumes that must be left over when the regressors have taken one each."""
DELAYS = (0.0, 1.0)
"""In seconds. A slower trial's response is later as well as larger."""


@dataclass(frozen=True)
class Timeline:
    """A run's usable volumes, and what is removed from them."""

    kept: Ints
    times: Floats
    drift: Floats
    """Kept volumes × regressors: what is removed from the controls too."""
    confounds: Floats

    @property
    def nuisance(self) -> Floats:
        return np.column_stack([self.drift, self.confounds])

    @property
    def is_usable(self) -> bool:
        n_regressors = self.drift.shape[1] + self.confounds.shape[1]
        return len(self.kept) >= n_regressors + LEAST_FREEDOM


@dataclass(frozen=True)
class Recipe:
    timeline: Timeline
    shared: Floats
    """Kept volumes × regressors: the responses that ignore the values, if they are removed too."""
    pick: AnyArray
    """The kept volumes that are samples, or samples × kept volumes weights."""
    design: RunDesign

    def sample(self, series: Floats) -> Floats:
        return series[self.pick] if self.pick.ndim == 1 else self.pick.astype(series.dtype) @ series


def make_timeline(
    run: Run, confounds: Confounds, preprocess: Preprocess, lost: Bools | None = None
) -> Timeline:
    usable = usable_volumes(confounds, run.n_volumes, preprocess)
    if lost is not None:
        usable &= ~lost
    cosines = [name for name in run.regressors if COSINE.fullmatch(name)]
    matrix = regressors(confounds, [n for n in run.regressors if n not in cosines], run.n_volumes)
    # A regressor for a single volume would leave a labelled row of zeros: censor it instead.
    is_spike = np.count_nonzero(matrix, axis=0) == 1
    kept = np.flatnonzero(usable & ~matrix[:, is_spike].any(axis=1))
    drift = drift_regressors(
        run.n_volumes, run.tr, preprocess, regressors(confounds, cosines, run.n_volumes)
    )
    return Timeline(kept, run.start_time + run.tr * kept, drift[kept], matrix[kept][:, ~is_spike])


def make_recipe(run: Run, timeline: Timeline, events: Events, target: Target) -> Recipe:
    """A run with too few usable volumes gives no samples."""
    decoded = ~np.isnan(events.value)
    shared = _unmodulated(timeline, events, target)
    trial: Ints | None
    pick: AnyArray
    times: Floats
    response = removed = stands_for = None
    roles = run.roles.of(np.flatnonzero(decoded))
    if not (timeline.is_usable and decoded.any()):
        pick, trial, times = np.empty(0, int), np.empty(0, int), np.empty(0)
    elif target.samples == "trial":
        pick, trial, times = _estimates(timeline, run.tr, events, target)
    elif target.hrf:
        removed = np.column_stack([timeline.nuisance, shared])
        response = _convolved(timeline, events, target.hrf, removed)
        pick, trial, times = np.arange(len(timeline.kept)), None, timeline.times
    else:
        pick, trial, times = _lagged(timeline, run.tr, events, target)
    if trial is not None and target.kind == "continuous" and target.centre:
        sides = np.array(roles.sides)[trial] if roles.sides else np.zeros(len(trial))
        pick = _centred(pick, len(timeline.kept), sides)
        response, stands_for, trial = _centred(trial, decoded.sum(), sides), trial, None
    values = events.value[decoded]
    design = RunDesign(
        subject=run.subject,
        run=run.name,
        times=times,
        trial=trial,
        response=response,
        onsets=events.onset[decoded],
        blocks=events.block[decoded],
        values=values,
        true_values=values,
        removed=removed,
        rows=np.flatnonzero(decoded),
        roles=roles,
        stands_for=stands_for,
        is_revalued=events.is_revalued,
    )
    recipe = Recipe(timeline, shared, pick, design)
    if roles.covariates and len(pick):
        return replace(recipe, design=replace(design, overlap=_overlap(recipe, events, target)))
    return recipe


def _overlap(recipe: Recipe, events: Events, target: Target) -> Floats:
    timeline, hrf = recipe.timeline, target.hrf or "spm"
    removed = np.column_stack([timeline.nuisance, recipe.shared])
    delayed = (replace(events, onset=events.onset + delay) for delay in DELAYS)
    return np.array([recipe.sample(_convolved(timeline, own, hrf, removed)) for own in delayed])


def unseen_trials(timeline: Timeline, tr: float, events: Events, target: Target) -> Bools:
    """The trials to decode whose responses the usable volumes miss."""
    decoded = ~np.isnan(events.value)
    if target.hrf:
        responses = trial_responses(timeline.times, events.onset, events.duration, target.hrf)
        if target.samples == "trial":
            return decoded & ~well_seen(responses, tr, events.duration, target.hrf)
        return decoded & ~responses.any(axis=0)
    inside, _ = windows(timeline.times, tr, events.onset + (target.lag or 0), events.duration)
    return decoded & ~inside.any(axis=0)


def _lagged(
    timeline: Timeline, tr: float, events: Events, target: Target
) -> tuple[AnyArray, Ints, Floats]:
    decoded = ~np.isnan(events.value)
    onset = events.onset[decoded] + (target.lag or 0)
    trial = trial_of_volumes(timeline.times, tr, onset, events.duration[decoded])
    if target.samples == "block":
        weights, first = block_means(trial, events.block[decoded])
        return weights, first, weights @ timeline.times
    rows = np.flatnonzero(trial >= 0)
    return rows, trial[rows], timeline.times[rows]


def _estimates(
    timeline: Timeline, tr: float, events: Events, target: Target
) -> tuple[Floats, Ints, Floats]:
    """Trials that are not decoded, or hardly seen, share one more nuisance regressor."""
    hrf = target.hrf or "spm"
    decoded = ~np.isnan(events.value)
    responses = trial_responses(timeline.times, events.onset, events.duration, hrf)
    estimated = decoded & well_seen(responses, tr, events.duration, hrf)
    rest = np.nansum(responses[:, ~estimated], axis=1)
    basis = orthonormal_basis(np.column_stack([timeline.nuisance, rest]))
    is_joint = target.estimator == "lsa"
    estimate = least_squares_all if is_joint else least_squares_separate
    peaks = events.onset + events.duration / 2 + PEAK
    weights = estimate(responses[:, estimated], basis)
    return weights, np.flatnonzero(estimated[decoded]), peaks[estimated]


def _unmodulated(timeline: Timeline, events: Events, target: Target) -> Floats:
    """The summed response of the decoded events, and that of the others.

    Left in the data, they would predict any value that goes with the events' timing or length.
    Trial estimates have both in their own model.
    """
    if target.kind != "continuous" or not target.centre or target.samples == "trial":
        return np.empty((len(timeline.kept), 0))
    decoded = ~np.isnan(events.value)
    responses = trial_responses(timeline.times, events.onset, events.duration, target.hrf or "spm")
    return responses @ np.column_stack([decoded, ~decoded])


def _convolved(timeline: Timeline, events: Events, hrf: str, removed: Floats) -> Floats:
    """Removing the trials' summed response also centres their values."""
    decoded = ~np.isnan(events.value)
    responses = trial_responses(
        timeline.times, events.onset[decoded], events.duration[decoded], hrf
    )
    return residuals(responses, orthonormal_basis(removed))


def _centred(pick: AnyArray, n_columns: int, sides: AnyArray) -> Floats:
    """Each side of a cross-decoding on its own, so that neither enters the other's samples."""
    weights = (pick[:, None] == np.arange(n_columns)).astype(float) if pick.ndim == 1 else pick
    centred = weights.copy()
    for side in np.unique(sides):
        centred[sides == side] -= weights[sides == side].mean(axis=0)
    return centred
