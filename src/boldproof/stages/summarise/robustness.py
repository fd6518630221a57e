"""How the score and the map fare as each error grows."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from boldproof.inference.robustness.breakpoints import (
    DICE_THRESHOLD,
    find_breakpoint,
    score_threshold,
)
from boldproof.inference.scoring.intervals import mean_interval
from boldproof.results.details import Slice
from boldproof.results.tables import Cells
from boldproof.stages.segment import Segmented
from boldproof.stages.summarise.conditions import CLEAN_LEVEL, Axis, Outcome
from boldproof.stages.summarise.map_files import MapFiles
from boldproof.stages.summarise.maps import agreements
from boldproof.stages.summarise.scoring import Scores
from boldproof.stages.summarise.summary import Level
from boldproof.types import AnyArray, Ints


@dataclass
class Stability:
    """What the conditions' maps have in common with the clean ones."""

    levels: dict[Level, dict[str, list[float]]] = field(default_factory=dict)
    """Each metric's value in each draw."""
    draws: list[Cells] = field(default_factory=list)
    slices: list[Slice] = field(default_factory=list)
    """For the first draw of each level, the slice of the clean regions' or pattern's peak."""
    unconverged: int = 0

    def summary(self) -> Iterator[Cells]:
        for (scenario, level), metrics in self.levels.items():
            for metric, values in metrics.items():
                lowest = -1 if metric == "map_r" else 0
                low, high = np.clip(mean_interval(np.array(values)), lowest, 1)
                found = {"mean": np.mean(values), "ci_low": low, "ci_high": high}
                yield {"scenario": scenario, "level": level, "metric": metric, **found}


def follow_maps(
    conditions: Sequence[Outcome], clean: Segmented, truth: Ints | None, files: MapFiles
) -> Stability:
    """Compare each condition's maps with the clean ones, and add them to `files`."""
    stability = Stability()
    kept: dict[str, list[AnyArray]] = {}
    for outcome in conditions:
        if (maps := outcome.open_maps()) is None:
            continue
        files.add_condition(outcome, maps)
        level = stability.levels.setdefault(
            (outcome.condition.scenario, outcome.condition.level), {}
        )
        for metric, value in agreements(maps, clean, truth).items():
            level.setdefault(metric, []).append(value)
            stability.draws.append({**outcome.condition.entities, "metric": metric, "value": value})
        stability.unconverged += sum(not regions.converged for regions in maps.regions or [])
        if outcome.condition.draw in (None, 1) and maps.geometry:
            stability.slices.append(_slice(outcome, maps, clean))
        if outcome.condition.draw and maps.labels is not None and clean.labels is not None:
            survives = (maps.labels == clean.labels) & (clean.labels > 0)
            kept.setdefault(outcome.condition.scenario, []).append(survives)
    for scenario, survivals in kept.items():
        files.add("survival", np.mean(survivals, axis=0), clean.geometry, scenario=scenario)
    return stability


def _slice(outcome: Outcome, maps: Segmented, clean: Segmented) -> Slice:
    assert maps.geometry
    pattern = clean.maps["pattern"]
    if clean.labels is not None and clean.labels.any():
        pattern = pattern * (clean.labels > 0)
    output, feature = np.unravel_index(np.abs(pattern).argmax(), pattern.shape)
    peak = np.argwhere(maps.geometry.mask)[feature]
    # The voxel axis that runs most nearly from the feet to the head, unless the grid is one slice.
    flat = np.flatnonzero(np.array(maps.geometry.mask.shape) == 1)
    axis = int(flat[-1] if len(flat) else np.abs(maps.geometry.affine[2, :3]).argmax())
    volumes = {
        "pattern": maps.geometry.unmask(maps.maps["pattern"][output]),
        "labels": None if maps.labels is None else maps.geometry.unmask(maps.labels[output]),
        "image": outcome.open_fits()[0].preview if outcome.fits else None,
    }
    cut: dict[str, Any] = {
        k: None if v is None else v.take(peak[axis], axis) for k, v in volumes.items()
    }
    place: dict[str, Any] = {
        **outcome.condition.entities,
        "output": output,
        "axis": axis,
        "index": peak[axis],
    }
    return Slice(**place, **cut)


def breakpoints(axis: Axis, metric: str, scores: Scores, stability: Stability) -> Iterator[Cells]:
    """Where half the margin over chance is lost, and where the Dice with the clean map is 0.5."""
    own_level = scores.conditions[0][axis.measure] if axis.measure else axis.neutral
    start = own_level if axis.neutral is None else axis.neutral
    score = scores.levels[CLEAN_LEVEL][metric].overall
    by_level = {level: {metric: found[metric].draws} for level, found in scores.levels.items()}
    threshold = score_threshold(score.mean, score.chance, score.p_value)
    curves = [(metric, by_level, score.mean, threshold, score.greater_is_better)]
    if clean_dice := stability.levels.get(CLEAN_LEVEL, {}).get("dice_clean"):
        curves.append(("dice_clean", stability.levels, clean_dice[0], DICE_THRESHOLD, True))

    for name, levels, clean, threshold, rises in curves:
        columns = [levels.get((axis.scenario, level), {}).get(name, []) for level in axis.levels]
        draws = max(1, *map(len, columns))
        values = np.array([c if len(c) == draws else [np.nan] * draws for c in columns]).T
        yield {
            "scenario": axis.scenario,
            "parameter": axis.parameter,
            "metric": name,
            "threshold": threshold,
            **asdict(find_breakpoint(axis.levels, values, clean, threshold, start, rises)),
            "own_level": own_level,
        }
