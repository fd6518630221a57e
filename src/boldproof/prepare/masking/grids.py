"""Smoothing and coarsening, each as one small matrix per axis."""

import math
from collections.abc import Sequence

import numpy as np

from boldproof.core.space import Space, voxel_sizes
from boldproof.types import Floats

FWHM_PER_SD = math.sqrt(8 * math.log(2))
BAND_ROWS = 8
KERNEL_RADIUS = 4.0
"""In standard deviations, as in SciPy and nilearn."""


def along_axes(matrices: Sequence[Floats], volumes: Floats) -> Floats:
    """Time × x × y × z, with a matrix applied along each spatial axis."""
    across_x, across_y, across_z = matrices
    n, x, y, z = volumes.shape
    result = _banded_product(across_x, volumes.reshape(n, x, y * z))
    result = _banded_product(across_y, result.reshape(-1, y, z))
    result = result.reshape(-1, z) @ across_z.T
    return result.reshape(n, len(across_x), len(across_y), len(across_z))


def _banded_product(matrix: Floats, stack: Floats) -> Floats:
    """`matrix @ stack`, a few rows at a time so as to skip the zeros outside the kernel."""
    result = np.empty((len(stack), len(matrix), stack.shape[2]), np.result_type(matrix, stack))
    for start in range(0, len(matrix), BAND_ROWS):
        rows = slice(start, start + BAND_ROWS)
        first, last = np.flatnonzero(matrix[rows].any(axis=0))[[0, -1]]
        np.matmul(matrix[rows, first : last + 1], stack[:, first : last + 1], out=result[:, rows])
    return result


def smoothing_matrices(shape: Sequence[int], affine: Floats, fwhm: float) -> list[Floats]:
    sds = fwhm / FWHM_PER_SD / voxel_sizes(affine)
    return [_gaussian(length, sd) for length, sd in zip(shape, sds, strict=True)]


def smooth_within(space: Space, maps: Floats, fwhm: float) -> Floats:
    """Maps × features. Each value becomes the weighted mean of the finite ones around it.

    Taking what is missing or outside the mask for zero would shrink the values beside it.
    """
    kernels = smoothing_matrices(space.mask.shape, space.affine, fwhm)

    def spread(values: Floats) -> Floats:
        return along_axes(kernels, space.unmask(values.astype(float))[None])[0][space.mask]

    smoothed, whole = np.full_like(maps, np.nan), spread(np.ones(maps.shape[1]))
    for values, row in zip(maps, smoothed, strict=True):
        is_known = np.isfinite(values)
        weights = whole if is_known.all() else spread(is_known.astype(float))
        np.divide(spread(np.where(is_known, values, 0)), weights, out=row, where=weights > 0)
    return smoothed


def _gaussian(length: int, sd: float) -> Floats:
    """Convolution with a kernel that is reflected at the ends."""
    radius = int(KERNEL_RADIUS * sd + 0.5)
    if radius == 0:
        return np.eye(length)
    kernel = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sd) ** 2)
    padded = np.pad(np.eye(length), ((radius, radius), (0, 0)), mode="symmetric")
    windows = np.lib.stride_tricks.sliding_window_view(padded, len(kernel), axis=0)
    return windows @ (kernel / kernel.sum())


def coarse_affine(shape: Sequence[int], affine: Floats, voxel_size: float | None) -> Floats:
    """A grid with the same axes and outer corner. An axis that is coarser already is kept."""
    factors = np.clip((voxel_size or 0) / voxel_sizes(affine), 1, shape)
    scaling = np.diag([*factors, 1.0])
    scaling[:3, 3] = (factors - 1) / 2
    return affine @ scaling


def coarsened(volumes: Floats, affine: Floats, coarse: Floats) -> Floats:
    """Volumes on the grid of `affine`, averaged onto that of `coarse`."""
    if np.array_equal(affine, coarse):
        return volumes
    return along_axes(averaging_matrices(volumes.shape[1:], affine, coarse), volumes)


def averaging_matrices(shape: Sequence[int], affine: Floats, coarse: Floats) -> list[Floats]:
    factors = np.round(voxel_sizes(coarse) / voxel_sizes(affine), 5)
    return [_overlaps(length, factor) for length, factor in zip(shape, factors, strict=True)]


def _overlaps(length: int, factor: float) -> Floats:
    """Each coarse voxel as the mean of the fine ones, weighted by how much of them it covers."""
    starts = factor * np.arange(math.ceil(length / factor - 1e-3))[:, None]
    fine = np.arange(length)
    overlap = np.clip(np.minimum(starts + factor, fine + 1) - np.maximum(starts, fine), 0, None)
    return overlap / overlap.sum(axis=1, keepdims=True)
