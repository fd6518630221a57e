"""NIfTI, Analyze and AFNI images, checked against their headers before anything is allocated."""

import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, cast

import numpy as np
from isal import igzip, isal_zlib

from boldproof.core.space import grid_shape
from boldproof.errors import InputError
from boldproof.reading.files import header_and_voxels, require_file
from boldproof.types import Floats

if TYPE_CHECKING:
    import nibabel as nib

MOST_VOXELS = 1024**3
"""In one volume."""
MOST_VALUES = 2 * 10**10
"""In one image: some twenty times a Human Connectome Project run."""
UNPLACED = "The header does not fix a position, so coordinates, and left and right, are a guess."
BEST_COMPRESSION = 1032
"""What gzip reaches on a file of zeros."""
SUFFIXES = (".nii", ".gz", ".img", ".hdr", ".brik")
DAMAGE = (OSError, EOFError, ValueError, OverflowError, zlib.error, isal_zlib.error)


def open_image(path: Path) -> "nib.AnalyzeImage":
    """An image whose header is sound and whose voxels are all there. None of them is read.

    Its affine is in millimetres, and a series of volumes lies on its fourth axis.
    """
    import nibabel as nib  # Jobs that read cached signals never need it.

    from boldproof.reading.headers import standardised

    require_file(path)
    if path.stat().st_size == 0:
        raise InputError(f"{path} is empty (0 bytes). Copy or download it again.")
    with reading(path):
        image = standardised(nib.load(path))
    if not isinstance(image, nib.AnalyzeImage) or voxel_file(image).suffix.lower() not in SUFFIXES:
        raise InputError(f"{path} is not a NIfTI volume. Convert it to .nii or .nii.gz.")
    if image.get_data_dtype().kind not in "iuf":
        raise InputError(f"{path} holds {image.get_data_dtype()} values. Real numbers are needed.")
    if not np.isfinite(image.affine).all() or not np.linalg.det(image.affine):
        raise InputError(f"{path} has no usable affine. Repair its sform or qform.")
    require_file(voxel_file(image))
    _check_size(image, voxel_file(image))
    return image


def open_volume(path: Path) -> "nib.AnalyzeImage":
    image = open_image(path)
    if math.prod(image.shape[3:]) > 1:
        raise InputError(f"{path} has shape {image.shape}, but a single 3-D volume is needed.")
    return image


def read_volume(path: Path) -> tuple[Floats, Floats]:
    """A single x × y × z volume, and its affine."""
    image = open_volume(path)
    with reading(path):
        return np.asarray(image.dataobj, float).reshape(grid_shape(image.shape)), image.affine


def has_position(image: "nib.AnalyzeImage") -> bool:
    """False if the affine is a placeholder: nibabel's for a NIfTI with none, or the identity."""
    is_unset = image.header.get("qform_code") == 0 and image.header.get("sform_code") == 0
    return not is_unset and not np.array_equal(image.affine, np.eye(4))


def states_sides(image: "nib.AnalyzeImage") -> bool:
    """An Analyze header cannot say which side is left. SPM keeps that in a .mat file."""
    if "sform_code" in image.header:
        return has_position(image)
    return header_and_voxels(voxel_file(image))[-1].exists()


def slopes(image: "nib.AnalyzeImage") -> Floats:
    """What each volume's stored numbers are multiplied by. In AFNI's format they differ."""
    stored: Any = image.dataobj
    own = getattr(stored, "scaling", None)
    return np.full(math.prod(image.shape[3:]), float(stored.slope)) if own is None else own


def voxel_file(image: "nib.AnalyzeImage") -> Path:
    """The image's own file, or the .img or .BRIK of a pair."""
    return Path(str(image.get_filename()))


def open_bytes(path: Path) -> IO[bytes]:
    return igzip.open(path) if _is_gzipped(path) else path.open("rb")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Names the file when its content turns out to be damaged."""
    from nibabel.filebasedimages import ImageFileError
    from nibabel.spatialimages import HeaderDataError, ImageDataError

    damage: tuple[Any, ...] = (*DAMAGE, ImageFileError, HeaderDataError, KeyError)
    try:
        yield
    except ImageDataError as error:
        raise InputError(
            f"{path} cannot be read ({error}). Convert it with 3dAFNItoNIFTI -float."
        ) from error
    except damage as error:
        raise InputError(
            f"{path} is cut off, damaged or not a NIfTI image ({error}). Copy or download it again."
        ) from error


def _check_size(image: "nib.AnalyzeImage", path: Path) -> None:
    shape = [int(length) for length in image.shape]
    claim = " × ".join(map(str, shape))
    if (
        min(shape, default=0) < 1
        or math.prod(shape[:3]) > MOST_VOXELS
        or math.prod(shape) > MOST_VALUES
    ):
        raise InputError(
            f"{path}: the header claims {claim} voxels, which is no plausible size. "
            "The file is damaged; copy or convert it again."
        )
    needed = cast(Any, image.dataobj).offset + math.prod(shape) * image.get_data_dtype().itemsize
    if not _holds(path, needed):
        raise InputError(
            f"{path} is cut off: it holds less than the {claim} voxels that its header claims. "
            "Copy or download it again."
        )


def _holds(path: Path, needed: int) -> bool:
    size = path.stat().st_size
    if not _is_gzipped(path):
        return size >= needed
    if size * BEST_COMPRESSION < needed:
        return False
    with path.open("rb") as file:
        file.seek(-4, 2)
        if int.from_bytes(file.read(), "little") == needed % 2**32:
            return True
    # The length that ends a gzip file also differs if it is padded or was written in pieces.
    with reading(path), open_bytes(path) as stream:
        return sum(map(len, iter(lambda: stream.read(2**22), b""))) >= needed


def _is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"
