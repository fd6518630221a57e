"""Samples, targets and groups in an `.npz` file."""

import math
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.lib.format import read_array_header_1_0, read_array_header_2_0, read_magic
from numpy.lib.npyio import NpzFile

from boldproof.config.base import UserPath
from boldproof.config.inference import Partition
from boldproof.config.target import Target
from boldproof.core.space import Grid, Space, grid_shape
from boldproof.errors import InputError, suggest
from boldproof.prepare.rows import ONLY_SUBJECT, RowLabels, label_rows
from boldproof.prepare.targets.labels import as_label
from boldproof.prepare.targets.partition import QueryColumns, named_columns, partition_rows
from boldproof.prepare.targets.queries import Cells
from boldproof.reading.files import require_file
from boldproof.reading.tables import MISSING, plain
from boldproof.sources.maps.columns import USUAL_NAMES, crosses_runs
from boldproof.sources.maps.unlisted import note_unlisted
from boldproof.sources.samples import FoundRows, SampleSource
from boldproof.sources.source import Request
from boldproof.types import AnyArray, Ints

MOST_VALUES = 4 * 10**9
ALIASES = {"run": "groups", "subject": "subjects"}


class ArraysDataset(SampleSource):
    """Plain arrays: features, signals, pictures or texts."""

    has_columns = True

    kind: Literal["arrays"]
    path: UserPath
    """An `.npz` with `X` (samples first), `y`, `groups` (the runs) and, optionally, `subjects`.
    Floats in `y` are continuous and anything else is classes, unless `target.kind` is set.
    Queries, `cv.hold_out`, `covariates` and `target.column` can name any further array that has
    one value a sample."""

    def watched_paths(self) -> list[Path]:
        return [self.path]

    def find_rows(self, request: Request) -> FoundRows:
        labels, shape = _label(self.path, request.target, request.partition)
        with _archive(self.path) as archive:
            columns = _query_columns(archive, len(labels.rows) + labels.left_out, self.path)
            own = [
                request.target.column or "y",
                *ALIASES,
                *ALIASES.values(),
                *named_columns(request.partition),
            ]
            notes = note_unlisted(columns, labels, own)
        grid = Grid(grid_shape(shape), np.eye(4).tolist()) if len(shape) in (2, 3) else None
        return FoundRows(labels, [self.path], math.prod(shape), True, bool(grid), notes, grid)

    def load_rows(
        self, target: Target, partition: Partition
    ) -> tuple[AnyArray, RowLabels, Space | None]:
        labels, _ = _label(self.path, target, partition)
        X, space = self._read(labels.rows)
        return X, labels, space

    def has_labels(self, target: Target) -> bool:
        with _archive(self.path) as archive:
            return bool(target.column) or "y" in archive

    def load_unlabelled(self) -> tuple[AnyArray, Space | None, list[Path]]:
        return *self._read(slice(None)), [self.path]

    def _read(self, rows: Ints | slice) -> tuple[AnyArray, Space | None]:
        with _archive(self.path) as archive:
            if "X" not in archive:
                raise InputError(f"{self.path} has no 'X'. Save the samples under that name.")
            _, *shape = _shape(archive, "X", self.path)
            X = archive["X"][rows]
        if X.dtype.kind == "f" and (np.abs(X) > np.finfo(np.float32).max).any():
            raise InputError(
                f"{self.path}: X holds infinite or huge values. Mark missing ones as NaN."
            )
        if X.dtype.kind == "U":
            return X.ravel(), None
        if len(shape) not in (2, 3):
            return X, None
        grid = grid_shape(shape)
        background = np.nan_to_num(X).mean(axis=0, dtype=np.float32).reshape(grid)
        return X, Space(np.ones(grid, bool), np.eye(4), background)


