"""Worker processes, which start only when there is enough work to repay them."""

import itertools
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal, TypeVar

import joblib
from threadpoolctl import threadpool_limits

from boldproof.threads import one_blas_thread

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Work = Callable[[Sequence[Item]], Iterator[Outcome]]

# Each worker has to import scikit-learn and pandas, and be sent the data.
START_UP_SECONDS = 3.0
# The first items also pay for imports and for what they share, so they foretell little.
SHORTEST_SAMPLE_SECONDS = 0.5


class Workers:
    """Any number of processes, as in joblib; "auto" is this one, and all cores once that pays."""

    def __init__(self, n_jobs: int | Literal["auto"]) -> None:
        self._n_jobs = -1 if n_jobs == "auto" else n_jobs
        self.count = joblib.effective_n_jobs(self._n_jobs)
        self._is_alone = n_jobs == "auto" and self.count > 1
        self._seconds_alone = 0.0

    def map(
        self, work: Work[Item, Outcome], batches: Sequence[Sequence[Item]]
    ) -> Iterator[Outcome]:
        """`work` yields an outcome for each of some items. A worker gets a batch at a time."""
        done = 0
        if self._is_alone:
            for outcome in self._work_alone(work, list(itertools.chain(*batches))):
                done += 1
                yield outcome
        tasks = [joblib.delayed(_finish)(work, batch) for batch in _skip(batches, done)]
        if tasks:
            # Copy on write, since a fitted estimator may need its arrays to be writeable.
            parallel = joblib.Parallel(self._n_jobs, return_as="generator", mmap_mode="c")
            yield from itertools.chain.from_iterable(parallel(tasks))

    def _work_alone(self, work: Work[Item, Outcome], items: Sequence[Item]) -> Iterator[Outcome]:
        start, earlier = _cpu_seconds(), self._seconds_alone
        with _one_thread():
            for done, outcome in enumerate(work(items), 1):
                yield outcome
                spent = _cpu_seconds() - start
                self._seconds_alone = earlier + spent
                saving = (earlier + spent * len(items) / done) * (1 - 1 / self.count)
                if self._seconds_alone > SHORTEST_SAMPLE_SECONDS and saving > START_UP_SECONDS:
                    self._is_alone = False
                    return


@contextmanager
def _one_thread() -> Iterator[None]:
    """So that sums round alike wherever an item is done. joblib may give a worker several."""
    with one_blas_thread(), threadpool_limits(1, "openmp"):
        yield


def _cpu_seconds() -> float:
    """Of this process and the programs that it ran. On a busy machine, the clock would call for
    workers just when no core is free for them."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def _finish(work: Work[Item, Outcome], batch: Sequence[Item]) -> list[Outcome]:
    with _one_thread():
        return list(work(batch))


def _skip(batches: Sequence[Sequence[Item]], count: int) -> Iterator[Sequence[Item]]:
    """The batches without their first `count` items."""
    for batch in batches:
        if count < len(batch):
            yield batch[count:]
        count = max(count - len(batch), 0)
