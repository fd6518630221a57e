"""Images of any format, restated as NIfTI in millimetres with at most four axes."""

import math
from typing import Any

import nibabel as nib
import numpy as np
from nibabel.arrayproxy import ArrayProxy
from nibabel.brikhead import AFNIImage

from boldproof.core.space import voxel_sizes

MM_PER_UNIT = {1: 1e3, 3: 1e-3}
"""By NIfTI's codes for metres and microns."""
MILLIMETRES = 2
SPACE_UNIT_BITS = 0b111
VOXEL_SIZES = (0.009, 100.0)
"""Millimetres. A unit that puts the voxels outside this range was written by mistake."""
LENGTHS = ("qoffset_x", "qoffset_y", "qoffset_z", "srow_x", "srow_y", "srow_z")
AFNI_MILLISECONDS = 77001
T_TEST = 3
"""The code of a t statistic, in NIfTI and in AFNI."""


def standardised(image: Any) -> Any:
    """No voxel is read."""
    if isinstance(image, AFNIImage):
        return _from_afni(image)
    return _from_nifti(image) if isinstance(image, nib.Nifti1Pair) else image


def _from_nifti(image: Any) -> nib.Nifti1Pair:
    stored, header = image.dataobj, image.header.copy()
    shape, offset = stored.shape, stored.offset
    # AFNI puts a series of statistics on the fifth axis.
    if len(shape) > 4 and math.prod(shape[3:]) == max(shape[3:]):
        shape = (*shape[:3], max(shape[3:]))
    # The standard has the voxels of a .nii follow the header, even if vox_offset is 0.
    if header.is_single:
        offset = max(offset, header.single_vox_offset)
    factor = _mm_per_unit(image)
    if (shape, offset, factor) == (stored.shape, stored.offset, 1):
        return image
    header["pixdim"][1:4] *= factor
    for name in LENGTHS:
        header[name] *= factor
    header["xyzt_units"] = int(header["xyzt_units"]) & ~SPACE_UNIT_BITS | MILLIMETRES
    voxels = ArrayProxy(stored.file_like, (shape, stored.dtype, offset, stored.slope, stored.inter))
    return type(image)(voxels, header.get_best_affine(), header, file_map=image.file_map)


def _mm_per_unit(image: Any) -> float:
    factor = MM_PER_UNIT.get(int(image.header["xyzt_units"]) & SPACE_UNIT_BITS, 1)
    size = factor * voxel_sizes(image.affine).min()
    return factor if VOXEL_SIZES[0] < size < VOXEL_SIZES[1] else 1


def _from_afni(image: Any) -> nib.Nifti1Image:
    attributes = image.header.info
    restated = nib.Nifti1Image(image.dataobj, image.affine)
    restated.file_map["image"].filename = image.file_map["image"].filename
    header: Any = restated.header
    header["pixdim"][4] = attributes.get("TAXIS_FLOATS", (0, 0))[1]
    is_in_ms = AFNI_MILLISECONDS in np.atleast_1d(attributes.get("TAXIS_NUMS", 0))
    header.set_xyzt_units("mm", "msec" if is_in_ms else "sec")
    # For each statistic: its volume, its kind, how many parameters it has, and those.
    statistic = np.atleast_1d(attributes.get("BRICK_STATAUX", 0))
    if statistic[:3].tolist() == [0, T_TEST, 1]:
        header.set_intent(T_TEST, (statistic[3],))
    return restated
