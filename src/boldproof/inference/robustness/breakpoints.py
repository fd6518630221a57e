"""The severity at which a score or a map gives way."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

import numpy as np

from boldproof.inference.scoring.evaluation import SIGNIFICANCE
from boldproof.inference.scoring.intervals import t_quantile
from boldproof.types import Floats

DICE_THRESHOLD = 0.5
STEPS_BETWEEN_LEVELS = 64


class Status(StrEnum):
    CROSSED = "crossed"
    NEVER = "never crosses"
    ALREADY = "already broken at the mildest level"
    NOTHING = "nothing to lose"
    UNSCORED = "no level could be scored"


@dataclass(frozen=True)
class Breakpoint:
    status: Status
    level: float = np.nan
    ci_low: float = np.nan
    ci_high: float = np.nan
    """A 95% interval over draws. An end beyond the sweep is NaN, as both are with one draw."""


def score_threshold(clean: float, chance: float, p_value: float = np.nan) -> float:
    """Half the margin over chance, or NaN where the test found that margin to be luck."""
    return np.nan if p_value > SIGNIFICANCE else (clean + chance) / 2


def find_breakpoint(
    levels: Sequence[float],
    values: Floats,
    clean: float,
    threshold: float,
    own_level: float | None = None,
    greater_is_better: bool = True,
) -> Breakpoint:
    """Where the mean of `values` (draws × levels, the mildest first) first falls to `threshold`.

    The curve is straight between levels, on a log scale if they were spaced on one. It starts
    from `clean` at `own_level`, the study's own or the neutral one, if that is known. Levels with
    a NaN are skipped.
    """
    sign = 1 if greater_is_better else -1
    margins, clean_margin = sign * (np.atleast_2d(values) - threshold), sign * (clean - threshold)
    if not clean_margin > 0:
        return Breakpoint(Status.NOTHING)
    scored = np.isfinite(margins).all(axis=0)
    swept, margins = np.array(levels, float)[scored], margins[:, scored]
    if not len(swept):
        return Breakpoint(Status.UNSCORED)
    scale = Scale.of(np.array(levels, float))
    if own_level is not None and _is_milder(own_level, swept[0], levels):
        swept, margins = np.r_[own_level, swept], np.insert(margins, 0, clean_margin, axis=1)

    mean = margins.mean(axis=0)
    if mean.min() > 0:
        return Breakpoint(Status.NEVER)
    if mean[0] < 0 or len(swept) == 1:
        return Breakpoint(Status.ALREADY)
    direction = np.sign(swept[-1] - swept[0])
    axis = direction * scale.place(swept)
    places = np.array([max(_first_zero(axis, mean), axis[0]), *_interval(axis, margins)])
    level, *ends = scale.level(direction * np.where(np.isinf(places), np.nan, places)).tolist()
    low, high = ends if direction > 0 else reversed(ends)
    return Breakpoint(Status.CROSSED, level, low, high)


def _is_milder(own_level: float, level: float, levels: Sequence[float]) -> bool:
    step = level - own_level
    return bool(np.isfinite(step) and step and step * (levels[-1] - levels[0]) >= 0)


def _interval(axis: Floats, margins: Floats) -> tuple[float, float]:
    """The span over which a t-test of the draws cannot tell the curve from the threshold."""
    if len(margins) < 2:
        return -np.inf, np.inf
    fine = np.unique(np.linspace(axis[:-1], axis[1:], STEPS_BETWEEN_LEVELS + 1))
    draws = np.array([np.interp(fine, axis, draw) for draw in margins])
    noise = t_quantile(len(draws)) * draws.std(axis=0, ddof=1) / np.sqrt(len(draws))
    doubt = np.hypot(noise, _bend(fine, axis, margins.mean(axis=0)))
    mean = draws.mean(axis=0)
    return _first_zero(fine, mean - doubt), _first_zero(fine, mean + doubt)


def _bend(fine: Floats, axis: Floats, curve: Floats) -> Floats:
    """How far the curve may stray from the straight line between two levels.

    That is the sag of a parabola as bent as the curve is, on average, at those levels.
    """
    if len(axis) < 3:
        return np.zeros_like(fine)
    slopes = np.diff(curve) / np.diff(axis)
    curvature = np.pad(np.abs(np.diff(slopes) / (axis[2:] - axis[:-2])), 1, mode="edge")
    k = np.clip(np.searchsorted(axis, fine), 1, len(axis) - 1)
    return (fine - axis[k - 1]) * (axis[k] - fine) * (curvature[k - 1] + curvature[k]) / 2


def _first_zero(axis: Floats, curve: Floats) -> float:
    """Infinite, on the side where it lies, if it is not within `axis`."""
    if curve[0] <= 0:
        return -np.inf
    if curve.min() > 0:
        return np.inf
    k = np.argmax(curve <= 0)
    return float(axis[k] - (axis[k] - axis[k - 1]) * curve[k] / (curve[k] - curve[k - 1]))


@dataclass(frozen=True)
class Scale:
    """Logarithmic above `knee`, and straight below it so that a neutral level of 0 has a place."""

    knee: float | None

    @classmethod
    def of(cls, levels: Floats) -> Self:
        """The scale on which `levels` are spaced more evenly."""
        positive = levels[levels > 0]
        if len(positive) < 3 or levels.min() < 0:
            return cls(None)
        steps = np.abs([np.diff(np.log(positive)), np.diff(positive)])
        in_ratios, in_differences = steps.std(axis=1) / steps.mean(axis=1)
        return cls(float(positive.min()) if in_ratios < in_differences else None)

    def place(self, levels: Floats) -> Floats:
        if self.knee is None:
            return levels
        ratio = levels / self.knee
        return np.log(np.maximum(ratio, 1)) + np.minimum(ratio - 1, 0)

    def level(self, places: Floats) -> Floats:
        if self.knee is None:
            return places
        return self.knee * (np.exp(np.maximum(places, 0)) + np.minimum(places, 0))
