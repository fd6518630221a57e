"""Which of a decoder's features lie in each ROI, and an ROI's share of the samples.

Features are selected from finished samples, so that all ROIs see one injection of an error.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from boldproof.config.preprocess import Mask
from boldproof.core.space import Space
from boldproof.names import Selection
from boldproof.prepare.masking.regions import EmptyRegion, read_labels, read_region
from boldproof.results.tables import RoiRow
from boldproof.stages.samples import Samples
from boldproof.stages.split import Splits
from boldproof.stages.stage import Contribution, Cost, Output, Size, Skipped, Stage, skip_after
from boldproof.types import Ints

FEWEST_VOXELS = 5


class Located(Output):
    columns: list[Ints]
    """Each ROI's features."""


def why_left_out(columns: Ints) -> str | None:
    if len(columns) >= FEWEST_VOXELS:
        return None
    return f"It has {len(columns) or 'none'} of the {FEWEST_VOXELS} voxels that an ROI needs."


def narrowed(space: Space | None, columns: Ints) -> Space:
    assert space, "An ROI needs a grid."
    chosen = np.zeros(np.count_nonzero(space.mask), bool)
    chosen[columns] = True
    return replace(space, mask=space.unmask(chosen))


class LocateRoi(Stage[Located]):
    rule = "prepare"

    splits: Splits
    region: Path
    labels: list[int]
    threshold: float | None

    def run(self) -> Located:
        space = self.splits.space
        assert space
        settings = Mask(region=self.region, labels=tuple(self.labels), threshold=self.threshold)
        try:
            inside = read_region(self.region, settings, space.mask.shape, space.affine)
        except EmptyRegion:
            inside = np.zeros_like(space.mask)
        return Located([np.flatnonzero(inside[space.mask])])

    def cost(self, size: Size) -> Cost:
        return Cost(0.1, 200e6, 8 * size.features)


class LocateParcels(Stage[Located]):
    rule = "prepare"

    splits: Splits
    atlas: Path
    labels: list[int]

    def run(self) -> Located:
        space = self.splits.space
        assert space
        found = read_labels(self.atlas, space.mask.shape, space.affine)[space.mask]
        return Located([np.flatnonzero(found == label) for label in self.labels])

    def cost(self, size: Size) -> Cost:
        return Cost(0.3, 200e6, 8 * size.features)


class Narrow(Stage[Splits]):
    """The whole mask's folds and null, on the voxels of one ROI."""

    rule = "prepare"

    splits: Splits
    roi: Located

    def run(self) -> Splits:
        (columns,) = self.roi.columns
        if reason := why_left_out(columns):
            raise Skipped(reason)
        return replace(self.splits, space=narrowed(self.splits.space, columns))

    def cost(self, size: Size) -> Cost:
        return Cost(0, 0, 20 * size.features)


class Select(Stage[Samples]):
    rule = "prepare"
    is_temporary = True

    samples: Samples
    roi: Located

    def run(self) -> Samples:
        skip_after([self.samples])
        (columns,), whole = self.roi.columns, self.samples
        return replace(whole, X=whole.X[:, columns], space=narrowed(whole.space, columns))

    def cost(self, size: Size) -> Cost:
        return Cost(0.02, 2 * size.matrix, size.matrix)


class SelectCorrupted(Select):
    rule = "inject"


class ListRois(Stage[Contribution]):
    rule = "summarise"

    analysis: str | None
    subject: str
    names: list[str]
    located: Located

    def run(self) -> Contribution:
        rows = [
            RoiRow(subject=self.subject, voxels=len(found), left_out=why_left_out(found)).cells()
            | Selection(self.analysis, name).columns
            for name, found in zip(self.names, self.located.columns, strict=True)
        ]
        return Contribution({RoiRow.table: rows}, files={})

    def cost(self, size: Size) -> Cost:
        return Cost(0, 0, 200 * len(self.names))
