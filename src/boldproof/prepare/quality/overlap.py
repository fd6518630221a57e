"""How much of the target's time course cleaning removes.

Whatever the confounds or the filter can mimic is taken out of every voxel, signal and all.
"""

import numpy as np

from boldproof.config.target import Target
from boldproof.core.scan import Events
from boldproof.prepare.cleaning.projection import orthonormal_basis, residuals
from boldproof.prepare.sampling.recipe import Timeline
from boldproof.prepare.sampling.weights import trial_of_volumes
from boldproof.prepare.targets.hrf import trial_responses
from boldproof.types import Floats

ROUNDING = 1e-20


def target_regressors(times: Floats, tr: float, events: Events, target: Target) -> Floats:
    """Times × regressors: one a class, or the trials with and without their values."""
    decoded = ~np.isnan(events.value)
    onset, duration, value = events.onset[decoded], events.duration[decoded], events.value[decoded]
    if target.hrf:
        trials = trial_responses(times, onset, duration, target.hrf)
    else:
        trial = trial_of_volumes(times, tr, onset + (target.lag or 0), duration)
        trials = (trial[:, None] == np.arange(len(onset))).astype(float)
    if events.n_classes:
        return trials @ (value[:, None] == np.arange(events.n_classes))
    return trials @ np.column_stack([np.ones(len(value)), value])


def removed_shares(
    timeline: Timeline, tr: float, events: Events, target: Target
) -> tuple[float, float]:
    """The share of the target's variance that all cleaning explains, and that drift alone does.

    Both are NaN in a run where the target does not vary.
    """
    if not timeline.is_usable or np.isnan(events.value).all():
        return np.nan, np.nan
    regressors = target_regressors(timeline.times, tr, events, target)
    courses = _differences(regressors, events, target)
    total = np.sum((courses - courses.mean(axis=0)) ** 2)
    if total <= ROUNDING * np.sum(regressors**2):
        return np.nan, np.nan
    whole, drift = (
        float(1 - np.sum(residuals(courses, orthonormal_basis(removed)) ** 2) / total)
        for removed in (timeline.nuisance, timeline.drift)
    )
    return max(whole, 0.0), max(drift, 0.0)


def _differences(regressors: Floats, events: Events, target: Target) -> Floats:
    """A decoder lives on what differs between classes or values, not on the response to all."""
    if events.n_classes:
        return regressors - regressors.mean(axis=1, keepdims=True)
    centre = np.nanmean(events.value) if target.centre else 0.0
    return regressors @ np.array([[-centre], [1.0]])
