"""Masks, atlases and probability maps, brought onto the grid of the runs."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from boldproof.config.preprocess import Mask
from boldproof.core.space import grid_shape, same_grid
from boldproof.errors import InputError
from boldproof.reading.nifti import has_position, open_image, read_volume
from boldproof.types import AnyArray, Bools, Floats, Ints

ROUNDING_ERROR = 1e-6
"""Resampling leaves values this small where there were zeros."""


class EmptyRegion(InputError):
    """It marks no voxel, which an ROI may do in some subjects."""


def read_brain_mask(path: Path, shape: Sequence[int], affine: Floats) -> Bools:
    return read_region(path, Mask(), shape, affine)


def read_region(path: Path, settings: Mask, shape: Sequence[int], affine: Floats) -> Bools:
    """Maps are interpolated and then thresholded; masks and atlases take the nearest voxel."""
    values, own_affine = _read_placed(path, shape, affine)
    values = np.where(np.isfinite(values) & (np.abs(values) > ROUNDING_ERROR), values, 0)
    if settings.threshold is None:
        chosen = _chosen_labels(values, settings.labels, path)
        return _not_empty(_nearest(chosen, own_affine, shape, affine), path)
    if values.max() < settings.threshold:
        raise EmptyRegion(
            f"{path} gives an empty mask: its greatest value is {values.max():g}, below the "
            f"threshold of {settings.threshold:g}. Lower preprocess.mask.threshold."
        )
    resampled = _resample(values, own_affine, shape, affine, order=1)
    return _not_empty((resampled >= settings.threshold) & (resampled != 0), path)


def read_labels(path: Path, shape: Sequence[int], affine: Floats) -> Ints:
    """An atlas's number at the nearest voxel."""
    values, own_affine = _read_placed(path, shape, affine)
    values = np.where(np.isfinite(values), values, 0)
    return _resample(values, own_affine, shape, affine, order=0).round().astype(int)


def require_position(image: Path, mask: Path) -> None:
    """A mask on another grid is laid over an image by their affines, so neither may be a guess."""
    data, drawn = open_image(image), open_image(mask)
    if not has_position(data) and not same_grid(
        data.shape[:3], data.affine, drawn.shape[:3], drawn.affine
    ):
        raise InputError(
            f"{image} does not say where it lies: its affine is unset or the identity, so "
            f"{mask.name}, which is on another grid, cannot be laid over it. Restore the image's "
            "affine, or save the mask on the image's grid."
        )
    _require_own_position(mask, data.shape[:3], data.affine)


def _read_placed(path: Path, shape: Sequence[int], affine: Floats) -> tuple[Floats, Floats]:
    values, own_affine = read_volume(path)
    _require_own_position(path, shape, affine)
    return values, own_affine


def _require_own_position(path: Path, shape: Sequence[int], affine: Floats) -> None:
    image = open_image(path)
    own, other = grid_shape(image.shape), grid_shape(shape)
    if not same_grid(own, image.affine, other, affine) and not has_position(image):
        raise InputError(
            f"{path} does not say where it lies: its affine is unset or the identity, and is not "
            "that of the data. Save it with the affine of the image that it was drawn on."
        )


def _chosen_labels(values: Floats, labels: Sequence[int], path: Path) -> Bools:
    present = np.unique(values[values != 0])
    if len(present) > 1 and not np.allclose(present, present.round(), rtol=0, atol=0.01):
        raise InputError(
            f"{path} holds fractions from {present[0]:.3g} to {present[-1]:.3g}, so it is neither "
            "a mask nor an atlas. For a region, say where to cut it with preprocess.mask.threshold."
            " Save any other mask as zeros and ones, for example with fslmaths -thr 0.5 -bin."
        )
    if absent := sorted(set(labels) - set(present.round())):
        raise EmptyRegion(
            f"{path} has no voxel labelled {', '.join(map(str, absent))}; its greatest label is "
            f"{values.max():g}. Check preprocess.mask.labels."
        )
    if labels:
        return np.isin(values.round(), labels)
    if values.all() and len(present) > 1:
        return values > 0  # With no zero, the background is the negative value.
    return values != 0 if len(present) == 1 else values.round() != 0


def _nearest(mask: Bools, own_affine: Floats, shape: Sequence[int], affine: Floats) -> Bools:
    return _resample(mask, own_affine, shape, affine, order=0).astype(bool)


def _resample(
    values: AnyArray, own_affine: Floats, shape: Sequence[int], affine: Floats, order: int
) -> AnyArray:
    if same_grid(values.shape, own_affine, shape, affine):
        return values
    from scipy.ndimage import affine_transform

    to_own = np.linalg.solve(own_affine, affine)
    return affine_transform(
        values.astype(float), to_own, output_shape=tuple(shape), order=order, mode="grid-constant"
    )


def _not_empty(mask: Bools, path: Path) -> Bools:
    if not mask.any():
        raise EmptyRegion(
            f"{path} gives an empty mask on the runs' grid. "
            "Check that it marks some voxels, and that it is in the same space as the runs."
        )
    return mask
