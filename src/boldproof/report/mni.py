"""The MNI template and its outlines, which nilearn ships.

They are read as files, because importing nilearn takes as long as drawing a dozen figures.
"""

import importlib.util
import json
from functools import cache
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np

from boldproof.results.underlay import fill_grid, grey_window, to_bytes
from boldproof.types import AnyArray

NAME = "the ICBM152 2009a template"
TEMPLATE = "datasets/data/mni_icbm152_t1_tal_nlin_sym_09a_converted.nii.gz"
# For a look along x, y and z: the drawing, and the scale and shift by which nilearn puts it in mm.
DRAWINGS = (
    ("side", (0.38, 0.38), (-108, -70)),
    ("back", (0.39, 0.39), (-73, -73)),
    ("top", (0.36, 0.37), (-71, -107)),
)


@cache
def template_on(shape: tuple[int, ...], affine: tuple[float, ...]) -> AnyArray:
    """The template in greys, on the field of view of a grid. `affine` is flat, to be a key."""
    template = nib.Nifti1Image.from_filename(_shipped(TEMPLATE))
    grid = np.reshape(affine, (4, 4))
    volume = fill_grid(np.asarray(template.dataobj), template.affine, shape, grid)
    return to_bytes(volume, *grey_window(volume))


def outlines(axis: int) -> list[dict[str, Any]]:
    """The brain seen along `axis`: lines with a `colour`, a `width` and Bézier `curves` in mm."""
    name, scale, shift = DRAWINGS[axis]
    path = _shipped(f"plotting/glass_brain_files/brain_schematics_{name}.json")
    return [
        {
            "colour": line["edgecolor"],
            "width": line["linewidth"],
            "curves": [np.multiply(curve["pts"], scale) + shift for curve in line["items"]],
        }
        for line in json.loads(path.read_bytes())["paths"]
    ]


def _shipped(name: str) -> Path:
    package = importlib.util.find_spec("nilearn")
    assert package
    assert package.origin
    return Path(package.origin).parent / name
