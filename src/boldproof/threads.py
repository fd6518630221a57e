"""How the cores are used in a user's own process.

NumPy's and SciPy's wheels each bring a BLAS with threads of its own, which spin while they wait.
Code that calls both in turn is then several times slower on all cores than on one.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from importlib import import_module
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Beyond this, threads mostly wait for the interpreter, and each still takes its memory.
MOST_THREADS = 8


@cache
def _blas() -> ThreadpoolController:
    import_module("scipy.linalg")  # Only a library that is loaded can be limited.
    return ThreadpoolController().select(user_api="blas")


def one_blas_thread() -> AbstractContextManager[object]:
    """As in the workflow's jobs, so sums round as they do there."""
    return _blas().limit(limits=1)


def numpy_threads_only() -> AbstractContextManager[object]:
    """NumPy has the large products. Where SciPy shares its BLAS, this changes nothing."""
    scipys = [one["filepath"] for one in _blas().info() if "scipy.libs" in one["filepath"]]
    return _blas().select(filepath=scipys).limit(limits=1)


def map_on_threads(work: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    """On as many threads as numba may use: the machine's cores, or a job's `threads`."""
    from numba import config

    count = min(config.NUMBA_NUM_THREADS, MOST_THREADS)  # type: ignore[attr-defined]
    with one_blas_thread(), ThreadPoolExecutor(count) as pool:
        return list(pool.map(work, items))
