"""The conditions of a study, and the axes of severity along which they lie."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from boldproof.names import CLEAN
from boldproof.stages.outputs.fitted import Fitted
from boldproof.stages.outputs.saved import why_skipped
from boldproof.stages.outputs.segmented import Segmented
from boldproof.stages.outputs.summary import Level

CLEAN_LEVEL: Level = (CLEAN, None)


class Condition(BaseModel):
    scenario: str
    level: float | None
    draw: int | None
    fits: list[Path]
    maps: Path | None

    def columns(self) -> dict[str, object]:
        return {"scenario": self.scenario, "level": self.level, "draw": self.draw}

    def open_fits(self) -> list[Fitted]:
        """None if any was skipped, so that results do not depend on how folds share jobs."""
        return [] if why_skipped(*self.fits) else [Fitted.open(path) for path in self.fits]

    def open_maps(self) -> Segmented | None:
        return Segmented.open(self.maps) if self.maps and not why_skipped(self.maps) else None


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
