"""A statistic map or a picture, read as z values."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from boldproof.core.space import Space
from boldproof.errors import InputError
from boldproof.inference.segmentation.noise import MEDIAN_TO_SD, t_to_z
from boldproof.prepare.masking.regions import read_brain_mask
from boldproof.reading.files import require_file
from boldproof.reading.headers import T_TEST
from boldproof.reading.nifti import open_image, read_volume, slopes, states_sides
from boldproof.types import Bools, Floats

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg")
MOST_PIXELS = 1_000_000
"""Larger pictures are averaged down by a whole factor."""
SPM_T_MAP = re.compile(rb"SPM\{T_\[([\d.]+)\]\}")
T_MAP_NAME = re.compile(r"^spmT_\d+\.|(^|_)tstat\d*\.|_stat-t_")
"""As SPM, FSL and BIDS name one. Read as z, its heavier tails would pass for signal."""
Z_SCORE = 5
# Bounds on the median |z| that any unthresholded z or t map keeps well within. Noise has 0.67.
PLAUSIBLE_MEDIAN = (0.2, 15.0)
# Resampling leaves values this small outside the brain. As voxels, they would shrink the noise.
NEARLY_ZERO = 1e-4


@dataclass(frozen=True)
class StatisticMap:
    """The space's background holds the values as the file has them."""

    z: Floats
    space: Space
    kind: str
    """What the values were taken to be."""
    placed: bool = True
    """False if the file leaves its position, and which side is left, to be guessed."""


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES


def read_statistic_map(path: Path, mask: Path | None, df: float | None) -> StatisticMap:
    """A t map if `df` or the header gives degrees of freedom, else a z map."""
    values, affine = read_volume(path)
    inside = np.abs(values) > _largest_zero(path)
    if mask:
        inside &= read_brain_mask(mask, values.shape, affine)
    if not inside.any():
        where = f"inside {mask}" if mask else "at all"
        raise InputError(f"{path} has nothing but zeros and NaNs {where}, so the mask is empty.")
    values = np.where(inside, values, 0)
    _check_statistic(path, values[inside])
    z, kind = values, "z map"
    if df := df or _stated_df(path):
        z, kind = t_to_z(values, df), f"t map with {df:g} degrees of freedom"
    return StatisticMap(z, Space(inside, affine, values), kind, states_sides(open_image(path)))


def read_picture(path: Path, mask: Path | None) -> StatisticMap:
    """Brightness in robust standard deviations from the median, which is taken as background."""
    grey, inside = _pixels(path)
    if mask:
        chosen, opaque = _pixels(mask)
        if chosen.shape != grey.shape:
            raise InputError(f"{mask} has {chosen.shape} pixels, but {path} has {grey.shape}.")
        inside &= opaque & (chosen > chosen.max() / 2)
    factor = math.ceil(math.sqrt(grey.size / MOST_PIXELS))
    grey, share = (_reduce(values, factor) for values in (grey, inside))
    if not (inside := share == 1).any():
        raise InputError(f"Every pixel of {path} is transparent or masked, so the mask is empty.")
    centred = grey - np.median(grey[inside])
    # A drawing has no noise, but it is still known only to one grey level.
    spread = max(MEDIAN_TO_SD * np.median(np.abs(centred[inside])), 1)
    affine = np.diag([factor, factor, 1.0, 1.0])
    affine[:2, 3] = (factor - 1) / 2
    kind = "picture" if factor == 1 else f"picture, averaged over {factor} × {factor} pixels"
    return StatisticMap(centred / spread, Space(inside, affine, grey), kind)


def _pixels(path: Path) -> tuple[Floats, Bools]:
    """Columns × rows: grey levels, and which pixels are not transparent."""
    require_file(path)
    try:
        with Image.open(path, formats=("PNG", "JPEG")) as stored:
            picture = ImageOps.exif_transpose(stored)
        opaque = np.asarray(picture.convert("RGBA").getchannel("A")) > 0
        return np.asarray(picture.convert("F")).T, opaque.T
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"{path} cannot be read as a PNG or JPEG picture ({error}).") from error


def _reduce(values: Floats | Bools, factor: int) -> Floats:
    picture = Image.fromarray(np.ascontiguousarray(values, np.float32))
    return np.asarray(picture.reduce(factor))[..., None]


def _largest_zero(path: Path) -> float:
    """A file of scaled integers can hold zero only to within half of its step."""
    image = open_image(path)
    step = slopes(image)[0] if image.get_data_dtype().kind in "iu" else 0
    return max(abs(float(step)) / 2, NEARLY_ZERO)


def _stated_df(path: Path) -> float | None:
    header = open_image(path).header
    if found := SPM_T_MAP.match(header["descrip"].item()):
        return float(found[1])
    is_stated = header.get("intent_code") == T_TEST
    if is_stated and (df := float(header["intent_p1"])) >= 1:
        return df
    if is_stated or (T_MAP_NAME.search(path.name) and header.get("intent_code") != Z_SCORE):
        raise InputError(f"{path} is a t map without its degrees of freedom. Give --df.")
    return None


def _check_statistic(path: Path, values: Floats) -> None:
    """Refuse what would give a plausible but meaningless answer."""
    sizes = np.abs(values)
    if infinite := np.isinf(sizes).sum():
        raise InputError(
            f"{path} is infinite in {infinite:,} of its voxels. Replace them with a large number "
            "where they are peaks, or leave them out with --mask."
        )
    if not PLAUSIBLE_MEDIAN[0] < (median := np.median(sizes)) < PLAUSIBLE_MEDIAN[1]:
        found = f"its typical value is {median:.3g}, as in a map of effects or intensities"
    elif sizes.min() > 1:
        found = f"it has no value between 0 and {sizes.min():.3g}, as if it were thresholded"
    elif values.min() > 0:
        found = "it has no negative value, like a map of F or p values or a mask"
    elif values.max() < 0:
        found = "it has no positive value, as if one side were cut off"
    else:
        return
    raise InputError(f"{path} is no z or t map: {found}. Give the whole, unthresholded statistic.")
