"""The two sources of samples, fMRI runs and finished rows, behind one interface."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from boldproof.config.preprocess import Preprocess
from boldproof.config.scenarios import Scenario
from boldproof.config.target import Target
from boldproof.datasets import samples as cleaned
from boldproof.datasets.corruption.scenarios import corrupt_arrays, corrupt_run
from boldproof.datasets.geometry import Geometry
from boldproof.datasets.masking.brain import Brain
from boldproof.datasets.masking.grids import coarsened
from boldproof.datasets.rows.labels import rows_to_samples
from boldproof.datasets.runs import Run
from boldproof.datasets.sampling.pipeline import make_samples
from boldproof.datasets.sampling.scans import open_scan
from boldproof.injection.draws import draw_seed
from boldproof.injection.fmri.quality import measure
from boldproof.injection.fmri.scan import Scan
from boldproof.injection.parameters import LevelExceeded
from boldproof.stages.load import Masked, Rows, Signal
from boldproof.stages.samples import Samples
from boldproof.stages.stage import Cost, Size
from boldproof.types import Floats


@dataclass(frozen=True)
class Error:
    """One draw of a scenario at one level."""

    scenario: Scenario
    draw: int
    seed: int


@dataclass(frozen=True)
class RunSource:
    """One subject's fMRI runs."""

    runs: list[Run]
    signals: list[Signal]
    mask: Masked
    preprocess: Preprocess
    target: Target

    @property
    def brain(self) -> Brain:
        return self.mask.brain

    @property
    def geometry(self) -> Geometry:
        return self.brain.geometry

    @property
    def code(self) -> list[str]:
        return [self.target.function] if self.target.function else []

    def cost(self, size: Size) -> Cost:
        """Of one `draw`."""
        return Cost(3e-9 * sum(size.signals), 3 * max(size.signals) + 2 * size.matrix, size.matrix)

    def scans(self) -> Iterator[tuple[Run, Scan]]:
        is_voxelwise = not self.preprocess.smoothing and not self.preprocess.voxel_size
        used = self.brain.voxels if is_voxelwise else None
        for run, signal in zip(self.runs, self.signals, strict=True):
            scan = open_scan(run, signal.path, self.brain, self.target)
            yield run, replace(scan, used=used, dummy_volumes=self.preprocess.dummy_volumes)

    def draw(self, error: Error | None) -> Samples:
        parts, measures, preview = [], [], None
        for run, clean in self.scans():
            scan = self._corrupt(run, clean, error) if error else clean
            if scan is not None:
                samples = make_samples(scan, run, self.brain, self.preprocess, self.target)
                parts.append(_with_true_values(samples, clean))
                measures.append(measure(scan))
                preview = self._preview(scan) if preview is None else preview
            del scan  # or two corrupted runs would be in memory at once
        if error and not parts:
            raise LevelExceeded(
                f"Scenario '{error.scenario.name}' leaves subject {self.runs[0].subject} no run. "
                "Choose a lower level."
            )
        return _output(cleaned.join(parts), self.geometry, measures, preview)

    def _corrupt(self, run: Run, scan: Scan, error: Error) -> Scan | None:
        names = [other.name for other in self.runs]
        return corrupt_run(scan, error.scenario, error.seed, error.draw, run.name, names)

    def _preview(self, scan: Scan) -> Floats:
        volume = np.nan_to_num(scan.signal[len(scan.signal) // 2])
        return coarsened(volume[None], scan.affine, self.geometry.affine)[0].astype(np.float32)


def _with_true_values(samples: cleaned.Samples, clean: Scan) -> cleaned.Samples:
    (design,) = samples.runs
    true_values = clean.events.value[~np.isnan(clean.events.value)]
    return replace(samples, runs=(replace(design, true_values=true_values),))


@dataclass(frozen=True)
class RowSource:
    """Finished samples: those of one subject, or all of them."""

    rows: Rows
    subject: str | None
    ordered: bool

    @property
    def geometry(self) -> Geometry | None:
        return self.rows.geometry

    @property
    def code(self) -> list[str]:
        return []

    def cost(self, size: Size) -> Cost:
        return Cost(2e-8 * size.matrix, 4 * size.matrix, size.matrix)

    def draw(self, error: Error | None) -> Samples:
        X, labels = self.rows.X, self.rows.labels
        values = labels.values
        if error:
            seed = draw_seed(error.seed, error.scenario.name, error.draw)
            X, values = corrupt_arrays(
                X, values.astype(int) if labels.classes else values, error.scenario, seed
            )
        order = labels.order(self.ordered)
        if self.subject is not None:
            order = order[labels.subjects[order] == self.subject]
        samples = rows_to_samples(np.asarray(X), values, labels, order)
        preview = self.geometry.unmask(samples.X[0]) if self.geometry else None
        return _output(samples, self.geometry, [], preview)


def _output(
    samples: cleaned.Samples,
    geometry: Geometry | None,
    measures: list[dict[str, float]],
    preview: Floats | None,
) -> Samples:
    return Samples(samples.X, samples.controls, list(samples.runs), geometry, measures, preview)


Source = RunSource | RowSource
