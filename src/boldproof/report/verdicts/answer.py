"""One of the three answers."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Answer:
    question: str
    verdict: str
    """A few words."""
    text: str
    cautions: Sequence[str] = ()
    """Whatever undermines it."""

    def __str__(self) -> str:
        cautions = (f"Caution: {caution}" for caution in self.cautions)
        return "\n".join([f"{self.question} {self.verdict} {self.text}", *cautions])
