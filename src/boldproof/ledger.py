"""What a results folder records about itself. A folder that has these records is boldproof's."""

import json
import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from boldproof.errors import InputError
from boldproof.files import PARTIAL_PREFIX, before_writing, checksum, locked, write_whole
from boldproof.names import digest

RECORDS = ".boldproof"
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini", ".gitkeep", ".gitignore", "lost+found"}

# Kept twice. Were it lost, old results would pass for the user's files, and stay among new ones.
_LEDGERS = (f"{RECORDS}/published.json", "work/published.json")


def plan_path(folder: Path) -> Path:
    return folder / RECORDS / "plan.json"


def refuse_foreign_folder(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"output: {nearest} is not a folder. Choose a new or empty folder.")
    if not os.access(nearest, os.R_OK | os.W_OK | os.X_OK):
        raise InputError(f"output: {nearest} may not be written to. Choose another folder.")
    if nearest == folder and not (folder / RECORDS).is_dir():
        names = sorted({path.name for path in folder.iterdir()} - _LITTER)
        if names:
            raise InputError(
                f"output: {folder} holds files that boldproof did not write, such as "
                f"{', '.join(names[:3])}. Choose a new or empty folder."
            )


def claim(folder: Path) -> None:
    refuse_foreign_folder(folder)
    (folder / RECORDS).mkdir(parents=True, exist_ok=True)


def write_json(path: Path, content: Any) -> None:
    write_whole(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")


def read_record(path: Path) -> dict[str, Any]:
    """Empty if it is missing, or if a power cut has damaged it."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def note_versions(folder: Path, versions: dict[str, str]) -> None:
    """Each job notes its own, since jobs may run in different environments, months apart."""
    if not (path := folder / "work" / "versions" / f"{digest(repr(versions))}.json").exists():
        write_json(path, versions)


def noted_versions(folder: Path) -> dict[str, str]:
    """Where the cache was filled by several versions of a library, they are all listed."""
    found: dict[str, set[str]] = {}
    for path in folder.glob("work/versions/[!.]*"):
        for name, version in read_record(path).items():
            found.setdefault(name, set()).add(version)
    return {name: ", ".join(sorted(found[name])) for name in sorted(found)}


@contextmanager
def publishing(folder: Path, rule: str, replaces: Iterable[str] = ()) -> Iterator[None]:
    """Delete what the rules in `replaces` published, and note what the block publishes.

    Files that users have put beside them stay.
    """
    journal = folder / RECORDS / "writing.txt"
    with locked(folder / RECORDS / "publishing.lock", math.inf):
        # A journal is left only by a job that failed or was killed.
        _delete(folder, _written(folder, journal))
        first, second = _read_ledgers(folder)
        ledger = second | first
        for replaced in replaces:
            _delete(folder, folder.glob(f"work/{replaced}/*.npz"))
            _delete(folder, [*ledger.pop(replaced, ()), *second.get(replaced, ())])
        _write_ledgers(folder, ledger)
        with journal.open("w", buffering=1) as lines:
            token = before_writing.set(lambda path: print(_entry(folder, path), file=lines))
            try:
                yield
            finally:
                before_writing.reset(token)
        names = [*ledger.get(rule, ()), *_written(folder, journal)]
        kept = (name for name in names if (folder / name).is_file())
        _write_ledgers(folder, {**ledger, rule: {n: _fingerprint(folder / n) for n in kept}})
        journal.unlink()


def withdraw_single_maps(folder: Path) -> None:
    """Delete the maps that were asked for by path, unless whole results stand beside them."""
    rules = {rule for ledger in _read_ledgers(folder) for rule in ledger}
    if rules == {"map"}:
        with publishing(folder, "map", replaces=["map"]):
            pass


def is_intact(folder: Path, rule: str) -> bool:
    """Whether every file that `rule` published is as it left it."""
    published, copy = (ledger.get(rule) for ledger in _read_ledgers(folder))
    if not isinstance(published, dict) or published != copy:
        return False
    return all(_matches(folder / name, *fingerprint) for name, fingerprint in published.items())


def _read_ledgers(folder: Path) -> list[dict[str, Any]]:
    """Each rule's files, with their fingerprints. Format 1 had only a list of their names."""
    return [
        {rule: files for rule, files in ledger.items() if isinstance(files, dict | list)}
        for ledger in (read_record(folder / name) for name in _LEDGERS)
    ]


def _write_ledgers(folder: Path, ledger: dict[str, Any]) -> None:
    for name in _LEDGERS:
        write_json(folder / name, ledger)


def _entry(folder: Path, path: Path) -> str:
    root = folder if path.is_relative_to(folder) else folder.resolve()
    return json.dumps(os.path.relpath(path, root))


def _written(folder: Path, journal: Path) -> list[str]:
    """The files that `journal` names, and any beside them that were never finished."""
    files = set()
    for line in journal.read_bytes().splitlines() if journal.exists() else ():
        with suppress(ValueError, TypeError):  # A crash may have cut it short.
            files.add(folder / json.loads(line))
    for place in {file.parent for file in files}:
        files.update(place.glob(f"{PARTIAL_PREFIX}*"))
    names = (str(file.relative_to(folder)) for file in files if file.is_file())
    return sorted(name for name in names if not name.startswith(".."))


def _fingerprint(path: Path) -> tuple[int, int, str]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns, checksum(path)


def _matches(path: Path, size: int, date: int, content: str) -> bool:
    """A copy of the folder has new dates, so then the content decides."""
    try:
        status = path.stat()
    except OSError:
        return False
    return status.st_size == size and (status.st_mtime_ns == date or checksum(path) == content)


def _delete(folder: Path, names: Iterable[str | Path]) -> None:
    for name in list(names):
        (folder / name).unlink(missing_ok=True)
