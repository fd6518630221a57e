"""Which volumes, or which mixtures of them, stand for each trial. No function here sees a label."""

import numpy as np

from boldproof.prepare.cleaning.projection import residuals
from boldproof.prepare.targets.hrf import LENGTH, trial_responses
from boldproof.types import Bools, Floats, Ints

TIE = 1e-6
"""Seconds by which a volume may miss the start of a window through rounding alone."""
LEAST_SEEN = 0.5
"""A trial is estimated only if the usable volumes hold this share of its response's energy."""


def trial_of_volumes(times: Floats, tr: float, onset: Floats, duration: Floats) -> Ints:
    """The trial that each volume falls in, or -1.

    A trial shorter than the TR gets the volume nearest its middle. A volume that several trials
    claim goes to the one whose middle is nearest.
    """
    if not len(onset):
        return np.full(len(times), -1)
    inside, offset = windows(times, tr, onset, duration)
    nearest = np.where(inside, np.abs(offset), np.inf).argmin(axis=1)
    return np.where(inside.any(axis=1), nearest, -1)


def windows(times: Floats, tr: float, onset: Floats, duration: Floats) -> tuple[Bools, Floats]:
    """Volumes × trials: whether the volume falls in the trial, and how long after its middle."""
    reach = np.maximum(duration, tr) / 2
    offset = times[:, None] + TIE - (onset + duration / 2)
    return (offset >= -reach) & (offset < reach), offset


def block_means(trial: Ints, block: Ints) -> tuple[Floats, Ints]:
    """Blocks × volumes weights, and the first trial of each block that has volumes."""
    rows = np.flatnonzero(trial >= 0)
    blocks, first = np.unique(block[trial[rows]], return_index=True)
    weights = np.zeros((len(blocks), len(trial)))
    weights[:, rows] = blocks[:, None] == block[trial[rows]]
    return weights / weights.sum(axis=1, keepdims=True), trial[rows[first]]


def well_seen(responses: Floats, tr: float, duration: Floats, hrf: str) -> Bools:
    """Which trials' responses fall mostly on the usable volumes."""
    step = min(tr, 0.5)
    lags = np.arange(0, duration.max(initial=0) + LENGTH, step)
    whole = trial_responses(lags, np.zeros_like(duration), duration, hrf)
    return tr * np.sum(responses**2, axis=0) >= LEAST_SEEN * step * np.sum(whole**2, axis=0)


def least_squares_all(responses: Floats, basis: Floats) -> Floats:
    """Trials × volumes weights that give the estimates of one model with every trial in it."""
    return np.linalg.pinv(residuals(responses, basis), rcond=1e-8)


def least_squares_separate(responses: Floats, basis: Floats) -> Floats:
    """The same for one model a trial, with one regressor for all the other trials."""
    own = residuals(responses, basis)
    others = own.sum(axis=1, keepdims=True) - own
    unique = own - others * _ratio(np.sum(own * others, axis=0), np.sum(others**2, axis=0))
    return _ratio(unique, np.sum(unique**2, axis=0)).T


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 1e-16)
