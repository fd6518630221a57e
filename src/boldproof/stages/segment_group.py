"""`segment` for subjects who were decoded one by one: their mean map, and its regions."""

import numpy as np

from boldproof.datasets.geometry import Geometry
from boldproof.errors import InputError
from boldproof.inference import segmentation
from boldproof.stages.segment import Segmented, segment_on, segmenting_cost
from boldproof.stages.stage import Cost, Size, Skipped, Stage, skip_after


class SegmentGroup(Stage[Segmented]):
    """On the voxels that every subject has, by flipping the signs of their maps."""

    rule = "segment"

    subjects: list[Segmented]
    flips: int
    fdr: float
    seed: int

    def run(self) -> Segmented:
        skip_after(self.subjects)
        grids = [subject.geometry for subject in self.subjects if subject.geometry]
        shared = np.logical_and.reduce([grid.mask for grid in grids])
        if not shared.any():
            raise Skipped("There is no voxel that all subjects share.")
        background = np.mean(
            [grid.background / (grid.background.max() or 1) for grid in grids], axis=0
        )
        geometry = Geometry(shared, grids[0].affine, background, grids[0].space)
        pairs = list(zip(self.subjects, grids, strict=True))
        stacks = {
            name: np.array([own.maps[name][:, shared[grid.mask]] for own, grid in pairs])
            for name in self.subjects[0].maps
        }
        maps = {name: stack.mean(axis=0) for name, stack in stacks.items()}
        try:
            flipped = (
                segmentation.sign_flip_maps(patterns, self.flips, self.seed, self.fdr)
                for patterns in stacks["pattern"].swapaxes(0, 1)
            )
            regions = [segment_on(geometry, t, nulls, self.fdr) for t, nulls in flipped]
        except InputError as error:
            return Segmented(maps, geometry, regions=None, why_not=str(error))
        return Segmented(maps, geometry, regions, why_not="")

    def cost(self, size: Size) -> Cost:
        return segmenting_cost(size, self.flips, len(self.subjects))
