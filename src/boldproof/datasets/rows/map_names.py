"""Which file, subject and run each row of a table of maps stands for."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from pathlib import Path

from boldproof.config.rows import ImagesDataset
from boldproof.datasets.reading.files import natural_order
from boldproof.datasets.reading.tables import Table, plain
from boldproof.datasets.rows.labels import ONLY_SUBJECT
from boldproof.errors import InputError

NUMBERED = "_?(id|number|num|no|nr|code|name)?"
COLUMNS = {
    "sub": re.compile(f"(sub|subj|subject|participant){NUMBERED}|patient_?id"),
    "run": re.compile(f"run{NUMBERED}"),
    "id": re.compile("[ps]?id"),
}
RELATED_SHARE = 0.75
"""A column that shares this many of its values with a part of the files' names is that part."""

Parts = tuple[str | int | None, ...]


def find_maps(dataset: ImagesDataset, table: Table) -> list[Path]:
    """Each row's file, relative to `dataset.path`."""
    if dataset.images:
        files = _matching(dataset.path, dataset.images, table)
    elif "image" in table:
        files = [Path(name.replace("\\", "/")) for name in _filled(table, "image")]
    else:
        raise InputError(
            f"{table.path} has no 'image' column. Add one that names each row's file, or set "
            "dataset.images to a pattern whose files are in the order of the rows."
        )
    for file, count in Counter((dataset.path / file).resolve() for file in files).items():
        if count > 1:
            raise InputError(f"{table.path} lists {file.name} twice. Give each row its own map.")
    return files


def find_groups(table: Table, files: Sequence[Path]) -> tuple[list[str], list[str]]:
    """Each row's subject and run."""
    subjects, runs = (_in_column(table, key) or _in_names(files, key) for key in ("sub", "run"))
    if subjects is None:
        subjects = [ONLY_SUBJECT] * len(files) if runs else _unnamed_subjects(table, files)
    return _spelt_alike(subjects), _spelt_alike(runs or ["1"] * len(files))


def _matching(folder: Path, pattern: str, table: Table) -> list[Path]:
    found = (file.relative_to(folder) for file in folder.glob(pattern) if file.name[0] != ".")
    files = sorted(found, key=lambda file: natural_order(str(file)))
    if len(files) != len(table):
        raise InputError(
            f"{table.path} has {len(table)} rows, but '{pattern}' matches {len(files)} files in "
            f"{folder}. Correct the pattern, or name the files in an 'image' column."
        )
    for column in table.names:
        is_name = any(COLUMNS[key].fullmatch(plain(column)) for key in ("sub", "id"))
        if is_name or not table.is_numeric(column):
            _check_order(table, column, files)
    return files


def _check_order(table: Table, column: str, files: Sequence[Path]) -> None:
    """Refuses a column that repeats a part of the files' names in another order."""
    cells, in_files = table.text(column), _varying_parts(map(str, files))
    for own in _varying_parts(cell or "" for cell in cells):
        shared = {other: (Counter(own) & Counter(other)).total() for other in in_files}
        related = [other for other in in_files if shared[other] > RELATED_SHARE * len(files)]
        if related and own not in related:
            row = next(row for row, part in enumerate(own) if part != related[0][row])
            raise InputError(
                f"{table.path}, line {table.lines[row]}: {column} is '{cells[row]}', but in the "
                f"order of dataset.images this row gets {files[row]}. Name each row's file in an "
                "'image' column instead."
            )


def _unnamed_subjects(table: Table, files: Sequence[Path]) -> list[str]:
    """Each map is a subject, unless names such as `s1_face` and `s1_house` say otherwise."""
    ids = _in_column(table, "id")
    if ids and len(set(ids)) < len(ids):
        return ids
    if not any(len(set(parts)) == len(files) for parts in _varying_parts(map(str, files))):
        raise InputError(
            f"{table.path} has no 'subject' column, and names such as {files[0]} suggest several "
            "maps a subject. Add the column, so that no subject is in both training and test."
        )
    return [str(row + 1).zfill(len(str(len(files)))) for row in range(len(files))]


def _in_column(table: Table, key: str) -> list[str] | None:
    column = next((name for name in table.names if COLUMNS[key].fullmatch(plain(name))), None)
    return _filled(table, column) if column else None


def _in_names(files: Sequence[Path], key: str) -> list[str] | None:
    """The labels of a BIDS entity, if every file's path has it."""
    found = [re.findall(rf"(?<![^\W_]){key}-([^\W_]+)", str(file)) for file in files]
    return [labels[-1] for labels in found] if all(found) else None


def _filled(table: Table, column: str) -> list[str]:
    cells = table.text(column)
    if None in cells:
        line = table.lines[cells.index(None)]
        raise InputError(f"{table.path}, line {line}: there is no {column}. Fill it in.")
    return list(map(str, cells))


def _spelt_alike(labels: Iterable[str]) -> list[str]:
    """`sub-01`, `1` and `1.0` are one subject, who is called by the first of them."""
    bare = (re.sub(r"^(sub|run)-|\.0$", "", label, flags=re.IGNORECASE) for label in labels)
    first: dict[Parts, str] = {}
    return [first.setdefault(natural_order(label), label) for label in bare]


def _varying_parts(names: Iterable[str]) -> list[Parts]:
    """For each place at which the names differ, every name's word or number there."""
    words = (re.findall(r"\d+|[^\W\d_]+", name.casefold()) for name in names)
    parts = ([int(word) if word.isdecimal() else word for word in name] for name in words)
    return [place for place in zip_longest(*parts) if len(set(place)) > 1]
