"""The level of each error at which a score, or a map, gives way."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict

import numpy as np

from boldproof.inference.robustness.breakpoints import (
    DICE_THRESHOLD,
    find_breakpoint,
    score_threshold,
)
from boldproof.results.tables import BreakpointRow
from boldproof.stages.summarise.scoring import Scores
from boldproof.stages.summarise.summary import CLEAN_LEVEL, Axis, Level

Curves = Mapping[Level, Mapping[str, list[float]]]
"""Each metric's value in each draw."""


def breakpoint_rows(
    metric: str, axes: Sequence[Axis], scores: Scores, agreement: Curves
) -> Iterator[BreakpointRow]:
    """Where half the margin over chance is lost, and where the map's Dice falls too low."""
    if CLEAN_LEVEL not in scores.levels:
        return
    score = scores.levels[CLEAN_LEVEL][metric].overall
    draws: Curves = {level: {metric: found[metric].draws} for level, found in scores.levels.items()}
    halfway = score_threshold(score.mean, score.chance, score.p_value)
    curves = [(metric, draws, score.mean, halfway, score.greater_is_better)]
    if clean_dice := agreement.get(CLEAN_LEVEL, {}).get("dice_clean"):
        curves.append(("dice_clean", agreement, clean_dice[0], DICE_THRESHOLD, True))

    for axis in axes:
        own = getattr(scores.conditions[0], axis.measure) if axis.measure else axis.neutral
        start = own if axis.neutral is None else axis.neutral
        for name, curve, clean, threshold, rises in curves:
            found = [curve.get((axis.scenario, at), {}).get(name, []) for at in axis.levels]
            n = max(1, *map(len, found))
            values = np.array([level if len(level) == n else [np.nan] * n for level in found])
            point = find_breakpoint(axis.levels, values.T, clean, threshold, start, rises)
            yield BreakpointRow(
                scenario=axis.scenario,
                parameter=axis.parameter,
                metric=name,
                threshold=threshold,
                own_level=np.nan if own is None else own,
                **asdict(point),
            )