def _label(path: Path, target: Target, partition: Partition) -> tuple[RowLabels, tuple[int, ...]]:
    """The labels, and the shape of one sample. `X` itself is not read."""
    column = target.column or "y"
    with _archive(path) as archive:
        if column != "y" and column not in archive:
            raise InputError(f"{path} has no '{column}'. {suggest(column, archive)}")
        for name in ("X", column, "groups"):
            if name not in archive:
                raise InputError(
                    f"{path} has no '{name}' (it holds {', '.join(archive) or 'nothing'}). Save it "
                    "with numpy.savez(path, X=X, y=y, groups=groups); groups are the runs."
                )
        n_rows, *shape = _shape(archive, "X", path)
        y, groups = _column(archive, column, n_rows, path), _names(archive, "groups", n_rows, path)
        subjects = np.full(n_rows, ONLY_SUBJECT)
        if "subjects" in archive:
            subjects = _names(archive, "subjects", n_rows, path)
        else:
            _refuse_pooled_people(archive, groups, path)
        roles = partition_rows(_query_columns(archive, n_rows, path), partition)
    return label_rows(y, subjects, groups, target, f"{path}: {column}", roles), tuple(shape)


def _query_columns(archive: NpzFile, n_rows: int, path: Path) -> QueryColumns:
    """Only the arrays that are named are read, and those must have one value a sample."""
    names = {usual: own for usual, own in ALIASES.items() if own in archive}
    names |= {name: name for name in archive if name != "X"}

    def read(name: str) -> Cells:
        values = _column(archive, names[name], n_rows, path)
        # By way of text, 0.1 in float32 stays 0.1.
        cells = values.astype(str).tolist()
        cells = [as_label(float(cell)) for cell in cells] if values.dtype.kind == "f" else cells
        return [None if cell in MISSING else cell for cell in cells]

    return QueryColumns(str(path), n_rows, list(names), read)


def _refuse_pooled_people(archive: NpzFile, groups: AnyArray, path: Path) -> None:
    for name in archive:
        is_people = re.fullmatch(USUAL_NAMES["subject"], plain(name))
        if is_people and _header(archive, name)[0] == groups.shape:
            people = _column(archive, name, len(groups), path)
            if crosses_runs(people.tolist(), groups.tolist()):
                raise InputError(
                    f"{path}: all the samples would be taken for one subject's, since '{name}' is "
                    "not read. Give it as 'subjects', or leave it out."
                )


@contextmanager
def _archive(path: Path) -> Iterator[NpzFile]:
    require_file(path)
    try:
        with path.open("rb") as file, NpzFile(file) as archive:
            yield archive
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError) as error:
        raise InputError(
            f"{path} is cut off or not an .npz file ({error}). Save it again with numpy.savez."
        ) from error


def _header(archive: NpzFile, name: str) -> tuple[tuple[int, ...], np.dtype[Any]]:
    assert archive.zip
    with archive.zip.open(f"{name}.npy") as member:
        read = read_array_header_1_0 if read_magic(member) == (1, 0) else read_array_header_2_0
        shape, _, dtype = read(member)
    return shape, dtype


def _shape(archive: NpzFile, name: str, path: Path) -> tuple[int, ...]:
    shape, dtype = _header(archive, name)
    if dtype.kind not in ("biufU" if name == "X" else "biufSU"):
        raise InputError(
            f"{path}: {name} holds {dtype} values, which are not read (objects would have to be "
            f"unpickled). Save {name}.astype(float) or {name}.astype(str)."
        )
    if not shape or not 0 < math.prod(shape) <= MOST_VALUES:
        raise InputError(
            f"{path}: {name} has shape {shape}. It needs one row a sample, and from 1 to "
            f"{MOST_VALUES:,} values in all."
        )
    if dtype.kind == "U" and math.prod(shape[1:]) > 1:
        raise InputError(
            f"{path}: {name} holds text in the shape {shape}. Give one text a sample or, if these "
            f"are numbers, save {name}.astype(float)."
        )
    return shape


def _column(archive: NpzFile, name: str, n_rows: int, path: Path) -> AnyArray:
    if (shape := _shape(archive, name, path)) not in ((n_rows,), (n_rows, 1)):
        raise InputError(
            f"{path}: {name} has shape {shape}, but X has {n_rows} samples. Give each one value."
        )
    return archive[name].ravel()


def _names(archive: NpzFile, name: str, n_rows: int, path: Path) -> AnyArray:
    names = _column(archive, name, n_rows, path).astype(str)
    if (missing := np.isin(names, list(MISSING))).any():
        raise InputError(f"{path}: {name}[{missing.argmax()}] is missing. Every sample needs one.")
    return names
