"""What `summarise` reads, and what it makes."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import nan
from typing import Any, TypeVar

from boldproof.conditions import Condition
from boldproof.inference.scoring.evaluation import Evaluation
from boldproof.names import CLEAN, Selection
from boldproof.results.details import Predictions
from boldproof.results.tables import ConditionRow
from boldproof.stages.fit import Fitted
from boldproof.stages.segment import Segmented
from boldproof.stages.stage import Contribution, why_skipped
from boldproof.types import Floats

Level = tuple[str, float | None]
"""A scenario and one of its levels, whatever the draw."""
CLEAN_LEVEL: Level = (CLEAN, None)


def level_columns(level: Level) -> dict[str, Any]:
    return {"scenario": level[0], "level": nan if level[1] is None else level[1]}


class InCondition:
    """One model's results in one condition, of any kind of analysis."""

    condition: Condition

    @property
    def level(self) -> Level:
        return self.condition.scenario, self.condition.level

    @property
    def columns(self) -> dict[str, Any]:
        return {**level_columns(self.level), "draw": self.condition.draw}


Draw = TypeVar("Draw", bound=InCondition)


def by_level(outcomes: Iterable[Draw]) -> dict[Level, list[Draw]]:
    levels: dict[Level, list[Draw]] = {}
    for outcome in outcomes:
        levels.setdefault(outcome.level, []).append(outcome)
    return levels


class Mapped(InCondition, ABC):
    """Those that may have maps."""

    @abstractmethod
    def open_maps(self) -> Segmented | None: ...

    @abstractmethod
    def open_preview(self) -> Floats | None:
        """One volume or picture as the error left it."""


@dataclass(frozen=True)
class Outcome(Mapped):
    """Those of the whole mask, an ROI or a lag."""

    condition: Condition
    fits: list[Fitted]
    maps: Segmented | None

    @cached_property
    def skipped(self) -> str | None:
        return why_skipped(self.fits)

    def open_fits(self) -> list[Fitted]:
        """None if any was skipped, so that results do not depend on how folds share jobs."""
        return [] if self.skipped else [fit.reopened() for fit in self.fits]

    def open_maps(self) -> Segmented | None:
        return self.maps.reopened() if self.maps and not self.maps.skipped else None

    def open_preview(self) -> Floats | None:
        return self.open_fits()[0].preview if self.fits else None


@dataclass(frozen=True)
class Axis:
    """What a scenario's levels mean. `results.provenance.Scenario` explains the fields."""

    scenario: str
    parameter: str
    label: str
    levels: list[float]
    measure: str | None
    neutral: float | None
    caveat: str


@dataclass(frozen=True)
class LevelScore:
    """One metric at one level."""

    overall: Evaluation
    draws: list[float]


@dataclass(frozen=True)
class Scored:
    """What the group's summary and the corrected p-values are made from."""

    selection: Selection
    levels: list[tuple[Level, dict[str, LevelScore]]]
    """None at all, if the subject lacks the ROI."""
    conditions: list[ConditionRow]
    predictions: Predictions | None


class Summary(Contribution):
    """One model on one subject, or on the group."""

    scored: list[Scored]
    """One, or one for each parcel."""
