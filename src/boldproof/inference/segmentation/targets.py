"""Each voxel's correlation with the target, under the real labels and under permuted ones.

No model takes part, so these null maps cost one product and hold for every decoder.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from boldproof.decoding.patterns import centre, correlate
from boldproof.types import AnyArray, Floats

# The samples are copied this many values at a time, which fit in a processor's cache.
BLOCK_VALUES = 2**21
FEWEST_FEATURES = 1024


def target_maps(parts: Sequence[Floats], targets: AnyArray, n_classes: int) -> Iterator[Floats]:
    """Labellings × features, for each map that a decoder of this target has.

    That is one for a continuous target, one for the first of two classes, and otherwise one for
    each class against the rest.

    Args:
        parts: Samples × features, in pieces that follow one another, such as subjects.
        targets: Labellings × samples. Classes are 0, 1, ...
        n_classes: 0 for a continuous target.
    """
    if not n_classes:
        yield _correlations(parts, targets)
    for label in range(1 if n_classes == 2 else n_classes):
        yield _correlations(parts, targets == label)


def _correlations(parts: Sequence[Floats], series: AnyArray) -> Floats:
    maps = np.empty((len(series), parts[0].shape[1]), np.float32)
    width = max(BLOCK_VALUES // series.shape[1], FEWEST_FEATURES)
    for start in range(0, maps.shape[1], width):
        block = np.s_[:, start : start + width]
        X = np.concatenate([part[block] for part in parts])
        maps[block] = correlate(series, X, centre(X)[1])
    return maps
