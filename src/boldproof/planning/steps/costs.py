"""What each step should take, from the data's size: for the scheduler, `check` and the time left.

The rates were measured on a simulated 3 mm study on one core. Memory errs towards too much.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from boldproof.decoding.fold import n_outputs
from boldproof.errors import InputError
from boldproof.planning.resolving.resolved import Resolved
from boldproof.planning.steps.step import Step

FLOAT = 4
START_SECONDS, START_BYTES = 0.5, 200e6
TENSORFLOW_SECONDS, TENSORFLOW_BYTES = 4.0, 900e6
N_CONTROLS = 30
COPIES_OF_MATRIX = 4
MOST_JOBS, MOST_MEMORY = 2_000_000, 1e12


def refuse_oversize(resolved: Resolved) -> None:
    """Judged by lower bounds, since building the steps of such a study would itself take long."""
    conditions = 1 + sum(len(sweep.at_levels) * sweep.draws for sweep in resolved.scenarios)
    jobs = conditions * len(resolved.units) * (1 + len(resolved.models))
    if jobs > MOST_JOBS:
        raise InputError(
            f"{conditions:,} conditions make {jobs:,} jobs or more, and the limit is "
            f"{MOST_JOBS:,}. Use fewer levels, draws or models, or split the study."
        )
    samples = max(unit.n_samples for unit in resolved.units)
    is_whole_brain = not resolved.study.preprocess.mask.region  # else the estimate is far too high
    if is_whole_brain and COPIES_OF_MATRIX * FLOAT * samples * resolved.n_features > MOST_MEMORY:
        raise InputError(
            f"One fit of {samples:,} samples × about {resolved.n_features:,} features would need "
            f"over {MOST_MEMORY / 1e12:g} TB of memory. Use one sample per block or trial "
            "(target.samples), a region, or a larger preprocess.voxel_size."
        )


class Cost(NamedTuple):
    seconds: float
    memory: float
    disk: float
    """In bytes, like `memory`."""


class Costs(dict[Step, Cost]):
    """The cost of every step. Each method gives a rule's, without the start of its process."""

    def __init__(self, resolved: Resolved, steps: Sequence[Step]) -> None:
        self._resolved, self._features = resolved, resolved.n_features
        self._outputs = n_outputs(len(resolved.classes))
        self._models = {model.name: model for model in resolved.models}
        self._voxels = {run.image: math.prod(run.shape) * run.n_volumes for run in resolved.runs}
        self._samples = Counter({unit.name: unit.n_samples for unit in resolved.units})
        for step in steps:
            seconds, memory, disk = getattr(self, f"_{step.rule}")(step, **step.arguments)
            self[step] = Cost(START_SECONDS + seconds, START_BYTES + memory, disk)

    def uses_tensorflow(self, step: Step) -> bool:
        return (
            step.rule == "fit" and self._models[step.arguments["fitting"]["name"]].needs_tensorflow
        )

    def peak_disk(self, pending: Sequence[Step], at_once: int) -> float:
        """With `at_once` jobs, that many conditions' matrices exist, besides the clean ones."""
        kept = sum(self[step].disk for step in pending if step.rule != "inject")
        matrices = sum(self[step].disk for step in pending if step.rule == "inject")
        fits = (step.arguments["train"] for step in pending if step.rule == "fit")
        condition = max((sum(self[part].disk for part in parts) for parts in fits), default=0)
        return kept + min(matrices, (at_once + 1) * condition)

    def _load(self, step: Step, source: Any, **_: Any) -> Cost:
        if self._voxels:
            return Cost(1e-8 * self._voxels[source], 0, FLOAT * self._voxels[source])
        size = FLOAT * self._samples.total() * self._features
        return Cost(2e-8 * size, 4 * size, size)

    def _mask(self, step: Step, signals: list[Step], **_: Any) -> Cost:
        sizes = [self[signal].disk for signal in signals]
        return Cost(5e-10 * sum(sizes), max(sizes), 20 * self._features)

    def _inject(self, step: Step, source: dict[str, Any], **_: Any) -> Cost:
        if "rows" in source:
            rows = self[source["rows"]].disk
            samples = self._samples[source["subject"]] or self._samples.total()
            return Cost(2e-8 * rows, 4 * rows, FLOAT * samples * self._features)
        signals = [self[signal].disk for signal in source["signals"]]
        matrix = FLOAT * self._features * sum(run["n_samples"] for run in source["runs"])
        return Cost(3e-9 * sum(signals), 3 * max(signals) + 2 * matrix, matrix)

    def _survey(self, step: Step, source: dict[str, Any], **_: Any) -> Cost:
        seconds, memory, matrix = self._inject(step, source)
        return Cost(1.5 * seconds, memory, 0.02 * matrix)

    def _split(self, step: Step, **_: Any) -> Cost:
        return Cost(0, 0, 20 * self._features)

    def _fit(
        self, step: Step, fitting: dict[str, Any], folds: list[int], train: list[Step], **_: Any
    ) -> Cost:
        model = self._models[fitting["name"]]
        samples = sum(self[part].disk for part in train) / (FLOAT * self._features)
        features = self._features if fitting["features"] == "X" else N_CONTROLS
        matrix = FLOAT * samples * features
        columns = self._outputs * (1 + fitting["permutations"])
        maps = FLOAT * features * self._outputs * (1 + fitting["null_maps"])
        if model.is_cheap:
            side = min(samples, features)
            seconds = 4e-12 * matrix * (side + 10 * columns) + 2e-10 * side**3
            memory = (
                COPIES_OF_MATRIX * matrix
                + 6 * FLOAT * side**2
                + FLOAT * columns * (features + samples)
            )
        else:
            seconds, memory = (0.1 + 1e-7 * matrix) * (1 + fitting["permutations"]), 6 * matrix
        start, base = (TENSORFLOW_SECONDS, TENSORFLOW_BYTES) if model.needs_tensorflow else (0.5, 0)
        each_fold = 20e3 + FLOAT * (3 * features * self._outputs + 0.6 * samples * columns)
        disk = maps + len(folds) * each_fold + 4 * FLOAT * features
        return Cost(start + len(folds) * seconds, base + memory + 3 * maps, disk)

    def _segment(self, step: Step, fits: Sequence[Step] = (), flips: int = 0, **_: Any) -> Cost:
        nulls = fits[0].arguments["fitting"]["null_maps"] if fits else flips
        one = FLOAT * self._features * self._outputs
        return Cost(
            0.5 + 1.2e-7 * one * nulls, one * (12 * nulls + 10 * len(step.inputs)), 10 * one
        )

    def _summarise(self, step: Step, conditions: list[Any], **_: Any) -> Cost:
        maps = 4 * FLOAT * self._features * self._outputs * len(conditions)
        return Cost(0.1 * len(conditions) + 3e-8 * maps, 10 * maps, maps / 2)

    def _publish(self, step: Step, summaries: list[Step], **_: Any) -> Cost:
        size = sum(self[summary].disk for summary in summaries)
        return Cost(0.05 * len(summaries) + 1e-8 * size, 3e6 * len(summaries), size)

    def _report(self, step: Step, published: Step, **_: Any) -> Cost:
        n_summaries = len(published.arguments["summaries"])
        return Cost(7 + 0.5 * n_summaries, 600e6 + 10e6 * n_summaries, 20e6)
