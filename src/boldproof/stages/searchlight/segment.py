"""`segment` for a searchlight: whether any sphere decodes, and where."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from boldproof.conditions import Condition
from boldproof.core.space import Space, shared_space
from boldproof.inference.scoring.evaluation import Evaluation
from boldproof.inference.scoring.group import group_test
from boldproof.inference.searchlight import testing
from boldproof.inference.searchlight.maps import ScoreMaps
from boldproof.inference.segmentation import fewest_nulls
from boldproof.stages.searchlight.fit import SphereScores, joined
from boldproof.stages.segment import KERNELS, Segmented, segmenting_cost
from boldproof.stages.split import Splits
from boldproof.stages.stage import Cost, Size, Stage, skip_after
from boldproof.stages.summarise.summary import Mapped
from boldproof.types import Floats


class Searched(Segmented):
    """Its maps are `score` and `p_corrected`. A group that shares no voxels has none."""

    mean: Evaluation
    """Over all spheres."""
    best: Evaluation
    """The best sphere's score, which is biased, against each relabelling's best."""


def search(maps: ScoreMaps, space: Space, fdr: float) -> Searched:
    found, regions, why_not = {"score": maps.real[None]}, None, ""
    if n := len(maps.nulls[0]):
        found["p_corrected"] = testing.corrected_p_map(maps)[None]
    if n >= fewest_nulls(fdr):
        regions = [testing.find_regions(maps, space, fdr)]
    else:
        why_not = f"A false discovery rate of {fdr:g} needs {fewest_nulls(fdr)} permuted maps"
        why_not += f"; there are {n}."
    return Searched(found, space, regions, why_not, maps.mean(), maps.best())


class SegmentSpheres(Stage[Searched]):
    rule = "segment"
    warm_up = KERNELS

    shares: list[SphereScores]
    splits: Splits
    null_maps: int
    """For the cost."""
    fdr: float

    def run(self) -> Searched:
        skip_after(self.shares)
        assert self.splits.space
        return search(joined(self.shares), self.splits.space, self.fdr)

    def cost(self, size: Size) -> Cost:
        return segmenting_cost(size._replace(outputs=1), 2 * self.null_maps, 1)


@dataclass(frozen=True)
class SphereOutcome(Mapped):
    """One model's searchlight in one condition. The group has no scores of its own."""

    condition: Condition
    shares: list[SphereScores]
    searched: Searched

    def open_maps(self) -> Segmented | None:
        searched = self.searched.reopened()
        return None if searched.skipped or not searched.space else searched

    def open_preview(self) -> Floats | None:
        return self.shares[0].preview if self.shares else None


class SegmentGroupSpheres(Stage[Searched]):
    """The subjects' mean map on the voxels that all have, against means of their permuted maps."""

    rule = "segment"
    warm_up = KERNELS

    subjects: list[SphereOutcome]
    splits: list[Splits]
    cohorts: list[str | None]
    has_maps: bool
    """Whether the subjects are on one grid."""
    metric: str
    null_maps: int
    fdr: float
    seed: int

    def run(self) -> Searched:
        skip_after(searched := [subject.searched for subject in self.subjects])
        mean = group_test(self.metric, [own.mean for own in searched], self.seed, self.cohorts)
        spaces = [splits.space for splits in self.splits if splits.space]
        if not (self.has_maps and (shared := shared_space(spaces)).mask.any()):
            # Each subject's best sphere may then lie anywhere.
            best = group_test(self.metric, [own.best for own in searched], self.seed, self.cohorts)
            return Searched({}, None, None, "", mean, best)
        labellings = [testing.numbered_labellings(joined(one.shares)) for one in self.subjects]
        maps = testing.group_maps(
            self._maps_on(shared, spaces), labellings, self.cohorts, self.null_maps, self.seed
        )
        return replace(search(maps, shared, self.fdr), mean=mean)

    def _maps_on(self, shared: Space, spaces: list[Space]) -> Iterator[ScoreMaps]:
        for subject, space in zip(self.subjects, spaces, strict=True):
            maps = joined(subject.shares)
            yield replace(maps, values=space.within(shared, maps.values))

    def cost(self, size: Size) -> Cost:
        size = size._replace(outputs=1)
        one = segmenting_cost(size, 2 * self.null_maps, len(self.subjects))
        adding = 1e-8 * size.maps * self.null_maps * len(self.subjects)
        return one._replace(seconds=one.seconds + adding)
