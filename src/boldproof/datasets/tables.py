"""Users' tables, as people and spreadsheets save them."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import charset_normalizer
import numpy as np

from boldproof.datasets.paths import require_file
from boldproof.errors import InputError, suggest
from boldproof.types import Floats

if TYPE_CHECKING:
    import pandas as pd

LARGEST_TABLE = 200 * 2**20
"""Bytes. fMRIPrep's confounds for an hour of fast scanning take about a third of this."""
HEADER_WITHIN = 50
SEPARATORS = ("\t", ";", ",", "|", " ")
MISSING = frozenset({"", "n/a", "N/A", "#N/A", "NA", "<NA>", "NaN", "nan", "NAN"})
MISSING_NUMBER = frozenset({"", "n/a", "#n/a", "na", "<na>", "none", "null"})
DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+([eE][+-]?\d+)?")
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def plain(name: str) -> str:
    """A column's name as BIDS would spell it: `Trial Type` becomes `trial_type`."""
    return "_".join(name.casefold().replace("-", " ").split())


@dataclass(frozen=True)
class Table:
    """Cells as text. Columns are found whatever their letter case and spacing."""

    path: Path
    names: tuple[str, ...]
    rows: Sequence[Sequence[str]]
    lines: Sequence[int]
    """Each row's line in the file, for messages."""
    separator: str

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, name: str) -> bool:
        return _loose(name) in self._places

    def text(self, name: str) -> list[str | None]:
        """A column's cells, with None for missing ones."""
        return [None if cell in MISSING else cell for cell in self._cells(name)]

    def numbers(self, name: str) -> Floats:
        """A column's numbers, with NaN for missing ones."""
        cells = self._cells(name)
        values = [self._number(cell) for cell in cells]
        if None in values:
            row = values.index(None)
            raise InputError(
                f"{self.path}, line {self.lines[row]}: '{cells[row]}' in column '{name}' is not a "
                "number. Write numbers like 1234.5, and n/a where there is none."
            )
        return np.array(values, dtype=float)

    def is_numeric(self, name: str) -> bool:
        return all(self._number(cell) is not None for cell in self._cells(name))

    def frame(self) -> "pd.DataFrame":
        """The table in pandas, with each column under its own name and its plain one."""
        import pandas as pd

        columns = {
            name: self.numbers(name) if self.is_numeric(name) else self.text(name)
            for name in self.names
        }
        return pd.DataFrame({plain(name): column for name, column in columns.items()} | columns)

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place, name in enumerate(self.names):
            places.setdefault(_loose(name), []).append(place)
        return places

    def _cells(self, name: str) -> list[str]:
        if name not in self:
            raise InputError(f"{self.path} has no column '{name}'. {suggest(name, self.names)}")
        places = self._places[_loose(name)]
        places = [place for place in places if self.names[place] == name] or places
        first, *others = ([row[place].strip() for row in self.rows] for place in places)
        if any(other != first for other in others):
            raise InputError(f"{self.path} has {len(places)} columns called '{name}'. Rename one.")
        return first

    def _number(self, cell: str) -> float | None:
        try:
            return None if "_" in cell else float(cell)
        except ValueError:
            cell = cell.replace("−", "-")
        if cell.casefold() in MISSING_NUMBER:
            return np.nan
        if THOUSANDS.fullmatch(cell) and not self._has_decimal_commas:
            raise InputError(
                f"{self.path}: the comma in '{cell}' could mark decimals or thousands. "
                "Save the table with decimal points and no thousands separator."
            )
        return float(cell.replace(",", ".")) if _is_number(cell) else None

    @cached_property
    def _has_decimal_commas(self) -> bool:
        cells = (cell.strip() for row in self.rows for cell in row)
        return self.separator == ";" or any(
            DECIMAL_COMMA.fullmatch(cell) and not THOUSANDS.fullmatch(cell) for cell in cells
        )


