"""Stretches of a single run: cut between blocks, and freed of what cleaning made them share."""

import numpy as np

from boldproof.core.design import RunDesign
from boldproof.decoding.splits import GAP_SECONDS
from boldproof.errors import InputError
from boldproof.types import Bools, Floats, Ints

_ROUNDING = 1e-9


def cut(design: RunDesign, start: float, end: float) -> tuple[Bools, Bools]:
    """Hold out whole blocks, and train on what lies at least `GAP_SECONDS` from them."""
    names, block = np.unique(design.blocks, return_inverse=True)
    trial = design.trial
    if trial is None:
        trial = np.maximum(np.searchsorted(design.onsets, design.times, side="right") - 1, 0)
    # An irrational offset keeps every block off the cuts, whatever the rounding.
    place = (block[trial] + 1 / np.sqrt(5)) / len(names)
    test = (place - start) % 1 < end - start
    train = ~test & ~is_near(design.times, design.times[test])
    if not (train.any() and test.any()):
        message = (
            f"{design.run} is a single run of {len(names)} blocks or trials, too few to hold out "
            f"{end - start:.0%} of them at a time with a gap before training. Use fewer folds or "
            "more runs."
        )
        if np.isnan(design.times).all():
            message += " If its rows are independent samples, set dataset.ordered to false."
        raise InputError(message)
    return train, test


def is_near(times: Floats, held_out: Floats) -> Bools:
    """Which `times` lie within `GAP_SECONDS` of a held-out one. NaN is near nothing."""
    held_out = np.sort(held_out)
    before = np.searchsorted(held_out, times - GAP_SECONDS, side="right")
    return np.searchsorted(held_out, times + GAP_SECONDS, side="left") > before


def isolate(design: RunDesign, rows: Ints, X: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """The `rows` of samples × features and of labellings × samples, as if cleaned on their own.

    A filter fitted to the whole run carries the same trace of each stretch into the others, in
    every feature and in the target, and many features together can decode that trace. Fitting
    the regressors again removes it, unless they would take most of a short stretch with them.
    """
    X, targets = X[rows], targets[:, rows]
    if design.removed is None:
        return X, targets
    from scipy.linalg import orth  # Slow, and every job that reads a plan imports this module.

    norms = np.linalg.norm(design.removed, axis=0)
    basis = orth(design.removed[rows] / np.where(norms > 0, norms, 1), _ROUNDING)
    if 2 * basis.shape[1] > len(rows):
        return X, targets
    narrow = basis.astype(X.dtype)  # Or the features would be copied into float64.
    return X - narrow @ (narrow.T @ X), targets - targets @ basis @ basis.T
