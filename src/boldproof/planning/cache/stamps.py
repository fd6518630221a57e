"""Short strings that change when a file's content does, and at no other time."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from boldproof.files import Signature, checksum, signature
from boldproof.names import digest
from boldproof.reading.files import header_and_voxels

# Tables and masks are below this size. Runs are above it.
_SMALL = 4 << 20


class Seen(NamedTuple):
    signature: Signature | None
    stamp: str
    imports: list[str]


class Stamper:
    """Reads a file only if it has been touched since it was `known`.

    In a hurry it reads no large file whole, so one that has been touched counts as changed.
    """

    def __init__(self, known: Mapping[str, Seen], *, hurry: bool = False) -> None:
        self.seen: dict[str, Seen] = {}
        self._known, self._hurry = known, hurry

    def stamp(self, path: Path) -> str:
        return " ".join(map(self._stamp_part, header_and_voxels(path)))

    def look(self, path: Path, read: Callable[[], tuple[str, list[str]]]) -> Seen:
        name = os.path.abspath(path)  # noqa: PTH100
        if name not in self.seen:
            now, known = signature(name), self._known.get(name)
            self.seen[name] = known if known and known.signature == now else Seen(now, *read())
        return self.seen[name]

    def _stamp_part(self, path: Path) -> str:
        return self.look(path, lambda: (self._content(path), [])).stamp

    def _content(self, path: Path) -> str:
        if not os.access(path, os.R_OK):  # A study can do without a .mat file or an anatomy.
            return "absent"
        size = path.stat().st_size
        if size > _SMALL and path.suffix == ".gz" and (stamp := _gzip_checksum(path, size)):
            return stamp
        if size > _SMALL and self._hurry:
            return "unread"
        return checksum(path)[:16]


def _gzip_checksum(path: Path, size: int) -> str | None:
    """A gzip file ends with the checksum and length of its content, unless it is in parts."""
    with path.open("rb", buffering=0) as file:
        header = file.read(16)
        file.seek(-8, os.SEEK_END)
        trailer = file.read()
    is_one_part = int.from_bytes(trailer[4:], "little") > 0.99 * size
    return digest(f"{size} {header.hex()} {trailer.hex()}") if is_one_part else None


def stamp_listing(paths: Iterable[Path]) -> str:
    """A digest that changes when a file in `paths`, or directly in a folder there, is touched."""
    return digest(ascii([line for path in paths for line in _listing(path)]))


def _listing(path: Path) -> Iterator[tuple[str, Signature | None]]:
    entries = sorted(os.scandir(path), key=os.fspath) if path.is_dir() else [path]
    for entry in entries:
        if not entry.name.startswith(".") and entry.name != "__pycache__":
            yield os.fspath(entry), signature(entry) if entry.is_file() else None