def read_table(path: Path) -> Table:
    """A delimited text file, less any title, empty rows and unnamed columns such as an index."""
    numbered = [
        (number, line) for number, line in enumerate(_read_lines(path), 1) if line.strip(' \t,;|"')
    ]
    if not numbered:
        raise InputError(f"{path} is empty. It should be a table with a header row.")
    try:
        separator, start = _find_header([line for _, line in numbered[:HEADER_WITHIN]], path)
        (_, header), *body = _split(numbered[start:], separator)
    except csv.Error as error:
        raise InputError(f"{path} is not a readable table: {error}. Check its quotes.") from error
    names = [name.strip().lstrip("#").strip() for name in header]
    if body and all(len(row) == len(names) + 1 and row[-1].strip() for _, row in body):
        names = _with_index_column(names, [row[0] for _, row in body])
    rows = [_fit(row, len(names), path, line) for line, row in body]
    if not all(names):
        rows = [[cell for cell, name in zip(row, names, strict=True) if name] for row in rows]
    return Table(path, tuple(filter(None, names)), rows, [line for line, _ in body], separator)


def _read_lines(path: Path) -> list[str]:
    require_file(path)
    if path.stat().st_size > LARGEST_TABLE:
        raise InputError(f"{path} is over {LARGEST_TABLE >> 20} MB, too large for such a table.")
    encodings = ["utf_8", "utf_16", "cp1252"]
    text = charset_normalizer.from_path(path, cp_isolation=encodings, threshold=1.0).best()
    if text is None or "\0" in str(text):
        raise InputError(f"{path} is not a text table. Save it as tab-separated UTF-8 text.")
    return str(text).lstrip("\ufeff").splitlines()


def _find_header(lines: list[str], path: Path) -> tuple[str, int]:
    """The separator, and the place of the header: the fullest of the rows that hold no number."""
    numbered = list(enumerate(lines))
    for separator in SEPARATORS:
        rows = list(_split(numbered, separator))
        filled = {place: sum(bool(cell.strip()) for cell in row) for place, row in rows}
        wordy = [place for place, row in rows if not any(map(_is_data, row))]
        if not wordy:
            continue
        start = max(wordy, key=filled.__getitem__)
        widths = [len(row) for place, row in rows if place > start]
        if filled[start] > 1 and 2 * sum(width > 1 for width in widths) >= len(widths):
            return separator, start
    if any(map(_is_data, re.split(r"[\s;,|]+", lines[0]))):
        raise InputError(f"{path} has no header row. Add a first line that names the columns.")
    return "\t", 0


def _split(numbered: list[tuple[int, str]], separator: str) -> Iterator[tuple[int, list[str]]]:
    if separator != " " and not any('"' in line for _, line in numbered):
        # Several times quicker than the csv module on wide tables of confounds.
        yield from ((number, line.split(separator)) for number, line in numbered)
        return
    lines = (line.strip(" ") + "\n" for _, line in numbered)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 0
    for row in reader:
        yield numbered[start][0], row
        start = reader.line_num


def _with_index_column(names: list[str], first_cells: list[str]) -> list[str]:
    """R leaves the header of its row numbers out altogether."""
    counts = all(cell.strip().isdigit() for cell in first_cells)
    return ["", *names] if counts and str(len(first_cells)) in first_cells else names


def _fit(row: list[str], width: int, path: Path, line: int) -> list[str]:
    if len(row) == width:
        return row
    if any(cell.strip() for cell in row[width:]):
        raise InputError(
            f"{path}, line {line}: {len(row)} cells under a header of {width}. "
            "Name every column, and put quotes round any cell that holds the separator."
        )
    return (row + [""] * width)[:width]


def _loose(name: str) -> str:
    return plain(name).replace("_", "")


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", cell))


def _is_data(cell: str) -> bool:
    return _is_number(cell.strip()) or cell.strip() == "n/a"
