"""Results as users hold them: they show themselves, write their report, and can be saved."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import nibabel as nib
import numpy as np
import pandas as pd

from boldproof import ledger, report
from boldproof.errors import InputError
from boldproof.files import absolute, atomic, write_whole
from boldproof.results import folder as stored

_NOT_RESULTS = {"work", "logs", ledger.RECORDS}


class Scratch:
    """A temporary folder, which is deleted with the last object that refers to it."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="boldproof-"))
        self.results = self.path / "results"
        self.delete = weakref.finalize(self, _delete_own, self.path, os.getpid())


def _delete_own(path: Path, owner: int) -> None:
    if os.getpid() == owner:  # A fork must leave it to its parent.
        shutil.rmtree(path, ignore_errors=True)


@dataclass(frozen=True, eq=False, repr=False)
class Results(stored.Results):
    """A study's tables, maps and provenance. The manual's page on results lists every column.

    Each table is an attribute: `summary`, `scores`, `breakpoints`, `clusters` and so on. Printed,
    the results give their answers. In a notebook they also show their first figure.
    """

    _scratch: Scratch | None = None

    def __repr__(self) -> str:
        return self._brief.as_text()

    def _repr_html_(self) -> str:
        return self._brief.as_html()

    @cached_property
    def _brief(self) -> "report.Brief":
        return report.Brief(stored.Results(self.folder, self.record, self.tables))

    def map(self, kind: str = "pattern", **which: Any) -> "nib.Nifti1Image | pd.Series":
        """A map as an image or, without a grid, as one value per feature. See `find_map`."""
        found = super().map(kind, **which)
        if self._scratch and isinstance(found, nib.Nifti1Image):  # It may outlive its file.
            return nib.Nifti1Image(np.asarray(found.dataobj), found.affine, found.header)
        return found

    def write_report(self, path: str | os.PathLike[str] | None = None) -> Path:
        """Write the report, and return its path.

        Args:
            path: An `.html` file, which needs no other. By default the report and its figures go
                in the results folder.
        """
        if path is None and not self._scratch:
            with ledger.publishing(self.folder, "report", replaces=["report"]):
                report.write_report(self.folder)
            return self.folder / "report.html"
        if path is None or Path(path).suffix.lower() not in (".html", ".htm"):
            raise InputError("Name the report's file, as in write_report('report.html').")
        with tempfile.TemporaryDirectory() as aside, atomic(absolute(Path(path))) as partial:
            shutil.copyfile(self.save(Path(aside, Path(path).stem)).write_report(), partial)
        return absolute(Path(path))

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> "Results":
        """Copy the results to a folder that `open_results` reads, and return them from there.

        Args:
            folder: A new or empty folder.
            overwrite: Whether results that are there may be replaced. No other file ever is.
        """
        from boldproof.planning.guard import exclusive

        folder, files = absolute(Path(folder)), self._files()
        if folder.resolve() == self.folder.resolve():
            return self
        if not overwrite:
            refuse_to_replace(folder)
        with exclusive(folder), ledger.publishing(folder, "publish", ["report", "publish", "map"]):
            ledger.plan_path(folder).unlink(missing_ok=True)  # Its study no longer owns the folder.
            for name in files:
                with atomic(folder / name) as partial:
                    shutil.copyfile(self.folder / name, partial)
        return open_results(folder)

    def kept_in(self, scratch: Scratch) -> Self:
        """The same results, as the keepers of the temporary folder that they lie in.

        :meta private:
        """
        return replace(self, _scratch=scratch)

    def __reduce__(self) -> tuple[Callable[..., "Results"], tuple[Any, ...]]:
        """Temporary results take their files along, so that a worker process can return them."""
        if not self._scratch:
            return Results, (self.folder, self.record, self.tables)
        return _unpack, ({name: (self.folder / name).read_bytes() for name in self._files()},)

    def _files(self) -> list[Path]:
        """The provenance comes last, since it marks a folder as finished."""
        entries = [entry for entry in self.folder.iterdir() if entry.name not in _NOT_RESULTS]
        paths = (path for entry in entries for path in (entry, *entry.glob("**/*")))
        names = (path.relative_to(self.folder) for path in paths if path.is_file())
        return sorted(names, key=Path("provenance.json").__eq__)


def _unpack(files: dict[Path, bytes]) -> Results:
    scratch = Scratch()
    for name, content in files.items():
        write_whole(scratch.results / name, content)
    return open_results(scratch.results).kept_in(scratch)


def refuse_to_replace(folder: Path) -> None:
    ledger.refuse_foreign_folder(folder)
    if (folder / "provenance.json").exists():
        raise InputError(
            f"{folder} already holds results. Choose another folder, or replace them with "
            "results.save(folder, overwrite=True)."
        )


def open_results(folder: str | os.PathLike[str]) -> Results:
    """The tables of a results folder as DataFrames, and its maps as images."""
    opened = stored.open_results(Path(folder))
    return Results(opened.folder, opened.record, opened.tables)
