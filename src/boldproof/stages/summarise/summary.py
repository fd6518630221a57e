"""What `summarise` makes."""

from dataclasses import dataclass

from boldproof.inference.scoring.evaluation import Evaluation
from boldproof.results.details import Predictions
from boldproof.results.tables import Cells
from boldproof.stages.stage import Output
from boldproof.types import AnyArray

Level = tuple[str, float | None]
"""A scenario and one of its levels, whatever the draw."""


@dataclass(frozen=True)
class Score:
    """One metric at one level."""

    overall: Evaluation
    draws: list[float]


class Summary(Output):
    """One model on one subject, or on the group."""

    tables: dict[str, list[Cells]]
    files: dict[str, AnyArray]
    """The bytes of maps, networks and details, by their paths in the results."""
    levels: list[tuple[Level, dict[str, Score]]]
    predictions: Predictions
    """These two are what the group's summary is made from."""
