"""Stretches of one run, freed of what cleaning the whole run made them share."""

import numpy as np
from scipy.linalg import orth

from boldproof.inference.design import RunDesign
from boldproof.types import Floats, Ints

_ROUNDING = 1e-9


def isolate(design: RunDesign, rows: Ints, X: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """The `rows` of samples × features and of labellings × samples, as if cleaned on their own.

    A filter fitted to the whole run carries the same trace of each stretch into the others, in
    every feature and in the target, and many features together can decode that trace. Fitting
    the regressors again removes it, unless they would take most of a short stretch with them.
    """
    X, targets = X[rows], targets[:, rows]
    if design.removed is None:
        return X, targets
    norms = np.linalg.norm(design.removed, axis=0)
    basis = orth(design.removed[rows] / np.where(norms > 0, norms, 1), _ROUNDING)
    if 2 * basis.shape[1] > len(rows):
        return X, targets
    single = basis.astype(X.dtype)
    return X - single @ (single.T @ X), targets - targets @ basis @ basis.T
