"""The choice of solver, by loss, shape and L1 share."""

import numpy as np

from boldproof.decoding.linear.design import Design, Fits
from boldproof.decoding.linear.dual import solve_dual
from boldproof.decoding.linear.options import NEAR_RIDGE, ResolvedOptions
from boldproof.decoding.linear.primal import solve_primal
from boldproof.types import Floats

# A problem that the spectrum has not solved by then is better left to coordinate descent.
_SPECTRAL_ITERATIONS = 100
# Samples per feature above which compressing the samples pays for its factorisation.
_VERY_TALL = 8


def solve_path(
    design: Design, y: Floats, weights: Floats, lambdas: Floats, options: ResolvedOptions
) -> Fits:
    """One response, outputs × samples, at each of the falling `lambdas`.

    The samples' `weights` sum to 1, and are all equal for the squared loss.
    """
    if options.loss == "squared" and len(y) > 1:
        paths = [solve_path(design, output, weights, lambdas, options) for output in y[:, None]]
        return Fits.side_by_side(paths)
    if _is_spectral(options):
        return _solve_spectral(design, y, lambdas, options)
    if options.loss == "squared" and len(design.X) > _VERY_TALL * design.X.shape[1]:
        X, response = design.compressed(y[0] - y.mean())
        fits = _descend(X, response[None], equal_weights(X), lambdas, options)
        fits.intercepts[:] = y.mean()
        return fits
    return _descend(design.X, y, weights, lambdas, options)


def solve_each(
    design: Design, y: Floats, weights: Floats, lambdas: Floats, options: ResolvedOptions
) -> Fits:
    """Responses × outputs × samples, each with its own `weights` and penalty."""
    if _is_spectral(options):
        rows, penalties = y.reshape(-1, y.shape[2]), lambdas.repeat(y.shape[1])
        return _solve_spectral(design, rows, penalties, options).grouped(y.shape[1])
    problems = zip(y, weights, lambdas[:, None], strict=True)
    return Fits.stacked([solve_path(design, *problem, options) for problem in problems])


def equal_weights(X: Floats) -> Floats:
    return np.full(len(X), 1 / len(X), X.dtype)


def unconverged(gaps: Floats, options: ResolvedOptions) -> list[str]:
    """A warning if any duality gap is above the tolerance."""
    if (gaps <= options.tol).all():
        return []
    return [
        f"The elastic net did not converge to `tol` {options.tol:g} within `max_iter` "
        f"{options.max_iter} iterations. Raise either, or use heavier penalties."
    ]


def _is_spectral(options: ResolvedOptions) -> bool:
    return options.loss == "squared" and options.l1_ratio <= NEAR_RIDGE


def _solve_spectral(design: Design, y: Floats, lambdas: Floats, options: ResolvedOptions) -> Fits:
    """Each row of `y`, or its only row, at each penalty."""
    X, mean = design.X, y.mean(axis=1, keepdims=True)
    y, limit = y - mean, min(options.max_iter, _SPECTRAL_ITERATIONS)
    solver = solve_dual if design.is_wide else solve_primal
    fits = solver(design, y, lambdas, options.l1_ratio, options.tol, limit)
    if options.max_iter > limit:
        left = np.flatnonzero(~(fits.gaps <= options.tol))
        # The problems of one response make a path; those of different responses do not.
        for places in [left] if len(y) == 1 and len(left) else left[:, None]:
            response = y[places[0] % len(y)][None]
            fits.put(places, _descend(X, response, equal_weights(X), lambdas[places], options))
    fits.intercepts[:] = mean
    return fits


def _descend(
    X: Floats, y: Floats, weights: Floats, lambdas: Floats, options: ResolvedOptions
) -> Fits:
    from boldproof.decoding.linear.descent import descend  # numba is slow to import.

    return descend(X, y, weights, lambdas, options)
