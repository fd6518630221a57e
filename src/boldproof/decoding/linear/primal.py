"""Squared loss on tall data with dense weights: ADMM on XᵀX, whose spectrum solves each step."""

import numpy as np

from boldproof.decoding.linear.design import Design, Fits, select, share, soft_threshold
from boldproof.types import Floats

_RELAXATION = 1.5


def solve_primal(
    design: Design, y: Floats, lambdas: Floats, l1_ratio: float, tol: float, max_iter: int
) -> Fits:
    """Fit each centred row of `y`, or its only row, at each penalty."""
    X, values, vectors = design.X, design.spectrum.values, design.spectrum.vectors
    fits = Fits.empty(len(lambdas), 1, X)
    rows = np.arange(len(lambdas))
    pull = np.broadcast_to(y @ X / len(X), (len(lambdas), X.shape[1]))
    power = np.broadcast_to(np.vecdot(y, y) / len(X), lambdas.shape)
    l1, l2 = ((part * lambdas[:, None]).astype(X.dtype) for part in (l1_ratio, 1 - l1_ratio))
    # Keeps the first step finite on collinear features under a tiny penalty.
    curvature = np.maximum(values + l2, 1e-6 * values[-1])
    rho = np.exp(np.log(curvature).mean(axis=1, keepdims=True))

    def ridge(target: Floats, curvature: Floats) -> Floats:
        return (target @ vectors / curvature) @ vectors.T

    # With the ridge fit's signs, the first step is exact but for weights that cross zero.
    subgradient = np.clip(rho * ridge(pull, curvature), -l1, l1)
    state = ridge(pull - subgradient, curvature) + subgradient / rho
    for iteration in range(1, max_iter + 1):
        coefs = soft_threshold(state, l1 / rho)
        gap = _gap(design.gram, pull, power, coefs, l1, l2)
        done = (gap <= tol) | (iteration == max_iter)
        fits.coefs[rows[done], 0] = coefs[done]
        fits.gaps[rows[done]], fits.n_iter[rows[done]] = gap[done], iteration
        if done.all():
            break
        rows, pull, power, l1, l2 = select(~done, rows, pull, power, l1, l2)
        rho, state, coefs = select(~done, rho, state, coefs)
        smooth = ridge(pull + rho * (2 * coefs - state), values + l2 + rho)
        state += _RELAXATION * (smooth - coefs)
    return fits


def _gap(
    gram: Floats, pull: Floats, power: Floats, coefs: Floats, l1: Floats, l2: Floats
) -> Floats:
    """The duality gap at the residuals, as a share of the objective."""
    slope = pull - coefs @ gram
    aligned = np.vecdot(coefs, slope)
    squared_error = np.maximum(power - np.vecdot(coefs, pull) - aligned, 0)
    excess = soft_threshold(slope, l1)
    l1, l2 = l1[:, 0], l2[:, 0]
    penalty = l1 * np.abs(coefs).sum(axis=1) + l2 * np.vecdot(coefs, coefs) / 2
    gap = penalty - aligned + np.vecdot(excess, excess) / (2 * l2)
    return share(np.maximum(gap, 0), squared_error / 2 + penalty)
