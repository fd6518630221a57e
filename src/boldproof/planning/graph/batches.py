"""How large an analysis is, and which of its conditions share their jobs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from boldproof.analyses.analysis import Analysis
from boldproof.analyses.part import Injection
from boldproof.analyses.whole_mask import controls_of, parts_of
from boldproof.conditions import Condition
from boldproof.core.runs import Run
from boldproof.decoding.fold import n_outputs
from boldproof.errors import InputError
from boldproof.names import CONTROL
from boldproof.planning.resolving.resolved import Resolved
from boldproof.stages.fit import COPIES_OF_MATRIX
from boldproof.stages.samplers import Error
from boldproof.stages.stage import FLOAT, Size

MOST_STEPS, MOST_MEMORY = 2_000_000, 1e12
# The bytes of samples that a batch of conditions holds on disk until they are fitted.
SMALLEST_BATCH, LARGEST_BATCH, FEWEST_BATCHES = 300e6, 4e9, 64


@dataclass(frozen=True)
class ConditionBatch:
    """Conditions of one scenario that share their jobs."""

    injections: list[Injection]
    number: int = 1
    may_skip: bool = False
    """Whether a level that the runs cannot take is left out, and does not stop the study."""

    @property
    def scenario(self) -> str:
        return self.injections[0].condition.scenario


def size_of(analysis: Analysis, samples: int = 0, runs: Sequence[Run] = ()) -> Size:
    signals = tuple(FLOAT * math.prod(run.shape) * run.n_volumes for run in runs)
    return Size(samples, analysis.n_features, n_outputs(len(analysis.classes)), signals)


def batch_conditions(analysis: Analysis) -> Iterator[ConditionBatch]:
    """The clean one first. A draw's levels stay together where they can: they share its noise."""
    yield ConditionBatch([Injection()])
    matrices = [size_of(analysis, decoder.n_samples).matrix for decoder in analysis.decoders]
    room = max(SMALLEST_BATCH, sum(matrices) * analysis.n_conditions / FEWEST_BATCHES)
    for scenario in analysis.scenarios:
        levels = list(zip(scenario.axis["levels"], scenario.at_levels, strict=True))
        injections = [
            Injection(
                Condition(at_level.name, level, draw),
                Error(at_level, draw, analysis.study.seed),
                tuple(scenario.code),
            )
            for draw in range(1, scenario.draws + 1)
            for level, at_level in levels
        ]
        draws = max(1, int(min(room, LARGEST_BATCH) // (max(matrices) * len(levels))))
        size = min(draws * len(levels), max(1, int(LARGEST_BATCH // max(matrices))))
        for number, start in enumerate(range(0, len(injections), size), 1):
            yield ConditionBatch(
                injections[start : start + size], number, scenario.is_default_sweep
            )


def refuse_oversize(resolved: Resolved) -> None:
    """Judged beforehand, since building the steps of such a study would itself take long."""
    conditions = sum(analysis.n_conditions for analysis in resolved.analyses)
    if (steps := sum(map(_fewest_steps, resolved.analyses))) > MOST_STEPS:
        raise InputError(
            f"{conditions:,} conditions make {steps:,} steps or more, and the limit is "
            f"{MOST_STEPS:,}. Use fewer levels, draws, models or analyses, or split the study."
        )
    for analysis in resolved.analyses:
        samples, features = max(one.n_samples for one in analysis.decoders), analysis.n_features
        is_whole_brain = not analysis.study.preprocess.mask.region  # else the estimate is too high
        if is_whole_brain and COPIES_OF_MATRIX * FLOAT * samples * features > MOST_MEMORY:
            raise InputError(
                f"One fit of {samples:,} samples × about {features:,} features would need "
                f"over {MOST_MEMORY / 1e12:g} TB of memory. Use one sample per block or trial "
                "(target.samples), a region, or a larger preprocess.voxel_size."
            )


def _fewest_steps(analysis: Analysis) -> int:
    decoders, parts = analysis.decoders, parts_of(analysis)
    subjects = sum(len(one.subjects) for one in decoders) if analysis.runs else len(decoders)
    each_decoder = sum(
        1 + part.has_maps
        for model in analysis.models
        for part in (controls_of(parts) if model.name == CONTROL else parts)
    )
    return analysis.n_conditions * (subjects + each_decoder * len(decoders))
