"""What the speed benchmarks share. Each module in `speed/` has a `rows(quick)` that yields Rows."""

import importlib
import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

from joblib.externals.loky import get_reusable_executor

from benchmarks.markdown import heading

T = TypeVar("T")

HEADING = heading("Work | Peer | boldproof | Peer's | Ratio | Accuracy")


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

    def __str__(self) -> str:
        ours, theirs = (f"{_rounded(value)} {self.unit}" for value in (self.ours, self.theirs))
        cells = (self.work, self.peer, ours, theirs, f"{self.ratio:,.1f}×", self.accuracy)
        return f"| {' | '.join(cells)} |"


def _rounded(value: float) -> str:
    return f"{float(f'{value:.3g}'):,g}"


def rows_in_new_process(name: str, quick: bool) -> list[Row]:
    """A peer may change the process that imports it: adelie binds it to one core."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_rows, name, quick).result()


def _rows(name: str, quick: bool) -> list[Row]:
    rows = list(importlib.import_module(f"benchmarks.speed.{name}").rows(quick))
    get_reusable_executor().shutdown()  # Or the process waits five minutes for joblib's workers.
    return rows


def timed(work: Callable[[], T], repeats: int = 3) -> tuple[float, T]:
    """The shortest wall time of `work`, and its result."""
    best = float("inf")
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        best = min(best, time.perf_counter() - start)
    return best, result
