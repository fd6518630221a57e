"""`segment` for subjects who were decoded one by one: their mean map, and its regions."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import TypeVar

import numpy as np

from boldproof.core.design import training_rows
from boldproof.core.space import Space, shared_space
from boldproof.errors import InputError
from boldproof.inference import segmentation
from boldproof.inference.covariates import sample_regressors
from boldproof.inference.permutations import relabel
from boldproof.inference.segmentation import Segmentation
from boldproof.injection.parameters import LevelExceeded
from boldproof.stages.samplers import Error, Sampler
from boldproof.stages.segment import KERNELS, Segmented, segment_on, segmenting_cost
from boldproof.stages.split import Splits
from boldproof.stages.stage import Cost, Output, Size, Skipped, Stage, skip_after
from boldproof.types import Floats

T = TypeVar("T")


class SharedRegions(Output):
    """Where the group follows its target better than it follows the shared relabellings."""

    regions: list[Segmentation]
    """One per output."""


class SegmentShared(Stage[SharedRegions]):
    """The second test of a group's map, where subjects share orders or their targets drift.

    It serves every model. It draws each subject's samples anew, so that those of a whole group
    never wait on disk.
    """

    rule = "segment"
    warm_up = KERNELS

    samplers: list[Sampler]
    splits: list[Splits]
    error: Error | None
    """That of the training side."""
    filters: list[str]
    """The import paths of the error's code."""
    null_maps: int
    fdr: float
    seed: int

    def run(self) -> SharedRegions:
        pairs = _with_the_roi(self.samplers, self.splits)
        space = _in_common([splits.space for _, splits in pairs])
        tests = []
        try:
            for kind in range(max(len(splits.null.kinds) for _, splits in pairs)):
                stacks = segmentation.relabelled_t_maps(self._maps(*p, space, kind) for p in pairs)
                tests.append([segment_on(space, t, nulls, self.fdr) for t, nulls in stacks])
        except (LevelExceeded, InputError) as error:
            raise Skipped(error) from error
        by_output = zip(*tests, strict=True)
        return SharedRegions([reduce(segmentation.passing_both, own) for own in by_output])

    def _maps(self, sampler: Sampler, splits: Splits, shared: Space, kind: int) -> Iterator[Floats]:
        samples, null = sampler.draw(self.error), splits.null.kinds[kind % len(splits.null.kinds)]
        assert samples.space
        targets = relabel(null, samples.designs, self.null_maps, self.seed, for_scores=False)
        rows = training_rows(samples.designs)
        covariates = sample_regressors(splits.covariates, samples.designs)[rows]
        X, n_classes = samples.X[rows], splits.n_classes
        for maps in segmentation.target_maps([X], targets[:, rows], n_classes, covariates):
            # Runs drift alike, so their exchanges keep part of a true effect, which would hide it.
            yield samples.space.within(shared, maps - maps.mean(axis=0) if null.drifts else maps)

    def cost(self, size: Size) -> Cost:
        """`size` is that of the largest subject."""
        drawing, segmenting = self.samplers[0].cost(size), segmenting_cost(size, self.null_maps, 1)
        each = drawing.seconds + 2e-11 * size.matrix * size.outputs * self.null_maps
        seconds = len(self.samplers) * each + segmenting.seconds
        return Cost(seconds, drawing.memory + segmenting.memory, segmenting.disk)

    @property
    def code(self) -> list[str]:
        return [*self.samplers[0].code, *self.filters]


class SegmentGroup(Stage[Segmented]):
    """On the voxels that every subject has, by flipping the signs of their maps."""

    rule = "segment"
    warm_up = KERNELS

    subjects: list[Segmented]
    splits: list[Splits]
    is_testable: bool
    """Whether the subjects have valid nulls."""
    shared: SharedRegions | None
    """What the regions must pass too, where subjects share orders or their targets drift."""
    flips: int
    fdr: float
    seed: int

    def run(self) -> Segmented:
        subjects = [subject for subject, _ in _with_the_roi(self.subjects, self.splits)]
        skip_after(subjects)
        grids = [subject.space for subject in subjects if subject.space]
        space = _in_common(grids)
        pairs = list(zip(subjects, grids, strict=True))
        stacks = {
            name: np.array([grid.within(space, own.maps[name]) for own, grid in pairs])
            for name in subjects[0].maps
        }
        maps = {name: stack.mean(axis=0) for name, stack in stacks.items()}
        try:
            return Segmented(maps, space, self._regions(stacks, space), why_not="")
        except InputError as error:
            return Segmented(maps, space, regions=None, why_not=str(error))

    def _regions(self, stacks: dict[str, Floats], space: Space) -> list[Segmentation]:
        """The patterns only cap the map: noise that decoders follow can bias all of them alike."""
        if not self.is_testable:
            raise InputError("No subject's design allows a permutation test.")
        regions = []
        for k in range(stacks["pattern"].shape[1]):
            own, patterns = stacks["correlation"][:, k], stacks["pattern"][:, k]
            t, nulls = segmentation.sign_flip_maps(own, self.flips, self.seed, self.fdr)
            cap, _ = segmentation.sign_flip_maps(patterns, 0, self.seed, self.fdr)
            regions.append(segment_on(space, t, nulls, self.fdr, cap=cap))
        if self.shared is None:
            return regions
        if reason := self.shared.skipped:
            raise InputError(reason)
        return list(map(segmentation.passing_both, regions, self.shared.regions))

    def cost(self, size: Size) -> Cost:
        return segmenting_cost(size, self.flips, len(self.subjects))


def _with_the_roi(subjects: Sequence[T], splits: Sequence[Splits]) -> list[tuple[T, Splits]]:
    """Where an ROI is empty or tiny, a subject has no folds."""
    if not (pairs := [pair for pair in zip(subjects, splits, strict=True) if not pair[1].skipped]):
        raise Skipped("No subject has this ROI.")
    return pairs


def _in_common(spaces: Sequence[Space | None]) -> Space:
    space = shared_space(list(filter(None, spaces)))
    if not space.mask.any():
        raise Skipped("There is no voxel that all subjects share.")
    return space
