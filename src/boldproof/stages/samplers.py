"""What draws a subject's samples in any condition, from fMRI runs or from finished rows."""

from dataclasses import dataclass

import numpy as np

from boldproof.conditions import Condition
from boldproof.config.preprocess import Preprocess
from boldproof.config.scenarios import Scenario
from boldproof.config.target import Target
from boldproof.core.runs import Run
from boldproof.core.scan import Scan
from boldproof.core.space import Space
from boldproof.injection.parameters import LevelExceeded
from boldproof.prepare.behaviour.fitted import SubjectFit
from boldproof.prepare.corruption import corrupt_arrays, corrupt_run, needs_grid
from boldproof.prepare.masking.brain import Brain
from boldproof.prepare.masking.grids import smooth_within
from boldproof.prepare.rows import as_features, gather_runs
from boldproof.prepare.sampling.subject import SHARED_BYTES, Sampled, SubjectRuns
from boldproof.stages.load import Masked, Rows, Signal
from boldproof.stages.samples import Samples
from boldproof.stages.stage import Cost, Size, memo
from boldproof.types import Ints


@dataclass(frozen=True)
class Error:
    """One draw of a scenario at one level."""

    scenario: Scenario
    draw: int
    seed: int


@dataclass(frozen=True)
class RunSampler:
    """One subject's fMRI runs."""

    runs: list[Run]
    signals: list[Signal]
    mask: Masked
    preprocess: Preprocess
    target: Target
    fit: SubjectFit | None = None
    """What gave the runs their targets, if a model of choices did."""

    @property
    def brain(self) -> Brain:
        return self.mask.brain

    @property
    def space(self) -> Space:
        return self.brain.space

    @property
    def code(self) -> list[str]:
        return self.target.code

    @property
    def opened(self) -> SubjectRuns:
        signals = [signal.path for signal in self.signals]
        return SubjectRuns(self.runs, signals, self.brain, self.preprocess, self.target, memo.get())

    def cost(self, size: Size) -> Cost:
        """Of one `draw`."""
        shared = min(SHARED_BYTES, sum(size.signals))
        memory = 3 * max(size.signals) + 1.25 * size.matrix + shared
        return Cost(1.5e-9 * sum(size.signals), memory, size.matrix)

    def draw(self, error: Error | None) -> Samples:
        samples, measures, preview = self._corrupted(error) if error else self.opened.sample()
        designs = list(samples.runs)
        return Samples(samples.X, samples.controls, designs, self.space, measures, preview)

    def _corrupted(self, error: Error) -> Sampled:
        names = [run.name for run in self.runs]

        def corrupt(run: Run, scan: Scan) -> Scan | None:
            return corrupt_run(
                scan, error.scenario, error.seed, error.draw, run.name, names, self.fit
            )

        sampled = self.opened.sample(corrupt, needs_grid(error.scenario))
        if not sampled.measures:
            raise LevelExceeded(
                f"Scenario '{error.scenario.name}' leaves subject {self.runs[0].subject} no run. "
                "Choose a lower level."
            )
        return sampled


@dataclass(frozen=True)
class RowSampler:
    """Finished samples: those of one subject, or all of them."""

    rows: Rows
    subject: str | None
    ordered: bool
    smoothing: float | None = None

    @property
    def space(self) -> Space | None:
        return self.rows.space

    @property
    def code(self) -> list[str]:
        return []

    @property
    def order(self) -> Ints:
        """Its own rows among the labelled ones."""
        labels = self.rows.labels
        order = labels.order(self.ordered)
        return order if self.subject is None else order[labels.subjects[order] == self.subject]

    def cost(self, size: Size) -> Cost:
        return Cost(2e-8 * size.matrix, 4 * size.matrix, size.matrix)

    def draw(self, error: Error | None) -> Samples:
        X, labels = self.rows.X, self.rows.labels
        values = labels.values
        if error:
            seed = Condition(error.scenario.name, draw=error.draw).seed(error.seed)
            X, values = corrupt_arrays(
                X, values.astype(int) if labels.classes else values, error.scenario, seed
            )
        rows, designs = gather_runs(values, labels, self.order)
        features = as_features(np.asarray(X)[rows])
        preview = self.space.unmask(features[0]) if self.space else None
        if self.smoothing and self.space:
            features = smooth_within(self.space, features, self.smoothing)
        no_controls = np.empty((len(rows), 0), np.float32)
        return Samples(features, no_controls, designs, self.space, [], preview)


Sampler = RunSampler | RowSampler
