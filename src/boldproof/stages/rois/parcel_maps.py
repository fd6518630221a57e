"""`summarise` for an atlas: maps in which each voxel has its parcel's score, or its p-value."""

import numpy as np

from boldproof.names import CLEAN, Selection, map_stem
from boldproof.results.images import nifti_bytes
from boldproof.results.tables import SummaryRow
from boldproof.stages.rois.locate import Located
from boldproof.stages.split import Splits
from boldproof.stages.stage import Contribution, Cost, Size, Stage, as_arrays
from boldproof.types import AnyArray

COLUMNS = {"score": ("mean", 0.0), "p_corrected": ("p_corrected", 1.0)}
"""Each map's column of the summary, and its value outside the parcels."""


class MapParcels(Stage[Contribution]):
    """Of one model's first metric on clean data, for one subject or the group."""

    rule = "summarise"

    subject: str
    model: str
    selection: Selection
    metric: str
    names: list[str]
    scores: Contribution
    splits: list[Splits]
    located: list[Located]
    """These two are of each decoder that the maps show. They are on one grid."""

    def run(self) -> Contribution:
        wanted = {"scenario": CLEAN, "metric": self.metric, "lag": self.selection.lag}
        summary = self.scores.tables.get(SummaryRow.table, ())
        rows = {row["roi"]: row for row in summary if wanted.items() <= row.items()}
        grid = self.splits[0].space
        assert grid
        mask, places = np.zeros_like(grid.mask), np.full(grid.mask.shape, -1)
        for splits, located in zip(self.splits, self.located, strict=True):
            space = splits.reopened().space
            assert space
            voxels, mask = np.flatnonzero(space.mask), mask | space.mask
            for place, columns in enumerate(located.reopened().columns):
                places.flat[voxels[columns]] = place

        entities = self.selection.entities(self.subject)
        volumes: dict[str, AnyArray] = {
            map_stem("mask", **entities): mask,
            map_stem("background", **entities): grid.background,
        }
        for kind, (column, outside) in COLUMNS.items():
            values = [rows[name][column] if name in rows else outside for name in self.names]
            stem = map_stem(kind, **entities, model=self.model, scenario=CLEAN)
            volumes[stem] = np.array([*values, outside], np.float32)[places]
        files = {f"maps/{stem}.nii.gz": nifti_bytes(own, grid) for stem, own in volumes.items()}
        return Contribution({}, as_arrays(files))

    def cost(self, size: Size) -> Cost:
        return Cost(0.05 * (1 + len(self.splits)), 100 * size.features, 4 * size.features)
