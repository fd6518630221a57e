"""Voxel grids and their place in the world. nibabel has the like, but is slow to import."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from boldproof.types import Floats

GRID_TOLERANCE = 0.01
"""Millimetres by which two affines' entries may differ."""


def voxel_sizes(affine: Floats) -> Floats:
    return np.linalg.norm(affine[:3, :3], axis=0)


def same_grid(
    shape: Sequence[int], affine: ArrayLike, other_shape: Sequence[int], other_affine: ArrayLike
) -> bool:
    close = np.allclose(affine, other_affine, rtol=0, atol=GRID_TOLERANCE)
    return close and tuple(shape) == tuple(other_shape)
