"""A subject's maps and anatomy, turned the way that they are drawn."""

from dataclasses import dataclass
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
from isal import igzip
from nibabel import orientations

from boldproof.core.space import voxel_sizes
from boldproof.report import wording
from boldproof.report.findings import Findings
from boldproof.results.images import fill_grid, grey_window, to_bytes
from boldproof.results.tables import ClusterRow
from boldproof.types import AnyArray, Bools, Floats

# A picture's rows run down the page, and its columns across.
UPRIGHT = np.array([[1, -1], [0, 1], [2, 1]])
ENDS = (("L", "R"), ("P", "A"), ("I", "S"))
TEMPLATE = "datasets/data/mni_icbm152_t1_tal_nlin_sym_09a_converted.nii.gz"


@dataclass(frozen=True, eq=False)
class Brain:
    """Volumes come with their axes running right, forward and up, however they were stored."""

    findings: Findings
    subject: str
    stored: nib.Nifti1Image
    """The mask, as it is in its file."""

    @classmethod
    def of(cls, findings: Findings, subject: str) -> "Brain | None":
        path = findings.find_map("mask", subject=subject)
        return cls(findings, subject, nib.Nifti1Image.from_filename(path)) if path else None

    @classmethod
    def leading(cls, findings: Findings) -> "Brain | None":
        """The group's if it has maps, else the first subject's."""
        return cls.of(findings, findings.subject) or cls.of(findings, findings.example)

    @cached_property
    def _turn(self) -> AnyArray:
        is_brain = self.findings.is_brain
        return orientations.io_orientation(self.stored.affine) if is_brain else UPRIGHT

    def turn(self, volume: AnyArray) -> AnyArray:
        return orientations.apply_orientation(volume, self._turn)

    def turned_axis(self, stored_axis: int) -> int:
        return int(self._turn[stored_axis, 0])

    @cached_property
    def affine(self) -> Floats:
        return self.stored.affine @ orientations.inv_ornt_aff(self._turn, self.stored.shape)

    @cached_property
    def mask(self) -> AnyArray:
        return self.turn(np.asarray(self.stored.dataobj) > 0)

    @property
    def extent(self) -> Floats:
        """The field of view along each axis."""
        return voxel_sizes(self.affine) * self.mask.shape

    @property
    def cut_axis(self) -> int:
        """Slices are axial, unless the grid is a single slice of another kind."""
        return max(np.flatnonzero(np.array(self.mask.shape) == 1).tolist(), default=2)

    def volume(self, kind: str, **which: Any) -> AnyArray | None:
        path = self.findings.find_map(kind, subject=self.subject, **which)
        return self.turn(np.asarray(nib.Nifti1Image.from_filename(path).dataobj)) if path else None

    def pattern(self, **which: Any) -> Floats:
        """A searchlight has none. In its place stands each sphere's margin over chance."""
        if self.findings.searchlight and (scores := self.volume("score", **which)) is not None:
            score = self.findings.score(which.get("model", ""), self.subject)
            margin = score.sign * (scores - score.chance)
            return np.where(self.mask, margin.clip(min=0), 0)
        pattern = self.volume("pattern", **which)
        assert pattern is not None, "a mask is saved only with its patterns"
        return pattern

    @property
    def greatest(self) -> float:
        """How high `pattern` can be. An error in the target's units can fall from chance to 0."""
        if not self.findings.searchlight:
            return 1.0
        return max(1.0, abs(self.findings.score(subject=self.subject).chance))

    def labels(self, **which: Any) -> AnyArray | None:
        """The regions, or None if no test was made."""
        return self.volume("dseg", **which)

    def failing(self, class_name: str | None, model: str = "") -> Bools:
        """The regions that failed the family-wise test, by default the first model's."""
        model = model or self.findings.model
        labels, found = (
            self.labels(class_name=class_name, model=model),
            np.zeros(self.mask.shape, bool),
        )
        failed = [row for row in self.clusters(model, class_name) if row.fails]
        peaks = [tuple(self.voxel(row.x, row.y, row.z)) for row in failed]
        if not peaks:
            return found
        from scipy import ndimage  # Slow to import.

        for label in (1, 2):
            numbered, _ = ndimage.label(labels == label)
            found |= np.isin(numbered, [numbered[peak] for peak in peaks]) & (numbered > 0)
        return found

    def unmask(self, values: Floats) -> Floats:
        """From one value per feature."""
        volume = np.zeros(self.stored.shape, np.float32)
        volume[np.asarray(self.stored.dataobj) > 0] = values
        return self.turn(volume)

    def voxel(self, *world: float) -> list[int]:
        return np.rint(np.linalg.solve(self.affine, [*world, 1])[:3]).astype(int).tolist()

    def clusters(self, model: str, class_name: str | None = None) -> list[ClusterRow]:
        """One map's regions, in the table's order, or every class's."""
        rows = self.findings.rows(ClusterRow, subject=self.subject, model=model)
        return [row for row in rows if class_name in (None, row.class_)]

    def peak_slices(self, model: str, class_name: str | None) -> list[int]:
        peaks = (self.voxel(row.x, row.y, row.z) for row in self.clusters(model, class_name))
        return [peak[self.cut_axis] for peak in peaks]

    @cached_property
    def outputs(self) -> list[str | None]:
        """The classes that have their own maps, first the one with the largest region to pass."""
        rows = sorted(self.clusters(self.findings.model), key=lambda row: (row.fails, -row.voxels))
        return list(dict.fromkeys([*(row.class_ for row in rows), *self.findings.outputs]))

    def sides(self, axis: int) -> tuple[str, str]:
        """What lies on the left and on the right of a slice across `axis`."""
        across = 1 if axis == 0 else 0
        return ENDS[across] if self.findings.is_brain else ("", "")

    def slice_name(self, axis: int, index: int) -> str:
        """An oblique slice goes by its centre."""
        if not self.findings.is_brain:
            return f"layer {index}" if self.mask.shape[axis] > 1 else ""
        centre = (np.array(self.mask.shape) - 1) / 2
        centre[axis] = index
        return f"{'xyz'[axis]} = {wording.millimetres((self.affine @ [*centre, 1])[axis])}"

    @cached_property
    def background(self) -> AnyArray:
        volume = self.volume("background")
        assert volume is not None
        return to_bytes(volume, *grey_window(volume))

    @cached_property
    def underlay(self) -> tuple[AnyArray, str]:
        """The best backdrop that there is, on the same field of view, and its name."""
        quality = self.findings.quality.get(self.subject)
        if quality and quality.anatomy is not None:
            return self.turn(quality.anatomy), "the subject’s T1-weighted image"
        if self.findings.is_mni:
            grid = self.mask.shape, tuple(self.affine.flat)
            return _template_on(*grid), "the ICBM152 2009a template"
        return self.background, "the mean image"


def nilearn_file(name: str) -> Path:
    """One of the files that nilearn ships. Importing it would take a third of the report's time."""
    package = find_spec("nilearn")
    assert package
    return Path(str(package.origin)).parent / name


@cache
def _template_on(shape: tuple[int, ...], affine: tuple[float, ...]) -> AnyArray:
    """The template in greys, on the field of view of a grid. `affine` is flat, to be a key."""
    template = nib.Nifti1Image.from_bytes(igzip.decompress(nilearn_file(TEMPLATE).read_bytes()))
    grid = np.reshape(affine, (4, 4))
    volume = fill_grid(np.asarray(template.dataobj), template.affine, shape, grid)
    return to_bytes(volume, *grey_window(volume))


def cut(volume: AnyArray, axis: int, index: int, of: int | None = None) -> AnyArray:
    """Slice `index` as rows from the top down. A finer volume is cut as if it had `of` slices."""
    index = int((index + 0.5) * volume.shape[axis] / (of or volume.shape[axis]))
    return volume.take(index, axis).T[::-1]
