"""Sparse and logistic fits: coordinate descent on a working set that grows along the path."""

import numpy as np

from boldproof.decoding.linear import kernels
from boldproof.decoding.linear.design import Fits
from boldproof.decoding.linear.options import NEAR_RIDGE, ResolvedOptions
from boldproof.types import Bools, Floats

# Penalties within this ratio share one pass over all the features.
_STRETCH = 0.8


class _WorkingSet:
    """The features that may have weight, copied so that each one's samples are contiguous."""

    def __init__(self, X: Floats) -> None:
        self._X = X
        # Rows take up memory only once they are written.
        self._buffer = np.empty((X.shape[1] + 1, len(X)), X.dtype)
        self._buffer[0] = 1
        self.features = np.empty(0, int)

    @property
    def columns(self) -> Floats:
        return self._buffer[: len(self.features) + 1]

    def add(self, wanted: Bools) -> bool:
        """Whether any of the features `wanted` were new."""
        wanted[self.features] = False
        new = np.flatnonzero(wanted)
        kernels.gather(self._X, new, self._buffer[len(self.features) + 1 :])
        self.features = np.concatenate([self.features, new])
        return bool(len(new))

    def pack(self, fits: Fits, place: int) -> Floats:
        return np.column_stack([fits.intercepts[place], fits.coefs[place].take(self.features, 1)])

    def slopes(self, residuals: Floats) -> Floats:
        """Penalties × features: the steepest slope of the loss over the outputs."""
        slopes = residuals.reshape(-1, len(self._X)) @ self._X
        return np.abs(slopes, out=slopes).reshape(*residuals.shape[:2], -1).max(axis=1)


def descend(
    X: Floats, y: Floats, weights: Floats, lambdas: Floats, options: ResolvedOptions
) -> Fits:
    """The path of one response (outputs × samples) over falling `lambdas`. `X` is centred."""
    working, y = _WorkingSet(X), np.ascontiguousarray(y)
    slopes = working.slopes(((y - (y @ weights)[:, None]) * weights)[None])[0]
    steps = np.concatenate([_lead_in(slopes.max(), lambdas[0], options.l1_ratio), lambdas])
    l1 = options.l1_ratio * steps
    fits, start = Fits.empty(len(steps), len(y), X), 0
    while start < len(steps):
        stretch = range(start, start + np.count_nonzero(steps[start:] > _STRETCH * steps[start]))
        working.add(slopes > l1[stretch[-1]])
        grown, sources = True, [max(place - 1, 0) for place in stretch]
        while grown:
            residuals = [
                _solve(working, y, weights, fits, source, place, steps[place], options)
                for source, place in zip(sources, stretch, strict=True)
            ]
            found = working.slopes(np.array(residuals))
            grown, sources = working.add((found - l1[stretch, None]).max(axis=0) > 0), list(stretch)
        slopes, start = found[-1], stretch.stop
    return fits.take(slice(-len(lambdas), None))


def _lead_in(steepest: float, first: float, l1_ratio: float) -> Floats:
    """Penalties down from the empty model, which keep a sparse fit's working set small."""
    if l1_ratio <= NEAR_RIDGE or steepest <= first * l1_ratio:
        return np.empty(0)
    return np.exp(np.arange(np.log(steepest / l1_ratio), np.log(first), -0.5))[1:]


def _solve(
    working: _WorkingSet,
    y: Floats,
    weights: Floats,
    fits: Fits,
    source: int,
    place: int,
    penalty: float,
    options: ResolvedOptions,
) -> Floats:
    """Fill in `fits` at `place`, starting from the fit at `source`. Returns the residuals."""
    coefs = working.pack(fits, source)
    residuals, fits.gaps[place], epochs = kernels.minimise(
        working.columns,
        y,
        weights,
        options.loss == "logistic",
        coefs,
        penalty * options.l1_ratio,
        penalty * (1 - options.l1_ratio),
        float(options.tol),
        int(options.max_iter - fits.n_iter[place]),
    )
    fits.n_iter[place] += epochs
    fits.intercepts[place], fits.coefs[place][:, working.features] = coefs[:, 0], coefs[:, 1:]
    return residuals
