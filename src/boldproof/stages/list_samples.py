"""`prepare`: note what a decoder's samples stand for, since the samples themselves are not kept."""

from pathlib import Path

import numpy as np

from boldproof import store
from boldproof.core.runs import Run
from boldproof.names import digest
from boldproof.prepare.sampling.origins import (
    Origins,
    join_origins,
    trace_rows,
    trace_run,
    trace_undecoded,
)
from boldproof.stages.samplers import RunSampler, Sampler
from boldproof.stages.samples import Samples, designs_of
from boldproof.stages.split import Splits
from boldproof.stages.stage import Cost, Output, Size, Stage
from boldproof.types import Ints


class SampleList(Output):
    samples: Origins
    unused: Origins
    """The events, or the rows of a table, that gave no sample."""
    held_out: dict[int, dict[int, Ints]]
    """The samples that are tested, by repeat and then by fold."""
    folds: str
    """A digest. Two scores are tested against each other only if they have the same."""
    test_to_train: float
    """The samples that one repeat tests, over those that one fold trains on."""

    def save(self, path: Path) -> None:
        store.save(path, vars(self), compress=True)


class ListSamples(Stage[SampleList]):
    rule = "prepare"

    samplers: list[Sampler]
    clean: list[Samples]
    splits: Splits
    undecoded: list[tuple[Run, str]]
    """The runs that gave no sample, and why."""

    def run(self) -> SampleList:
        designs = designs_of(self.clean)
        parts = list(map(_trace, self.samplers, self.clean))
        if isinstance(first := self.samplers[0], RunSampler):
            parts += (trace_undecoded(run, why, first.target) for run, why in self.undecoded)
        traced = join_origins(parts)
        samples, unused = traced.take(traced.why == ""), traced.take(traced.why != "")
        held_out: dict[int, dict[int, Ints]] = {}
        trained = []
        for plan in self.splits.folds:
            train, held_out.setdefault(plan.repeat, {})[plan.index] = plan.split(designs)
            trained.append(len(train))
        ratio = sum(map(len, held_out[0].values())) / float(np.mean(trained))
        return SampleList(samples, unused, held_out, digest(repr(self.splits.folds)), ratio)

    def cost(self, size: Size) -> Cost:
        return Cost(0.02 + 1e-5 * size.samples, 1e3 * size.samples, 50 * size.samples)

    @property
    def code(self) -> list[str]:
        return self.samplers[0].code


def _trace(sampler: Sampler, clean: Samples) -> Origins:
    if isinstance(sampler, RunSampler):
        runs = zip(sampler.runs, clean.designs, strict=True)
        return join_origins([trace_run(run, design, sampler.target) for run, design in runs])
    return trace_rows(sampler.rows.labels, sampler.order, sampler.subject)
