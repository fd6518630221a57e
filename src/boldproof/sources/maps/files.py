"""Which file, and which of its volumes, each row of a table of maps stands for."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np

from boldproof.core.remarks import Remarks
from boldproof.errors import InputError
from boldproof.reading.files import header_and_voxels, natural_order, with_afni_suffix
from boldproof.reading.nifti import open_image
from boldproof.reading.tables import Table
from boldproof.sources.maps.columns import filled, usual_columns

SELECTOR = re.compile(r"(?P<file>.+?)(\s*,\s*(?P<spm>\d+)|'?\[(?P<afni>\d+)\]'?)?")
"""SPM's `betas.nii,3` counts from 1, and AFNI's `betas+tlrc[2]` from 0."""
RUN_IN_NAME = re.compile(r"(?<![a-z])run[-_]?(\d+)", re.IGNORECASE)
RELATED_SHARE, RELATED_SHARE_OF_CODES = 0.75, 0.5
"""A column that shares more of its values with a part of the files' names is that part."""

Parts = tuple[str | int | None, ...]


class Map(NamedTuple):
    file: Path
    volume: int | None = None
    """Counted from 0, in a file that has several."""

    def __str__(self) -> str:
        return str(self.file) if self.volume is None else f"{self.file},{self.volume + 1}"


def find_maps(folder: Path, table: Table, column: str | None, pattern: str | None) -> list[Map]:
    """Each row's map, by a pattern or else from a column. Its file is relative to `folder`."""
    if pattern:
        maps = _matching(folder, pattern, table)
    elif column or "image" in table:
        maps = _listed(folder, filled(table, column or "image"), table)
    else:
        raise InputError(
            f"{table.path} has no 'image' column. Add one that names each row's file, name it with "
            "dataset.columns: {image: NAME}, or set dataset.images to a 4-D file or a pattern "
            "whose maps are in the order of the rows."
        )
    resolved = {file: (folder / file).resolve() for file, _ in maps}
    for (file, volume), count in Counter((resolved[file], at) for file, at in maps).items():
        if count > 1:
            name = Map(Path(file.name), volume)
            raise InputError(f"{table.path} lists {name} twice. Give each row its own map.")
    return maps


def varying_parts(names: Iterable[str]) -> list[Parts]:
    """For each place at which the names differ, every name's word or number there."""
    words = (re.findall(r"\d+|[^\W\d_]+", name.casefold()) for name in names)
    parts = ([int(word) if word.isdecimal() else word for word in name] for name in words)
    return [place for place in zip_longest(*parts) if len(set(place)) > 1]


def _listed(folder: Path, cells: Sequence[str], table: Table) -> list[Map]:
    """A 4-D file that has as many rows as volumes needs no numbers: they are taken in order."""
    named = list(map(_selected, cells))
    remarks, maps = Remarks(), []
    lengths = _count_volumes(folder, (file for file, _ in named), remarks)
    unnumbered, taken = Counter(file for file, at in named if at is None), Counter[Path]()
    for (file, volume), line in zip(named, table.lines, strict=True):
        length = lengths[file]
        if volume is None and length > 1:
            volume, taken[file] = taken[file], taken[file] + 1
            if unnumbered[file] != length:
                remarks.problems.append(
                    f"{folder / file} has {length} volumes, but {unnumbered[file]} of the rows of "
                    f"{table.path} name it. Say which volume each means: {file},1 is the first."
                )
        elif volume is not None and not 0 <= volume < length:
            remarks.problems.append(
                f"{table.path}, line {line}: {file} has no such volume. Its first is {file},1 or "
                f"{file}[0], and its last {file},{length} or {file}[{length - 1}]."
            )
        maps.append(Map(file, volume if length > 1 else None))
    remarks.raise_problems()
    if taken:
        _check_volume_order(table, maps)
    return maps


def _selected(cell: str) -> Map:
    found = SELECTOR.fullmatch(cell.replace("\\", "/").replace("\n", " "))
    assert found
    file = with_afni_suffix(Path(found["file"]))
    if found["spm"]:
        return Map(file, int(found["spm"]) - 1)
    return Map(file, int(found["afni"]) if found["afni"] else None)


