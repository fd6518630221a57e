"""What a results folder remembers about itself. A folder that has these records is boldproof's."""

import hashlib
import json
import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from boldproof.files import PARTIAL_PREFIX, atomic, before_writing, locked
from boldproof.results.tables import COLUMNS

RECORDS = ".boldproof"
_PUBLISHED_FILES = (*(f"{name}.tsv" for name in COLUMNS), "provenance.json", "report.html")
_PUBLISHED_FOLDERS = ("maps", "models", "details", "figures")

Signature = tuple[int, int, int]


def plan_path(folder: Path) -> Path:
    return folder / RECORDS / "plan.json"


def signature(path: str | os.PathLike[str]) -> Signature | None:
    """Size, date, and the time of the last change, which unlike the date nobody can set."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def write_json(path: Path, content: Any) -> None:
    with atomic(path) as partial:
        partial.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", "utf-8")


def note_versions(folder: Path, versions: dict[str, str]) -> None:
    """Each job notes its own, since jobs may run in different environments, months apart."""
    name = hashlib.sha256(repr(versions).encode()).hexdigest()[:16]
    if not (path := folder / "work" / "versions" / f"{name}.json").exists():
        write_json(path, versions)


def noted_versions(folder: Path) -> dict[str, str]:
    """Where the cache was filled by several versions of a library, they are all listed."""
    found: dict[str, set[str]] = {}
    for path in folder.glob("work/versions/[!.]*"):
        for name, version in json.loads(path.read_bytes()).items():
            found.setdefault(name, set()).add(version)
    return {name: ", ".join(sorted(found[name])) for name in sorted(found)}


@contextmanager
def publishing(folder: Path, stage: str, replaces: Iterable[str]) -> Iterator[None]:
    """Delete what the stages in `replaces` published, and note what the block publishes.

    Files that users have put beside them stay.
    """
    journal = folder / RECORDS / "writing.txt"
    with locked(folder / RECORDS / "publishing.lock", math.inf):
        # A journal is left only by a stage that failed or was killed.
        _delete(folder, _written(folder, journal))
        ledger = _ledger(folder)
        for name in replaces:
            _delete(folder, ledger.pop(name, []))
        write_json(folder / RECORDS / "published.json", ledger)
        with journal.open("w", buffering=1, encoding="utf-8") as lines:
            token = before_writing.set(lambda path: print(ascii(path.resolve()), file=lines))
            try:
                yield
            finally:
                before_writing.reset(token)
        write_json(
            folder / RECORDS / "published.json", {**ledger, stage: _written(folder, journal)}
        )
        journal.unlink()


def _written(folder: Path, journal: Path) -> list[str]:
    """The published files that `journal` names, and any that were never finished."""
    names = set(journal.read_text("utf-8").splitlines() if journal.exists() else ())
    return [
        name
        for name in sorted(_listing(folder))
        if ascii((folder / name).resolve()) in names or Path(name).name.startswith(PARTIAL_PREFIX)
    ]


def lacks_any(folder: Path, stage: str) -> bool:
    """Whether a file that `stage` published has since been deleted."""
    published = _ledger(folder).get(stage)
    return published is None or not _listing(folder).issuperset(published)


def _ledger(folder: Path) -> dict[str, list[str]]:
    path = folder / RECORDS / "published.json"
    return json.loads(path.read_bytes()) if path.exists() else {}


def _listing(folder: Path) -> set[str]:
    files = [path for name in _PUBLISHED_FOLDERS for path in (folder / name).rglob("*")]
    files += (folder / name for name in _PUBLISHED_FILES)
    return {str(file.relative_to(folder)) for file in files if file.is_file()}


def _delete(folder: Path, names: Iterable[str]) -> None:
    for name in names:
        (folder / name).unlink(missing_ok=True)
