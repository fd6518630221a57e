"""Where a peak lies, in an atlas's names as a paper would write them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import nibabel as nib
import numpy as np

from boldproof.core.space import voxel_sizes
from boldproof.reading.nifti import read_volume
from boldproof.types import Floats, Ints

NEAR_MM = 5.0
"""How far from a peak outside grey matter a parcel may lie, and still lend it its name."""
MIDLINE_MM = 3.0
"""A peak closer than this to x = 0 is on neither side."""
OFF_CENTRE_MM = 5.0
OUTSIDE = "outside the atlas"

SIDES = {"left": "left", "lh": "left", "right": "right", "rh": "right"}
INITIALS = {"L": "left", "R": "right"}
NOT_GREY = re.compile(
    # FSL's atlas writes "Ventrical". "Vent" alone may be ventral, as in AAL's `Vent_Str_L`.
    r"\b(white matter|wm|ventricles?|ventrical|lat vent|csf|vessel|choroid|corpus callosum"
    r"|unknown|background)\b",
    re.IGNORECASE,
)
EPONYMS = ("Heschl", "Broca", "Wernicke", "Rolandic", "Brodmann", "Crus")
# FreeSurfer runs words together, as in `caudalanteriorcingulate`.
LEADING_WORD = re.compile(
    r"(caudal|rostral|anterior|posterior|superior|inferior|middle|medial|lateral|isthmus"
    r"|transverse|pars|frontal(?=pole)|temporal(?=pole))(?=[a-z]{4})"
)
SPELT_OUT = {
    "ctx": "",
    "proper": "",
    "cc": "corpus callosum",
    "corpuscallosum": "corpus callosum",
    "bankssts": "banks of the superior temporal sulcus",
    "ventraldc": "ventral diencephalon",
}


def side_and_structure(name: str) -> tuple[str, str]:
    """`left` and `superior frontal` from `ctx-lh-superiorfrontal`. The side may be empty."""
    words = re.findall(r"[^\s_()]+" if " " in name else r"[^_.-]+", name)
    sides = [SIDES.get(word.casefold()) or INITIALS.get(word) for word in words]
    side = next(filter(None, sides), "")
    if side:
        del words[sides.index(side)]
    is_code = any(letter.isdigit() for letter in name)  # as in `7Networks_LH_Vis_1`
    plain = (SPELT_OUT.get(word.casefold(), word if is_code else _plain(word)) for word in words)
    return side, " ".join(filter(None, plain)).strip(", ")


def _plain(word: str) -> str:
    """Acronyms and people keep their capitals."""
    if word[:1].isupper() and word[1:].islower() and not word.startswith(EPONYMS):
        word = word.lower()
    return LEADING_WORD.sub(r"\1 ", word)


@dataclass(frozen=True, eq=False)
class Anatomy:
    """An atlas on its own grid."""

    labels: Ints
    affine: Floats
    names: Mapping[int, str]
    """Parcels that have none go by their numbers."""

    @classmethod
    def read(cls, path: Path, names: Mapping[int, str]) -> "Anatomy":
        values, affine = read_volume(path)
        return cls(np.nan_to_num(values, posinf=0, neginf=0).round().astype(int), affine, names)

    def name_at(self, peak: Sequence[float]) -> str:
        """The parcel at these millimetres. Outside grey matter, the nearest that is not."""
        own, *near = self._labels_around(peak)
        for label in dict.fromkeys([own, *near]):
            if label and not NOT_GREY.search(name := self._name(label, peak[0])):
                return name if label == own else f"near {name}"
        return self._name(own, peak[0]) if own else OUTSIDE

    def _name(self, label: int, x: float) -> str:
        side, structure = side_and_structure(self.names.get(label, f"parcel {label}"))
        if not side and abs(x) >= MIDLINE_MM and self._has_midline_at_zero:
            side = "left" if x < 0 else "right"
        return f"{side} {structure}".strip()

    def _labels_around(self, peak: Sequence[float]) -> list[int]:
        """That of the peak's own voxel, and then those within reach, the nearest first."""
        centre = np.floor(np.linalg.solve(self.affine, [*peak, 1])[:3] + 0.5).astype(int)
        reach = np.ceil(NEAR_MM / voxel_sizes(self.affine)).astype(int) + 1
        voxels = np.indices(tuple(2 * reach + 1)).reshape(3, -1).T - reach + centre
        distance = np.linalg.norm(nib.affines.apply_affine(self.affine, voxels) - peak, axis=1)
        near = np.argsort(distance, kind="stable")[: np.count_nonzero(distance <= NEAR_MM)]
        voxels = np.r_[[centre], voxels[near]]
        is_inside = ((voxels >= 0) & (voxels < self.labels.shape)).all(axis=1)
        found: list[int] = (self.labels[tuple(voxels.T * is_inside)] * is_inside).tolist()
        return found

    @cached_property
    def _has_midline_at_zero(self) -> bool:
        """As in a template. In a subject's own space, the sign of x does not tell the side."""
        x = np.argwhere(self.labels) @ self.affine[0, :3] + self.affine[0, 3]
        return bool(x.min() < -MIDLINE_MM and abs(x.min() + x.max()) / 2 < OFF_CENTRE_MM)
