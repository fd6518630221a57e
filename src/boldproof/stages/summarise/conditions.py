"""The conditions of a study, and the axes of severity along which they lie."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from boldproof.names import CLEAN

Level = tuple[str, float | None]
"""A scenario and one of its levels, whatever the draw."""

CLEAN_LEVEL: Level = (CLEAN, None)


class Condition(BaseModel):
    scenario: str
    level: float | None
    draw: int | None
    fits: list[Path]
    maps: Path | None

    def columns(self) -> dict[str, object]:
        return {"scenario": self.scenario, "level": self.level, "draw": self.draw}


class Axis(BaseModel):
    """What a scenario's levels mean."""

    scenario: str
    parameter: str
    label: str
    levels: list[float]
    """The mildest first."""
    measure: str | None
    """The measure of the clean data that is the study's own level."""
    neutral: float | None
    caveat: str


def by_level(conditions: Sequence[Condition]) -> dict[Level, list[Condition]]:
    levels: dict[Level, list[Condition]] = {}
    for condition in conditions:
        levels.setdefault((condition.scenario, condition.level), []).append(condition)
    return levels
