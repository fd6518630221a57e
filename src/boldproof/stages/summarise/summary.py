"""What `summarise` makes."""

from dataclasses import dataclass
from typing import Any

from boldproof.inference.scoring.evaluation import Evaluation
from boldproof.results.tables import Row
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

    subject: str
    model: str
    tables: dict[str, list[Row]]
    details: dict[str, Any]
    """As they are published."""
    files: dict[str, AnyArray]
    """The bytes of maps and networks, by their paths in the results."""
    levels: list[tuple[Level, dict[str, Score]]]
    predictions: dict[str, AnyArray]
    """These two are what the group's summary is made from."""
