"""How much of a reference map another map keeps."""

import numpy as np

from boldproof.types import Floats, Ints


def map_r(values: Floats, reference: Floats) -> float:
    """Pearson's r over all values: NaN if the reference is flat, and 0 if only the map is."""
    a, b = np.ravel(values).astype(float), np.ravel(reference).astype(float)
    if not np.ptp(b):
        return np.nan
    return float(np.corrcoef(a, b)[0, 1]) if np.ptp(a) else 0.0


def dice(labels: Ints, reference: Ints) -> float:
    """The overlap of two label maps, where 0 is no region and a voxel must match in sign.

    NaN if the reference is empty: there is then nothing to keep.
    """
    if not np.any(reference):
        return np.nan
    shared = np.count_nonzero((labels == reference) & (reference != 0))
    return 2 * shared / (np.count_nonzero(labels) + np.count_nonzero(reference))
