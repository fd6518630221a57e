"""Each voxel's correlation with the target, under the real labels and under permuted ones.

No model takes part, so these null maps cost one product and hold for every decoder.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array

from boldproof.decoding.adjustment import Adjustment
from boldproof.decoding.patterns import centre, reciprocal
from boldproof.types import AnyArray, Floats

# The samples are copied this many values at a time, which fit in a processor's cache.
BLOCK_VALUES = 2**19
FEWEST_FEATURES = 256


def target_maps(
    parts: Sequence[Floats], targets: AnyArray, n_classes: int, covariates: Floats | None = None
) -> Iterator[Floats]:
    """Labellings × features, for each map that a decoder of this target has.

    That is one for a continuous target, one for the first of two classes, and otherwise one for
    each class against the rest.

    Args:
        parts: Samples × features, in pieces that follow one another, such as subjects.
        targets: Labellings × samples. Classes are 0, 1, ...
        n_classes: 0 for a continuous target.
        covariates: Samples × regressors. With any, the correlations are partial.
    """
    adjustment = None
    if covariates is not None and covariates.size:
        adjustment = Adjustment.of(covariates, covariates[:0], np.full(covariates.shape[1], -1))
    if not n_classes:
        yield _correlations(parts, targets, adjustment)
    for label in range(1 if n_classes == 2 else n_classes):
        yield _correlations(parts, targets == label, adjustment)


def _correlations(
    parts: Sequence[Floats], series: AnyArray, adjustment: Adjustment | None
) -> Floats:
    """0 where either is constant."""
    n = series.shape[1]
    # A trial's samples share their target in every labelling, so they are added up first.
    starts = np.flatnonzero(np.r_[True, (series[:, 1:] != series[:, :-1]).any(axis=0)])
    adding = csr_array((np.ones(n, np.float32), np.arange(n), np.r_[starts, n]))
    columns = np.array(series.T, np.float64)
    sd = centre(columns)[1]
    if adjustment:  # Adjusted features ignore the rest of a target, so only its spread changes.
        adjustment.remove(partial := columns.copy(), columns[:0])
        sd = centre(partial)[1]
    columns *= reciprocal(sd) / n
    weights = columns[starts].T.astype(np.float32)

    maps = np.empty((len(series), parts[0].shape[1]), np.float32)
    width = max(BLOCK_VALUES // n, FEWEST_FEATURES)
    for start in range(0, maps.shape[1], width):
        block = np.s_[:, start : start + width]
        X = np.concatenate([part[block] for part in parts])
        if adjustment:
            adjustment.remove(X, X[:0])
        sd = centre(X)[1]
        maps[block] = weights @ (adding @ X * reciprocal(sd))
    return maps
