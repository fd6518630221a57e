"""Short strings that change when a user's file does."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from boldproof.planning.step import digest

# Tables and masks are below this size and are read whole. Reading every run would take minutes.
_READ_WHOLE = 4 << 20
_EDGE = 64 << 10


def stamp_file(path: Path) -> str:
    """A digest of a small file's content, or of a large file's size, date and both ends."""
    status = path.stat()
    with path.open("rb") as file:
        if status.st_size <= _READ_WHOLE:
            return digest(file.read())
        head = file.read(_EDGE)
        file.seek(-_EDGE, os.SEEK_END)
        return digest(f"{status.st_size} {status.st_mtime_ns}".encode() + head + file.read())


def stamp_listing(paths: Iterable[Path]) -> str:
    """A digest that changes when a file in `paths`, or directly in a folder there, does."""
    return digest("\n".join(line for path in paths for line in _listing(path)))


def _listing(path: Path) -> Iterator[str]:
    entries: list[Any] = sorted(os.scandir(path), key=os.fspath) if path.is_dir() else [path]
    for entry in entries:
        name = ascii(os.fspath(entry))
        if entry.is_file() and not entry.name.startswith("."):
            status = entry.stat()
            yield f"{name} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        elif not entry.name.startswith(".") and entry.name != "__pycache__":
            yield name
