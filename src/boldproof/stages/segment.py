"""`segment`: one condition's maps, and their regions where there are nulls to judge them by."""

from dataclasses import replace

import numpy as np

from boldproof.datasets.geometry import Geometry
from boldproof.inference import segmentation
from boldproof.inference.segmentation import Segmentation
from boldproof.stages.fit import Fitted, mean_patterns
from boldproof.stages.split import Splits
from boldproof.stages.stage import Cost, Output, Size, Skipped, Stage, skip_after
from boldproof.types import Floats, Ints


class Segmented(Output):
    """One model's maps in one condition."""

    maps: dict[str, Floats]
    """Outputs × features: the pattern, and weights or attributions."""
    geometry: Geometry | None
    regions: list[Segmentation] | None
    """One per output."""
    why_not: str
    """Why maps on a grid have no regions, or else empty."""

    @property
    def labels(self) -> Ints | None:
        return None if self.regions is None else np.array([r.labels for r in self.regions])


class Segment(Stage[Segmented]):
    """The mean of one decoder's folds."""

    rule = "segment"

    fits: list[Fitted]
    splits: Splits
    null_maps: int
    fdr: float

    def run(self) -> Segmented:
        skip_after(self.fits)
        if not (folds := [maps for fitted in self.fits for maps in fitted.maps]):
            raise Skipped("No fold is left.")
        maps = {name: np.mean([fold[name] for fold in folds], axis=0) for name in folds[0]}
        geometry, fdr = self.splits.geometry, self.fdr
        bare = Segmented(maps, geometry, regions=None, why_not="")
        if geometry is None:
            return bare
        if self.splits.null.scheme is None:
            return replace(bare, why_not="This design allows no permutation test, so no null maps.")
        patterns = mean_patterns(self.fits, len(folds))
        real, nulls = patterns[0], patterns[1:]
        if len(nulls) < (fewest := segmentation.fewest_nulls(fdr)):
            need = f"A false discovery rate of {fdr:g} needs {fewest} null maps"
            return replace(bare, why_not=f"{need}; there are {len(nulls)}.")
        regions = [
            segment_on(geometry, values, nulls[:, k], fdr, correlations=True)
            for k, values in enumerate(real)
        ]
        return replace(bare, regions=regions)

    def cost(self, size: Size) -> Cost:
        return segmenting_cost(size, self.null_maps, len(self.fits))


def segmenting_cost(size: Size, null_maps: int, inputs: int) -> Cost:
    memory = size.maps * (12 * null_maps + 10 * inputs)
    return Cost(0.05 + 1.2e-7 * size.maps * null_maps, memory, 10 * size.maps)


def segment_on(
    geometry: Geometry, values: Floats, nulls: Floats, fdr: float, correlations: bool = False
) -> Segmentation:
    return segmentation.segment(
        values, nulls, geometry.mask, geometry.voxel_size, fdr, correlations=correlations
    )
