"""The files that users' own code opens and imports, so that editing one runs its steps again.

No look at the code can tell which they are. They are noted while it runs, under the code's stamp.
A stamp whose files have since changed gives way to a new one, and with it the steps' names.
"""

import json
import os
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any, NamedTuple

from boldproof.errors import InputError
from boldproof.files import Signature, checksum, signature
from boldproof.ledger import RECORDS, write_json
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
# Each block that is being watched. Not a context variable, which users' threads would not inherit.
_watched: list[tuple[FrameType, Collection[str]]] = []


class _Note(NamedTuple):
    """A file as it was read."""

    signature: Signature | None
    content: str
    alias: str
    """Its other name, absolute or relative. In a copy of the project, the code may mean either."""


def is_users(file: str) -> bool:
    """Whether the file is no part of Python, an installed package, the system or a cache."""
    return not file.startswith(_NOT_THE_USERS) and _INSTALLED.isdisjoint(file.split(os.sep))  # noqa: PTH206


@contextmanager
def watching(packages: Collection[str]) -> Iterator[None]:
    """Note what is read in the block by code of the user's own, or of these top-level packages."""
    if _FromSource not in sys.meta_path:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _FromSource)
        sys.addaudithook(_hear)
    _watched.append(block := (sys._getframe(2), packages))
    try:
        yield
    finally:
        _watched.remove(block)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("open", "os.listdir", "os.scandir") or not (watched := _watched[:]):
        return
    if not isinstance(arguments[0], str | bytes | os.PathLike):
        return
    file = os.path.abspath(os.fsdecode(arguments[0]))  # noqa: PTH100
    packages = {package for _, named in watched for package in named}
    if is_users(file) and _is_for_user(sys._getframe(1), watched[0][0], packages):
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
    return frame is None and bool(packages)  # Another thread's stack does not show who started it.


class _FromSource(SourceFileLoader):
    """Imports users' modules without bytecode, which passes for current by size and date alone."""

    @classmethod
    def find_spec(
        cls, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target) if _watched else None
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
    if any(signature(file) != was for file, was in so_far().items()):
        forget()


def forget_unwatched(modules: Collection[str], files: Collection[str]) -> bool:
    """Whether any of `modules` is a user's among `files`, imported at a time that nobody knows."""
    loaded = ((name, getattr(sys.modules.get(name), "__dict__", {})) for name in modules)
    users = {name for name, m in loaded if (f := m.get("__file__", "")) in files and is_users(f)}
    if unwatched := users - _imported - {"__main__"}:
        _imported.update(unwatched)
        forget()
    return bool(unwatched)


def so_far() -> dict[str, Signature | None]:
    """What this process has read and not written, as it was then."""
    return {file: was for file, was in list(_read.items()) if file not in _written}


def note_reads(folder: Path, stamps: Collection[str], known: Collection[str]) -> None:
    """Save what this process has read under each of `stamps`, but for the modules in `known`."""
    aliases = {}
    for file, was in so_far().items():
        if (file.endswith(".py") and file in known) or Path(file).is_relative_to(folder / "work"):
            continue
        if signature(file) not in (None, was) and not Path(file).is_dir():
            raise changed_meanwhile(file)
        # Relative to the working directory, a name still holds when the project has moved.
        names = os.path.relpath(file), file
        name, alias = names if Path(file).is_relative_to(Path.cwd()) else names[::-1]
        aliases[name] = alias
    for stamp in stamps:
        saved = _saved(folder, stamp)
        for name in aliases.keys() & saved.keys():  # Another job may have read an earlier version.
            if Path(name).is_file() and _change(name, saved[name]):
                raise changed_meanwhile(name)
        names_left = aliases.keys() - saved.keys()
        if new := {n: _Note(signature(n), _content(n), aliases[n]) for n in names_left}:
            write_json(folder / RECORDS / "reads" / stamp / f"{digest(repr(new))}.json", new)


def changed_meanwhile(file: str) -> InputError:
    return InputError(f"{file} changed during the run. Run the study again.")


def current_stamp(folder: Path, stamp: str) -> str:
    """`stamp`, unless a file that was noted under it has changed."""
    changed = {}
    for name, note in sorted(_saved(folder, stamp).items()):
        places = [name, note.alias] if signature(note.alias) else [name]
        if changes := [now for place in places if (now := _change(place, note))]:
            changed[name] = list(dict.fromkeys(changes))
    return current_stamp(folder, digest(f"{stamp} {changed}")) if changed else stamp


def _change(name: str, note: _Note) -> str | None:
    """What the file holds now, if that is not what was noted."""
    if note.signature and tuple(note.signature) == signature(name):
        return None
    return now if (now := _content(name)) != note.content else None


def files_read(folder: Path, stamps: Collection[str]) -> dict[str, str]:
    """The checksum of each file that was noted under these stamps."""
    noted = {name: note for stamp in stamps for name, note in _saved(folder, stamp).items()}
    return {name: noted[name].content for name in sorted(noted) if Path(name).is_file()}


def _saved(folder: Path, stamp: str) -> dict[str, _Note]:
    notes: dict[str, _Note] = {}
    for path in sorted((folder / RECORDS / "reads" / stamp).glob("[!.]*")):
        try:
            notes |= {name: _Note(*note) for name, note in json.loads(path.read_bytes()).items()}
        except (ValueError, TypeError, AttributeError):
            # What it named may have changed, so it counts as a change itself.
            notes[path.name] = _Note(None, "damaged", "")
    return notes


def _content(name: str) -> str:
    path = Path(name)
    if path.is_dir():
        return digest(ascii(sorted(entry.name for entry in path.glob("[!._]*"))))
    return checksum(path) if path.is_file() and os.access(path, os.R_OK) else "absent"
