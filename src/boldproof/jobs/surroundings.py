"""What a process needs of the machine that it runs on."""

import os
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PARENT_VARIABLE = "BOLDPROOF_PARENT"


def exit_with_parent() -> None:
    """End as soon as the process that started this one has, so that a killed run stops whole."""
    parent = int(os.environ.pop(PARENT_VARIABLE, os.getppid()))

    def check() -> None:
        if os.getppid() != parent:
            os._exit(1)

    def watch() -> None:
        while True:
            time.sleep(0.1)
            check()

    check()
    threading.Thread(target=watch, daemon=True).start()


def find_caches_a_home(results: Path) -> None:
    """Where the home folder is read-only, keep the libraries' caches with the results."""
    home = os.path.expanduser("~")  # noqa: PTH111  A node may not know the user at all.
    if not os.access(home, os.W_OK):
        for variable in ("XDG_CACHE_HOME", "NUMBA_CACHE_DIR", "MPLCONFIGDIR", "KERAS_HOME"):
            os.environ.setdefault(variable, str(results / "work" / "caches" / variable.lower()))


@contextmanager
def passing_caches() -> Iterator[None]:
    """For work that may not write to the results. numba and Snakemake fail without a cache."""
    before = set(os.environ)
    with tempfile.TemporaryDirectory() as folder:
        find_caches_a_home(Path(folder))
        added = set(os.environ) - before
        try:
            yield
        finally:
            for variable in added:
                del os.environ[variable]
