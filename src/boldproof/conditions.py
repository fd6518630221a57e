"""A condition, and the random numbers of its draw, which every way of injecting errors shares."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from boldproof.names import CLEAN
from boldproof.seeds import derive_seed


@dataclass(frozen=True)
class Condition:
    """One draw of a scenario at one level. `Condition()` is the clean data."""

    scenario: str = CLEAN
    level: float | None = None
    draw: int | None = None

    @property
    def is_clean(self) -> bool:
        return self.draw is None

    @property
    def entities(self) -> dict[str, Any]:
        """The condition as columns of a table, or as parts of a file's name."""
        return asdict(self)

    def seed(self, study_seed: int, *part: str) -> int:
        """The draw's seed, the same at every level. `part` names a run; arrays have none."""
        return derive_seed(study_seed, "inject", self.scenario, str(self.draw), *part)

    def run_ranks(self, study_seed: int, runs: Sequence[str]) -> dict[str, float]:
        """Each run's place, from 0 to below 1, in the draw's random order of a subject's runs."""
        order = sorted(runs, key=lambda run: self.seed(study_seed, run, "rank"))
        return {run: place / len(order) for place, run in enumerate(order)}
