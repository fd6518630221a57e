"""The files that users' own code opens and imports, so that editing one runs its steps again.

No look at the code can tell which they are. They are noted while it runs, under the code's stamp.
A stamp whose files have since changed gives way to a new one, and with it the steps' names.
"""

import os
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any

from boldproof.errors import InputError
from boldproof.files import Signature, checksum, signature
from boldproof.ledger import RECORDS, read_record, write_json
from boldproof.names import digest

_INSTALLED = {"site-packages", "dist-packages", "__pycache__"}
_NOT_THE_USERS = tuple(
    f"{folder}/"
    for folder in (
        *(Path(__file__).parent, Path(os.__file__).parent, "/proc", "/sys", "/dev", "/etc"),
        *(Path(prefix, "share") for prefix in (sys.prefix, "/usr")),
        *(os.path.expanduser(f"~/{name}") for name in (".cache", ".config", ".keras")),  # noqa: PTH111
    )
)
_IMPORT_SYSTEM = ("importlib._bootstrap", "importlib.metadata", "_frozen_importlib", "zipimport")

# A module is imported once for all of a process's steps, so what it reads counts for all of them.
_read: dict[str, Signature | None] = {}
_written: set[str] = set()
_imported: set[str] = set()
_watched: ContextVar[tuple[FrameType, set[str]] | None] = ContextVar("watched", default=None)


def is_users(file: str) -> bool:
    """Whether the file is no part of Python, an installed package, the system or a cache."""
    return not file.startswith(_NOT_THE_USERS) and _INSTALLED.isdisjoint(file.split(os.sep))  # noqa: PTH206


@contextmanager
def watching(packages: Collection[str]) -> Iterator[None]:
    """Note what is read in the block by code of the user's own, or of these top-level packages."""
    if _FromSource not in sys.meta_path:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _FromSource)
        sys.addaudithook(_hear)
    outermost, outer_packages = _watched.get() or (sys._getframe(2), set())
    token = _watched.set((outermost, outer_packages.union(packages)))
    try:
        yield
    finally:
        _watched.reset(token)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("open", "os.listdir", "os.scandir") or not (watched := _watched.get()):
        return
    if not isinstance(arguments[0], str | bytes | os.PathLike):
        return
    file = os.path.abspath(os.fsdecode(arguments[0]))  # noqa: PTH100
    if is_users(file) and _is_for_user(sys._getframe(1), *watched):
        if event == "open" and arguments[2] & (os.O_CREAT | os.O_TRUNC | os.O_WRONLY):
            _written.add(file)
        else:
            _read.setdefault(file, signature(file))


def _is_for_user(frame: FrameType | None, outermost: FrameType, packages: set[str]) -> bool:
    while frame and frame is not outermost:
        module, file = frame.f_globals.get("__name__") or "", frame.f_globals.get("__file__")
        if module.startswith(_IMPORT_SYSTEM):
            return False
        if module.partition(".")[0] in packages or (file and is_users(file)):
            return True
        frame = frame.f_back
    return False


class _FromSource(SourceFileLoader):
    """Imports users' modules without bytecode, which passes for current by size and date alone."""

    @classmethod
    def find_spec(
        cls, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target) if _watched.get() else None
        if spec and type(spec.loader) is SourceFileLoader and is_users(spec.loader.path):
            spec.loader = cls(name, spec.loader.path)
        return spec

    def get_code(self, fullname: str) -> CodeType:
        _imported.add(fullname)
        _read.setdefault(self.path, signature(self.path))
        return self.source_to_code(self.get_data(self.path), self.path)


def forget() -> None:
    """So that a notebook's next study imports users' modules anew, and notes its own reads."""
    for name in _imported:
        sys.modules.pop(name, None)
    for noted in (_imported, _read, _written):
        noted.clear()


def forget_if_edited() -> None:
    if any(signature(file) != was for file, was in _read.items() if file not in _written):
        forget()


def note_reads(folder: Path, stamps: Collection[str], known: Collection[str]) -> None:
    """Save what this process has read under each of `stamps`, but for the modules in `known`."""
    noted = {}
    for file, was in list(_read.items()):
        is_known = file.endswith(".py") and file in known
        if is_known or file in _written or Path(file).is_relative_to(folder / "work"):
            continue
        if (now := signature(file)) and now != was and not Path(file).is_dir():
            raise InputError(f"{file} changed during the run. Run the study again.")
        # Relative to the working directory, a name still holds when the project has moved.
        name = os.path.relpath(file) if Path(file).is_relative_to(Path.cwd()) else file
        noted[name] = now
    for stamp in stamps:
        saved = _saved(folder, stamp)
        if new := {name: [noted[name], _content(name)] for name in noted.keys() - saved.keys()}:
            write_json(folder / RECORDS / "reads" / stamp / f"{digest(repr(new))}.json", new)


def current_stamp(folder: Path, stamp: str) -> str:
    """`stamp`, unless a file that was noted under it has changed."""
    changed = {}
    for name, (was, content) in sorted(_saved(folder, stamp).items()):
        if (was and tuple(was)) != signature(name) and (now := _content(name)) != content:
            changed[name] = now
    return current_stamp(folder, digest(f"{stamp} {changed}")) if changed else stamp


def files_read(folder: Path, stamps: Collection[str]) -> dict[str, str]:
    """The checksum of each file that was noted under these stamps."""
    noted = {name: entry for stamp in stamps for name, entry in _saved(folder, stamp).items()}
    return {name: noted[name][1] for name in sorted(noted) if Path(name).is_file()}


def _saved(folder: Path, stamp: str) -> dict[str, Any]:
    records = map(read_record, sorted((folder / RECORDS / "reads" / stamp).glob("[!.]*")))
    return {name: entry for record in records for name, entry in record.items()}


def _content(name: str) -> str:
    path = Path(name)
    if path.is_dir():
        return digest(ascii(sorted(entry.name for entry in path.glob("[!._]*"))))
    return checksum(path) if path.is_file() and os.access(path, os.R_OK) else "absent"
