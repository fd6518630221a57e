"""Whether some feature follows a fold's training labels better than noise would.

Only then are the focal fits tried. The rule is the same for every labelling, which keeps the
permutation test exact, and few permuted labellings meet it.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.special import betainc

from boldproof.decoding.linear.design import share
from boldproof.decoding.linear.ridge.views import FoldView, columns
from boldproof.decoding.patterns import centre, reciprocal
from boldproof.types import AnyArray, Bools, Floats, Ints

# Numbers in the products of one batch of features, which should stay in the cache.
_CACHE = 2**18
# With more blocks than this, summing each one first costs more than it saves.
_MOST_BLOCKS = 256
# So many features show the size of chance correlations to within 4%.
_TYPICAL = 1024
_MEDIAN_SIZE = 0.6745  # of a standard normal value
# At the level of the test on streaks, that among features turned weak but useful peaks away.
LENIENCY = 10


def find_peaks(parts: Sequence[FoldView], Y: Floats, means: Sequence[Floats]) -> list[Ints]:
    """For each fold of one view, the feature and output that correlate most in each labelling.

    A fold's sums of products are those of all samples, less those of the samples it leaves out.
    """
    Z, flat = parts[0].view.Z, Y.reshape(len(Y), -1)
    most = flat.shape[1] // 2
    whole = _factors(flat, most)
    outs = [
        _factors((flat[part.left_out] - mean.ravel()).astype(Z.dtype), most)
        for part, mean in zip(parts, means, strict=True)
    ]
    scales = [reciprocal(part.sd) for part in parts]
    every = np.arange(flat.shape[1])
    heights, peaks = np.zeros((len(parts), len(every))), np.zeros((len(parts), len(every)), int)
    step = max(_CACHE // len(every), 256)
    for start in range(0, len(Z), step):
        features = slice(start, start + step)
        total = _products(whole, Z[features])
        for part, out, scale, height, peak in zip(parts, outs, scales, heights, peaks, strict=True):
            sums = _products(out, columns(Z[features], part.left_out))
            sums -= total
            sums *= scale[features]
            best = np.abs(sums, out=sums).argmax(axis=1)
            higher = sums[every, best] > height
            height[higher], peak[higher] = sums[every, best][higher], start + best[higher]
    return [
        _strongest(height.reshape(Y.shape[1:]), peak.reshape(Y.shape[1:]), mean)
        for height, peak, mean in zip(heights, peaks, means, strict=True)
    ]


def _factors(Y: Floats, most: int) -> list[Floats]:
    """Matrices whose product is `Y`: two thin ones if it has up to `most` blocks of equal rows."""
    is_new = np.ones(len(Y), bool)
    is_new[1:] = (Y[1:] != Y[:-1]).any(axis=1)
    if is_new.sum() > min(most, len(Y) // 4):
        return [Y]
    return [np.eye(is_new.sum(), dtype=Y.dtype)[np.cumsum(is_new) - 1], Y[is_new]]


def _products(factors: list[Floats], Z: Floats) -> Floats:
    """Columns × features: Yᵀ Zᵀ, for the Y of those factors."""
    products = Z.T
    for factor in factors:
        products = factor.T @ products
    return products


class Sums:
    """Products of features with series like the labellings, block by block where that is exact."""

    def __init__(self, Z: Floats, Y: Floats) -> None:
        self._Z, self._factors = Z, _factors(Y.reshape(len(Y), -1), _MOST_BLOCKS)

    @cached_property
    def _of_blocks(self) -> Floats:
        return self._Z @ self._factors[0]

    def of(self, y: Floats) -> Floats:
        """Features × columns, for samples × columns."""
        if len(self._factors) > 1:
            members = self._factors[0]
            of_blocks = y[members.argmax(axis=0)]
            if np.array_equal(y, of_blocks[members.argmax(axis=1)]):
                return self._of_blocks @ of_blocks
        return self._Z @ y


def _strongest(heights: Floats, peaks: Ints, mean: Floats) -> Ints:
    """Each labelling's feature and output, of the peaks of all its outputs."""
    output = share(heights**2, mean * (1 - mean)).argmax(axis=1)
    return np.array([peaks[np.arange(len(peaks)), output], output])


def find_streaks(labels: AnyArray, groups: AnyArray) -> Bools:
    """Labellings × samples: where a streak of one label in one group starts."""
    starts = np.ones(labels.shape, bool)
    starts[:, 1:] = (labels[:, 1:] != labels[:, :-1]) | (groups[1:] != groups[:-1])
    return starts


def peak_p_values(part: FoldView, peaks: Ints, Y: Floats, starts: Bools) -> Floats:
    """Each labelling's t-test of its peak, uncorrected.

    Neighbouring volumes share noise, so the observations are the means of streaks.
    """
    feature, output = peaks
    x = part.view.Z[feature].take(part.train, axis=1)
    y = Y[:, np.arange(len(output)), output][part.train].T
    first, n_streaks = np.flatnonzero(starts), starts.sum(axis=1)
    roots = np.sqrt(np.diff(first, append=starts.size))
    x, y = (np.add.reduceat((v - v.mean(axis=1, keepdims=True)).ravel(), first) for v in (x, y))
    x, y, labellings = x / roots, y / roots, np.cumsum(n_streaks) - n_streaks
    xy, xx, yy = (np.add.reduceat(products, labellings) for products in (x * y, x * x, y * y))
    unexplained = np.maximum(1 - share(xy**2, xx * yy), 0)
    freedom = n_streaks - 2 - (0 if part.view.removed is None else part.view.removed.shape[1])
    return np.where(freedom > 0, betainc(np.maximum(freedom / 2, 0.5), 0.5, unexplained), 1)


def p_values_among_features(part: FoldView, peaks: Ints, Y: Floats) -> Floats:
    """The same test, with as many observations as the typical feature's correlation implies.

    A continuous target has no true streaks, and in slow noise half of its permutations would pass
    the test on them. Among few features the signal may be typical, so those get a p of 0.
    """
    Z, y = part.view.Z, Y[part.train, :, 0]
    if len(Z) < _TYPICAL:
        return np.zeros(y.shape[1])
    y *= reciprocal(centre(y)[1]) / len(y)

    def standardised(features: Ints | slice) -> Floats:
        return Z[features].take(part.train, axis=1) * reciprocal(part.sd[features])[:, None]

    typical = np.median(np.abs(standardised(slice(None, None, len(Z) // _TYPICAL)) @ y), axis=0)
    freedom = (_MEDIAN_SIZE * reciprocal(typical)) ** 2 - 1
    peak = np.einsum("li,il->l", standardised(peaks[0]), y)
    return betainc(np.maximum(freedom / 2, 0.5), 0.5, np.maximum(1 - peak**2, 0))


def entry_level(n_tests: int) -> float:
    """The p-value that a peak must beat. Independent noise does so one time in 20 at most.

    It does so less often where there are many features, since a fit then costs more.
    """
    return float(min(0.05, 2 / n_tests**0.5) / n_tests)
