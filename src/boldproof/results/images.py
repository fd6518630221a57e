"""Maps as NIfTI files, and the anatomy that they are drawn on."""

import numpy as np
from isal import igzip
from numpy.typing import NDArray

from boldproof.core.space import Space, voxel_sizes
from boldproof.types import AnyArray, Floats

VOXEL_MM = 2.0
BRIGHTEST_PERCENTILE = 99.5


def nifti_bytes(volume: AnyArray, space: Space) -> bytes:
    """The content of a `.nii.gz`, which is the same whenever it is made."""
    import nibabel as nib

    dtype = np.float32 if volume.dtype.kind == "f" else np.uint8
    image = nib.Nifti1Image(volume.astype(dtype), None)
    image.set_sform(space.affine, "mni" if "MNI" in (space.name or "") else "aligned")
    image.header.set_zooms(space.voxel_size)
    image.header.set_xyzt_units("mm")
    return igzip.compress(image.to_bytes(), mtime=0)


def map_file(kind: str, values: AnyArray, space: Space | None) -> tuple[str, bytes]:
    """The suffix and content of a map: an image or, if the features lie on no grid, a table."""
    if space is None:
        lines = (f"{feature}\t{value:.7g}\n" for feature, value in enumerate(values))
        return ".tsv", "".join([f"feature\t{kind}\n", *lines]).encode()
    volume = space.unmask(values)
    volume[~space.mask] = kind == "p_corrected"  # A p of 0 would pass any threshold.
    return ".nii.gz", nifti_bytes(volume, space)


def fill_grid(volume: Floats, affine: Floats, shape: tuple[int, ...], grid: Floats) -> Floats:
    """`volume` on the field of view of the grid with `shape` and affine `grid`, in finer voxels."""
    from scipy.ndimage import affine_transform

    factors = np.ceil(voxel_sizes(grid) / VOXEL_MM - 0.25).clip(1)
    finer = np.diag([*(1 / factors), 1])
    finer[:3, 3] = (1 / factors - 1) / 2
    fine_shape = tuple((factors * shape).astype(int))
    to_volume = np.linalg.inv(affine) @ grid @ finer
    values = np.nan_to_num(volume)
    return affine_transform(values, to_volume, 0, fine_shape, np.float32, 1, "grid-constant")


def grey_window(volume: Floats) -> tuple[float, float]:
    """The values to draw as black and as white."""
    values = volume[np.isfinite(volume) & (volume != 0)]
    if not values.size:
        return 0.0, 1.0
    low, high = np.percentile(values, [100 - BRIGHTEST_PERCENTILE, BRIGHTEST_PERCENTILE])
    low = min(low, 0)
    return float(low), float(high if high > low else low + 1)


def to_bytes(values: Floats, low: float, high: float) -> NDArray[np.uint8]:
    """0 at `low` and below, 255 at `high` and above."""
    shares = np.clip((np.nan_to_num(values) - low) / (high - low), 0, 1)
    return np.rint(255 * shares).astype(np.uint8)
