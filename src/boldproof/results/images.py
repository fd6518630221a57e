"""Maps as NIfTI files."""

import nibabel as nib
import numpy as np
from isal import igzip

from boldproof.datasets.geometry import Geometry
from boldproof.types import AnyArray


def nifti_bytes(volume: AnyArray, geometry: Geometry) -> bytes:
    """The content of a `.nii.gz`, which is the same whenever it is made."""
    dtype = np.float32 if volume.dtype.kind == "f" else np.uint8
    image = nib.Nifti1Image(volume.astype(dtype), None)
    image.set_sform(geometry.affine, "mni" if "MNI" in (geometry.space or "") else "aligned")
    image.header.set_zooms(geometry.voxel_size)
    image.header.set_xyzt_units("mm")
    return igzip.compress(image.to_bytes(), mtime=0)
