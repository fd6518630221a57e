"""The conditions of a study, and the axes of severity along which they lie."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from boldproof.conditions import Condition
from boldproof.names import CLEAN
from boldproof.stages.fit import Fitted
from boldproof.stages.segment import Segmented
from boldproof.stages.stage import why_skipped
from boldproof.stages.summarise.summary import Level

CLEAN_LEVEL: Level = (CLEAN, None)


@dataclass(frozen=True)
class Outcome:
    """One model's results in one condition."""

    condition: Condition
    fits: list[Fitted]
    maps: Segmented | None

    def open_fits(self) -> list[Fitted]:
        """None if any was skipped, so that results do not depend on how folds share jobs."""
        return [] if why_skipped(self.fits) else [Fitted.at(fit.path) for fit in self.fits]

    def open_maps(self) -> Segmented | None:
        return Segmented.at(self.maps.path) if self.maps and not self.maps.skipped else None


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


def by_level(outcomes: Sequence[Outcome]) -> dict[Level, list[Outcome]]:
    levels: dict[Level, list[Outcome]] = {}
    for outcome in outcomes:
        levels.setdefault((outcome.condition.scenario, outcome.condition.level), []).append(outcome)
    return levels
