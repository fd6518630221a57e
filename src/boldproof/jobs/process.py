"""What a process needs of the machine that it runs on."""

import os
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

PARENT_VARIABLE = "BOLDPROOF_PARENT"


def exit_with_parent(parent: int) -> None:
    """End as soon as the process that started this one has, so that a killed run stops whole."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        end_with_children()

    threading.Thread(target=watch, daemon=True).start()


def end_with_children(*_: object) -> NoReturn:
    """An estimator's worker processes would go on by themselves."""
    import psutil

    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.kill()
    os._exit(1)


def find_caches_a_home(results: Path) -> None:
    """Where the home folder is read-only, keep the libraries' caches with the results."""
    home = os.path.expanduser("~")  # noqa: PTH111  A node may not know the user at all.
    if not os.access(home, os.W_OK):
        for variable in ("XDG_CACHE_HOME", "NUMBA_CACHE_DIR", "MPLCONFIGDIR", "KERAS_HOME"):
            os.environ.setdefault(variable, str(results / "work" / "caches" / variable.lower()))


@contextmanager
def caches_beside(results: Path) -> Iterator[None]:
    """`find_caches_a_home`, for a caller whose environment must end as it began."""
    before = set(os.environ)
    find_caches_a_home(results)
    added = set(os.environ) - before
    try:
        yield
    finally:
        for variable in added:
            del os.environ[variable]


@contextmanager
def passing_caches() -> Iterator[None]:
    """For work that may not write to the results. numba and Snakemake fail without a cache."""
    with tempfile.TemporaryDirectory() as folder, caches_beside(Path(folder)):
        yield
