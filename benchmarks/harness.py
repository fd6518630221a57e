"""What the speed benchmarks share. Each module in `speed/` has a `rows(quick)` that yields Rows."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Row:
    """One comparison, with both sides measured in the same run."""

    work: str
    peer: str
    ours: float
    theirs: float
    accuracy: str
    """How the two answers compare, as measured."""
    unit: str = "s"

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours


def timed(work: Callable[[], T], repeats: int = 3) -> tuple[float, T]:
    """The shortest wall time of `work`, and its result."""
    best = float("inf")
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        best = min(best, time.perf_counter() - start)
    return best, result
