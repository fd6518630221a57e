"""What `segment` returns. Jobs that only read one need not import numba."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from boldproof.types import Floats


@dataclass(frozen=True)
class Segmentation:
    """The regions of one map. Arrays have one value per feature unless they say otherwise."""

    labels: NDArray[np.uint8]
    """0 none, 1 positive, 2 negative."""
    probability: Floats
    """1 − q: the estimated share of true voxels among those that score at least as high as this
    one, of either sign. A voxel is labelled when this reaches 1 − fdr."""
    p_cluster: Floats
    """The family-wise p-value of the voxel's region, and 1 outside the regions."""
    z: Floats
    """The map in standard deviations from the mean of all maps, voxel by voxel."""
    converged: bool
    history: Floats
    """The largest change of a belief in each sweep over the real map."""
    details: dict[str, bool | int | float]
    """`p_value` of the map as a whole, the `threshold` on the score (if anything is labelled),
    whether noisy maps were `rescaled`, `effect`, `weight`, `coupling`, `smoothness`, `nulls`
    and `nulls_converged`."""