def _matching(folder: Path, pattern: str, table: Table) -> list[Map]:
    found = folder.glob(str(with_afni_suffix(Path(pattern))))
    names = sorted(file.relative_to(folder) for file in found if file.name[0] != ".")
    once_each = {header_and_voxels(name)[0]: name for name in names}.values()
    remarks = Remarks()
    files = sorted(once_each, key=lambda file: natural_order(str(file)))
    lengths = _count_volumes(folder, files, remarks)
    remarks.raise_problems()
    if (total := sum(lengths.values())) != len(table):
        volumes = f" with {total} volumes" if total != len(files) else ""
        raise InputError(
            f"{table.path} has {len(table)} rows, but '{pattern}' matches {len(files)} files"
            f"{volumes} in {folder}. Correct the pattern, or name the maps in an 'image' column."
        )
    maps = [Map(file, at if n > 1 else None) for file, n in lengths.items() for at in range(n)]
    parts, people = (
        varying_parts(str(file) for file, _ in maps),
        usual_columns(table, "subject", "id"),
    )
    for column in table.names:
        if column in people:
            _check_order(table, column, maps, parts + list(map(_without_prefix, parts)))
        elif not table.is_numeric(column):
            _check_order(table, column, maps, parts)
        elif len(set(np.round(table.numbers(column)))) == len(table):
            _check_order(table, column, maps, list(filter(_are_codes, parts)))
    runs = [RUN_IN_NAME.findall(str(file)) for file, _ in maps]
    for column in usual_columns(table, "run") if all(runs) else ():
        _check_order(table, column, maps, [tuple(int(found[-1]) for found in runs)])
    _check_volume_order(table, maps)
    return maps


def _count_volumes(folder: Path, files: Iterable[Path], remarks: Remarks) -> dict[Path, int]:
    """A file that cannot be opened counts as one, and `remarks` gets the reason."""
    lengths = dict.fromkeys(files, 1)
    for file in lengths:
        with remarks.collecting():
            if len(shape := open_image(folder / file).shape) > 4:
                raise InputError(f"{folder / file} has shape {shape}. Save it as a 4-D image.")
            lengths[file] = math.prod(shape[3:])
    return lengths


def _without_prefix(part: Parts) -> Parts:
    """A file may call subject 7 of study 81 `00810007`."""
    numbers = [number for number in part if isinstance(number, int)]
    if len(numbers) < len(part):
        return part
    unit = 10
    while min(numbers) // unit != max(numbers) // unit:
        unit *= 10
    return tuple(number % unit for number in numbers)


def _are_codes(part: Parts) -> bool:
    """Whether a part tells all the files apart, and is no mere count, which a rank could match."""
    return len(set(part)) == len(part) and not set(part) <= set(range(len(part) + 1))


def _is_related(in_column: Parts, in_files: Parts) -> bool:
    share = (Counter(in_column) & Counter(in_files)).total() / len(in_files)
    return share > (RELATED_SHARE_OF_CODES if _are_codes(in_files) else RELATED_SHARE)


def _check_order(table: Table, column: str, maps: Sequence[Map], in_files: list[Parts]) -> None:
    """Refuses a column that repeats a part of the files' names in another order."""
    for own in varying_parts((cell or "").removesuffix(".0") for cell in table.text(column)):
        related = [other for other in in_files if _is_related(own, other)]
        if related and own not in related:
            row = next(row for row, part in enumerate(own) if part != related[0][row])
            raise _out_of_order(table, column, row, maps)


def _check_volume_order(table: Table, maps: Sequence[Map]) -> None:
    """Refuses a column that numbers a file's volumes in another order than the rows take them."""
    for column in filter(table.is_numeric, usual_columns(table, "volume")):
        numbers = table.numbers(column)
        for file in {file for file, volume in maps if volume is not None}:
            rows = np.flatnonzero([own.file == file for own in maps])
            in_order = numbers[rows].min() + np.arange(len(rows))
            if np.array_equal(np.sort(numbers[rows]), in_order):
                for row in rows[numbers[rows] != in_order]:
                    raise _out_of_order(table, column, row, maps)


def _out_of_order(table: Table, column: str, row: int, maps: Sequence[Map]) -> InputError:
    return InputError(
        f"{table.path}, line {table.lines[row]}: {column} is '{table.text(column)[row]}', but in "
        f"the order of the maps this row gets {maps[row]}. Name each row's map in an 'image' "
        "column instead."
    )
