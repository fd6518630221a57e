"""Files that appear whole or not at all, and locks that end with their process."""

import hashlib
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from boldproof.errors import InputError

PARTIAL_PREFIX = ".partial-"

Signature = tuple[int, int, int]

before_writing: ContextVar[Callable[[Path], object]] = ContextVar("before_writing")
"""If set, it is told of each file that `atomic` is about to write."""


def expand_home(path: Path) -> Path:
    """`path` with `~` or `~user` spelt out. A file's own name may begin with `~` too."""
    try:
        return path.expanduser()
    except RuntimeError:
        if os.path.lexists(path):
            return path
        raise InputError(
            f"{path}: '{path.parts[0]}' is nobody's home folder. Write ~/ for your own, or give "
            "the whole path."
        ) from None


def absolute(path: Path) -> Path:
    path = expand_home(path).absolute()
    return path.resolve() if ".." in path.parts else path


def signature(path: str | os.PathLike[str]) -> Signature | None:
    """Size, date, and the time of the last change, which unlike the date nobody can set."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A scratch path with the same suffixes, which becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if announce := before_writing.get(None):
        announce(path)
    partial = partial_of(path)
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, content: str | bytes) -> None:
    with atomic(path) as partial:
        if isinstance(content, str):
            partial.write_text(content, "utf-8")
        else:
            partial.write_bytes(content)


def partial_of(path: Path) -> Path:
    """A name for `path` while it is written. Process numbers would repeat among cluster nodes."""
    return path.with_name(f"{PARTIAL_PREFIX}{os.urandom(4).hex()}-{path.name}")


@contextmanager
def locked(path: Path, patience: float) -> Iterator[None]:
    """Hold `path`, or raise `BlockingIOError` if another process does for `patience` seconds."""
    deadline = time.monotonic() + patience
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        while True:
            try:
                _lock(file.fileno())
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.05)
        yield


def _lock(descriptor: int) -> None:
    if sys.platform == "win32":
        import msvcrt

        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except PermissionError as error:
            raise BlockingIOError from error
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
