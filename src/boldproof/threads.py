"""How the cores are used in a user's own process.

NumPy's and SciPy's wheels each bring a BLAS with threads of its own, which spin while they wait.
Code that calls both in turn is then several times slower on all cores than on one.
"""

import re
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Beyond this, threads mostly wait for the interpreter, and each still takes its memory.
MOST_THREADS = 8
_IN_SCIPYS_WHEEL = re.compile(r"scipy(\.libs|/\.dylibs)")

_lock = threading.Lock()
# Each library's file, once for every open block that limits it, and its threads before the first.
_held: list[str] = []
_own_counts: dict[str, int] = {}


@cache
def _blas() -> ThreadpoolController:
    import_module("scipy.linalg")  # Only a library that is loaded can be limited.
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def _one_thread_in(libraries: Collection[Any]) -> Iterator[None]:
    """A limit holds for the whole process, so of a user's threads the last to leave lifts it."""
    with _lock:
        for library in libraries:
            _own_counts.setdefault(library.filepath, library.get_num_threads())
            _held.append(library.filepath)
    try:
        for library in libraries:
            library.set_num_threads(1)
        yield
    finally:
        with _lock:
            for library in libraries:
                _held.remove(library.filepath)
                if library.filepath not in _held:
                    library.set_num_threads(_own_counts.pop(library.filepath))


def one_blas_thread() -> AbstractContextManager[None]:
    """As in the workflow's jobs, so sums round as they do there."""
    return _one_thread_in(_blas().lib_controllers)


def numpy_threads_only() -> AbstractContextManager[None]:
    """NumPy has the large products. Where SciPy shares its BLAS, this changes nothing."""
    libraries = _blas().lib_controllers
    return _one_thread_in([one for one in libraries if _IN_SCIPYS_WHEEL.search(one.filepath)])


def map_on_threads(work: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    """On as many threads as numba may use: the machine's cores, or a job's `threads`."""
    from numba import config

    count = min(config.NUMBA_NUM_THREADS, MOST_THREADS)  # type: ignore[attr-defined]
    with one_blas_thread(), ThreadPoolExecutor(count) as pool:
        try:
            return list(pool.map(work, items))
        finally:  # After Ctrl-C, `map` cancels the rest only if it has handed out all the items.
            pool.shutdown(cancel_futures=True)
