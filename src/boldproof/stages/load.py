"""`load`: read a user's files once, and fix the voxels that a decoder sees."""

from pathlib import Path
from typing import Annotated, Self

from boldproof.config.dataset import BY_KIND
from boldproof.config.inference import Partition
from boldproof.config.preprocess import Mask
from boldproof.config.target import Target
from boldproof.core.runs import Run
from boldproof.core.space import Space
from boldproof.prepare.masking.brain import Brain, make_brain
from boldproof.prepare.quality.pooling import RunImage, check_pooled_scans
from boldproof.prepare.quality.row_order import check_order
from boldproof.prepare.rows import RowLabels
from boldproof.reading.signal import cache_signal
from boldproof.sources.samples import SampleSource
from boldproof.stages.stage import Cost, Output, Size, Stage
from boldproof.types import AnyArray


class Signal(Output):
    """A run's voxels, in a file that is quick to map into memory."""

    suffix = ".npy"

    image: Path

    def save(self, path: Path) -> None:
        cache_signal(self.image, path)


class LoadRun(Stage[Signal]):
    rule = "load"

    image: Path

    def run(self) -> Signal:
        return Signal(self.image)

    def cost(self, size: Size) -> Cost:
        (signal,) = size.signals
        return Cost(2.5e-9 * signal, 0, signal)


class Masked(Output):
    brain: Brain


class MakeMask(Stage[Masked]):
    """The voxels that one decoder sees in every run and condition, if its runs can be pooled."""

    rule = "load"

    signals: list[Signal]
    runs: list[RunImage]
    masks: list[Path]
    region: Path | None
    settings: Mask
    voxel_size: float | None
    space: str | None
    is_aligned: bool
    """Whether the user vouches for it."""

    @classmethod
    def of(
        cls,
        runs: list[Run],
        signals: list[Signal],
        settings: Mask,
        region: Path | None = None,
        voxel_size: float | None = None,
    ) -> Self:
        """It takes only what the mask rests on, so that new events do not make it again."""
        images = [RunImage(run.subject, run.name, run.image) for run in runs]
        masks, is_aligned = [run.mask for run in runs if run.mask], "alignment" in runs[0].checked
        return cls(signals, images, masks, region, settings, voxel_size, runs[0].space, is_aligned)

    def run(self) -> Masked:
        signals = [signal.path for signal in self.signals]
        brain = make_brain(
            signals,
            reference=self.runs[0].image,
            masks=self.masks,
            region=self.region,
            settings=self.settings,
            voxel_size=self.voxel_size,
            space=self.space,
            names=[run.name for run in self.runs],
        )
        check_pooled_scans(self.runs, signals, brain, is_aligned=self.is_aligned)
        return Masked(brain)

    def cost(self, size: Size) -> Cost:
        return Cost(5e-10 * sum(size.signals), max(size.signals), 20 * size.features)


class Rows(Output):
    """A dataset of finished samples."""

    X: AnyArray
    labels: RowLabels
    space: Space | None


class LoadRows(Stage[Rows]):
    rule = "load"

    source: Annotated[SampleSource, BY_KIND]
    target: Target
    partition: Partition
    files: list[Path]
    """Those that `source` leads to."""

    def run(self) -> Rows:
        rows = Rows(*self.source.load_rows(self.target, self.partition))
        if self.source.ordered:
            check_order(rows.X, rows.labels)
        return rows

    def cost(self, size: Size) -> Cost:
        return Cost(2e-8 * size.matrix, 4 * size.matrix, size.matrix)

    @property
    def code(self) -> list[str]:
        return [type(self.source).__module__]
