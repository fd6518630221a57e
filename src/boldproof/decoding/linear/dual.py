"""Squared loss on wide data with dense weights: conjugate gradients in the space of samples.

With β = S(Xᵀθ) and S the soft threshold, the dual is smooth in θ, its gradient is
y − Xβ − nλ₂θ, and the duality gap is that gradient's squared norm over 2n. Its Hessian is close to
a ridge Hessian, which the spectrum inverts, so a few iterations suffice.
"""

from dataclasses import dataclass, fields

import numpy as np

from boldproof.decoding.linear.design import Design, Fits, share, soft_threshold
from boldproof.decoding.linear.mean_field import active_share
from boldproof.types import Bools, Floats, Ints

_MAX_HALVINGS = 20


@dataclass
class _Open:
    """The problems that have not converged."""

    rows: Ints
    y: Floats
    ridge: Floats
    """nλ₂."""
    active: Floats
    """The share of weights that are not zero."""
    theta: Floats
    scores: Floats
    """Xᵀθ."""
    coefs: Floats
    gradient: Floats
    direction: Floats
    progress: Floats
    """The last gradient's squared norm under the preconditioner."""

    def keep(self, kept: Bools) -> None:
        if not kept.all():
            for field in fields(self):
                setattr(self, field.name, getattr(self, field.name)[kept])

    def dual(self, theta: Floats, coefs: Floats) -> Floats:
        """The dual objective over λ₂."""
        quadratic = self.ridge * np.vecdot(theta, theta) + np.vecdot(coefs, coefs)
        return np.vecdot(theta, self.y) - quadratic / 2


def solve_dual(
    design: Design, y: Floats, lambdas: Floats, l1_ratio: float, tol: float, max_iter: int
) -> Fits:
    """Fit each centred row of `y`, or its only row, at each penalty."""
    X, threshold = design.X, l1_ratio / (1 - l1_ratio)
    fits = Fits.empty(len(lambdas), 1, X)
    y = np.broadcast_to(y, (len(lambdas), len(X))).copy()
    state = _start(design, y, (lambdas * (1 - l1_ratio)).astype(X.dtype), l1_ratio)
    for iteration in range(1, max_iter + 1):
        fitted = (X @ state.coefs.T).T
        gradient = state.y - fitted - state.ridge[:, None] * state.theta
        slack = np.vecdot(gradient, gradient) / 2
        gap = share(slack, slack + state.ridge * state.dual(state.theta, state.coefs))
        done = (gap <= tol) | (iteration == max_iter)
        rows = state.rows[done]
        fits.coefs[rows, 0] = state.coefs[done]
        fits.gaps[rows], fits.n_iter[rows] = gap[done], iteration
        if done.all():
            break
        state.keep(~done)
        _turn(design, state, gradient[~done])
        _step(X, state, threshold)
    return fits


def _start(design: Design, y: Floats, l2: Floats, l1_ratio: float) -> _Open:
    """From the ridge fit that each problem resembles."""
    n, p = design.X.shape
    values, vectors = design.spectrum.values, design.spectrum.vectors
    rotated = y @ vectors
    power = rotated**2 * values / (n * p)

    def ridge_rms(active: Floats) -> Floats:
        return np.sqrt(np.vecdot(power, 1 / np.square(values + (l2 / active)[:, None])))

    active = active_share(ridge_rms, l2, l1_ratio)
    theta = (rotated / (n * (l2[:, None] + active[:, None] * values))) @ vectors.T
    scores = theta @ design.X
    coefs = soft_threshold(scores, l1_ratio / (1 - l1_ratio))
    still = np.zeros_like(y)
    return _Open(np.arange(len(y)), y, n * l2, active, theta, scores, coefs, still, still, 0 * l2)


def _turn(design: Design, state: _Open, gradient: Floats) -> None:
    """Take the next preconditioned Polak–Ribière direction."""
    values, vectors = design.spectrum.values, design.spectrum.vectors
    curvature = state.ridge[:, None] + len(values) * state.active[:, None] * values
    newton = (gradient @ vectors / curvature) @ vectors.T
    momentum = np.maximum(share(np.vecdot(newton, gradient - state.gradient), state.progress), 0)
    state.direction = newton + momentum[:, None] * state.direction
    state.gradient, state.progress = gradient, np.vecdot(newton, gradient)


def _step(X: Floats, state: _Open, threshold: float) -> None:
    """A Newton step along the direction, halved where waking features make it overshoot."""
    change = state.direction @ X
    before = state.dual(state.theta, state.coefs)
    awake = np.multiply(change, state.coefs != 0, out=state.coefs)
    curvature = state.ridge * np.vecdot(state.direction, state.direction) + np.vecdot(awake, awake)
    length = share(np.vecdot(state.gradient, state.direction), curvature)[:, None]
    theta_change = length * state.direction
    change *= length
    state.theta += theta_change
    state.scores += change
    floor = before - 100 * np.finfo(X.dtype).eps * np.abs(before)
    for _ in range(_MAX_HALVINGS):
        np.clip(state.scores, -threshold, threshold, out=state.coefs)
        np.subtract(state.scores, state.coefs, out=state.coefs)
        overshot = state.dual(state.theta, state.coefs) < floor
        if not overshot.any():
            return
        for values, step in ((state.theta, theta_change), (state.scores, change)):
            step[overshot] /= 2
            values[overshot] -= step[overshot]
    state.coefs = soft_threshold(state.scores, threshold)
