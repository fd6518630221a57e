"""Logistic ridge fits in principal components: many at once, as precise as tuning needs."""

import numpy as np

from boldproof.decoding.linear.components import Components
from boldproof.decoding.linear.design import select, share
from boldproof.types import Floats

_TOL, _MAX_ITER, _MAX_HALVINGS = 1e-3, 100, 20


def log_loss(outputs: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Each sample's loss, and E[y], for ... × outputs × samples. One output means two classes."""
    binary = outputs.shape[-2] == 1
    top = np.maximum(outputs, 0) if binary else outputs.max(axis=-2, keepdims=True)
    odds = np.exp(outputs - top)
    total = odds + np.exp(-top) if binary else odds.sum(axis=-2, keepdims=True)
    return (np.log(total) + top)[..., 0, :] - (y * outputs).sum(axis=-2), odds / total


def logistic_ridge(
    components: Components, y: Floats, weights: Floats, penalties: Floats
) -> tuple[Floats, Floats]:
    """Weights (problems × outputs × components) and intercepts, by conjugate gradients.

    The preconditioner is the Hessian that each problem would have if all its samples had their
    mean curvature. The intercept is the last coordinate.
    """
    n_problems, n_outputs, _ = y.shape
    variances = np.append(components.variances, np.ones(1, y.dtype))
    ridge = np.outer(penalties, np.arange(len(variances))[::-1] > 0).astype(y.dtype)[:, None]
    solution = np.zeros((n_problems, n_outputs, len(variances)), y.dtype)
    rows, coefs, outputs = np.arange(n_problems), solution.copy(), np.zeros_like(y)
    direction, last, progress = solution.copy(), solution.copy(), np.zeros(n_problems, y.dtype)
    objective, mean = _objective(outputs, y, weights, coefs, ridge)
    for _ in range(_MAX_ITER):
        gradient = _pull(components, (y - mean) * weights[:, None]) - ridge * coefs
        curvature = np.vecdot(mean * (1 - mean), weights[:, None]).mean(axis=1) + 1e-6
        newton = gradient / (curvature[:, None, None] * variances + ridge)
        momentum = np.maximum(share(_inner(newton, gradient - last), progress), 0)
        direction = newton + momentum[:, None, None] * direction
        last, progress = gradient, _inner(newton, gradient)
        if not (going := progress > _TOL * objective).all():
            rows, y, weights, ridge = select(going, rows, y, weights, ridge)
            coefs, outputs, mean, objective = select(going, coefs, outputs, mean, objective)
            direction, last, progress = select(going, direction, last, progress)
        if not len(rows):
            break
        change = _outputs(components, direction)
        bend = _bend(change, mean, weights) + _inner(ridge * direction, direction)
        length = share(_inner(last, direction), bend)[:, None, None]
        for _ in range(_MAX_HALVINGS):
            moved = (outputs + length * change, coefs + length * direction)
            reached, mean = _objective(moved[0], y, weights, moved[1], ridge)
            if not (overshot := reached > objective * (1 + _TOL / 100)).any():
                break
            length[overshot] /= 2
        (outputs, coefs), objective = moved, reached
        solution[rows] = coefs
    return solution[..., :-1], solution[..., -1]


def _objective(
    outputs: Floats, y: Floats, weights: Floats, coefs: Floats, ridge: Floats
) -> tuple[Floats, Floats]:
    losses, mean = log_loss(outputs, y)
    return np.vecdot(losses, weights) + _inner(ridge * coefs, coefs) / 2, mean


def _bend(change: Floats, mean: Floats, weights: Floats) -> Floats:
    """The loss's second derivative along a change of the outputs."""
    weighted = mean * change
    return np.vecdot((weighted * change).sum(axis=1) - weighted.sum(axis=1) ** 2, weights)


def _pull(components: Components, residuals: Floats) -> Floats:
    flat = residuals.reshape(-1, residuals.shape[2])
    pull = np.column_stack([components.project(flat), flat.sum(axis=1)])
    return pull.reshape(*residuals.shape[:2], -1)


def _outputs(components: Components, coefs: Floats) -> Floats:
    flat = coefs.reshape(-1, coefs.shape[2])
    return (components.fitted(flat[:, :-1]) + flat[:, -1:]).reshape(*coefs.shape[:2], -1)


def _inner(a: Floats, b: Floats) -> Floats:
    return np.vecdot(a, b).sum(axis=1)
