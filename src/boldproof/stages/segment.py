"""`segment`: one condition's maps, and their regions where there are nulls to judge them by."""

from collections.abc import Iterator
from functools import reduce

import numpy as np

from boldproof.core.design import training_rows
from boldproof.core.space import Space
from boldproof.inference import segmentation
from boldproof.inference.covariates import sample_regressors
from boldproof.inference.permutations import relabel_each
from boldproof.inference.segmentation import Segmentation
from boldproof.stages.fit import Fitted
from boldproof.stages.samples import Samples, designs_of
from boldproof.stages.split import Splits
from boldproof.stages.stage import Cost, Output, Size, Skipped, Stage, skip_after
from boldproof.types import Floats, Ints

KERNELS = f"{__name__}:load_kernels"


class Segmented(Output):
    """One model's maps in one condition."""

    maps: dict[str, Floats]
    """Outputs × features: the pattern, weights or attributions and, on a grid, each voxel's
    `correlation` with the target."""
    space: Space | None
    regions: list[Segmentation] | None
    """One per output."""
    why_not: str
    """Why maps on a grid have no regions, or else empty."""

    @property
    def labels(self) -> Ints | None:
        return None if self.regions is None else np.array([r.labels for r in self.regions])


class Segment(Stage[Segmented]):
    """The mean of one decoder's folds, and where both it and the target stand out.

    The null maps are the voxels' correlations with permuted targets. They need no fit, so they are
    made here and never saved.
    """

    rule = "segment"
    warm_up = KERNELS

    fits: list[Fitted]
    samples: list[Samples]
    """Those that the decoder trained on, a subject each."""
    splits: Splits
    null_maps: int
    fdr: float
    seed: int

    def run(self) -> Segmented:
        skip_after(self.fits)
        if not (folds := [maps for fitted in self.fits for maps in fitted.maps]):
            raise Skipped("No fold is left.")
        maps = {name: np.mean([fold[name] for fold in folds], axis=0) for name in folds[0]}
        if (space := self.splits.space) is None:
            return Segmented(maps, None, regions=None, why_not="")
        why_not, real, regions = self._why_not(), [], []
        outputs = self._target_maps(0 if why_not else self.null_maps)
        for pattern, correlations in zip(maps["pattern"], outputs, strict=True):
            real.append(correlations[0].copy())
            if not why_not:
                tests = (
                    segment_on(space, real[-1], nulls, self.fdr, correlations=True, cap=pattern)
                    for nulls in np.split(correlations[1:], len(self.splits.null.kinds))
                )
                regions.append(reduce(segmentation.passing_both, tests))
        return Segmented(maps | {"correlation": np.array(real)}, space, regions or None, why_not)

    def cost(self, size: Size) -> Cost:
        """Outputs are segmented one after another."""
        one = segmenting_cost(size._replace(outputs=1), self.null_maps, len(self.fits))
        seconds = size.outputs * (one.seconds + 1e-9 * size.matrix)
        return Cost(seconds, one.memory + size.matrix + 20 * size.maps, size.outputs * one.disk)

    def _why_not(self) -> str:
        if self.splits.null.scheme is None:
            return "This design allows no permutation test, so no null maps."
        if self.null_maps < (fewest := segmentation.fewest_nulls(self.fdr)):
            need = f"A false discovery rate of {self.fdr:g} needs {fewest} null maps"
            return f"{need}; there are {self.null_maps}. Raise inference.null_maps."
        return ""

    def _target_maps(self, nulls: int) -> Iterator[Floats]:
        designs = designs_of(self.samples)
        targets = relabel_each(self.splits.null, designs, nulls, self.seed)
        parts = [part.reopened().X[training_rows(part.designs)] for part in self.samples]
        rows = training_rows(designs)
        covariates = sample_regressors(self.splits.covariates, designs)[rows]
        return segmentation.target_maps(parts, targets[:, rows], self.splits.n_classes, covariates)


def segmenting_cost(size: Size, null_maps: int, inputs: int) -> Cost:
    memory = size.maps * (6 * null_maps + 600 + 10 * inputs)
    return Cost(0.05 + 3e-8 * size.maps * null_maps, memory, 10 * size.maps)


def segment_on(
    space: Space,
    values: Floats,
    nulls: Floats,
    fdr: float,
    correlations: bool = False,
    cap: Floats | None = None,
) -> Segmentation:
    return segmentation.segment(
        values, nulls, space.mask, space.voxel_size, fdr, correlations=correlations, cap=cap
    )


def load_kernels() -> None:
    """numba takes longer to load belief propagation than to run it on a small brain."""
    maps = np.random.default_rng(0).standard_normal((40, 6**3), np.float32)
    segmentation.segment(maps[0], maps[1:], np.ones((6, 6, 6), bool), (1, 1, 1), fdr=0.05)
