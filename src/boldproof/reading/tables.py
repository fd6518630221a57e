"""Users' tables, as people and spreadsheets save them."""

import csv
import re
from bisect import bisect
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from unicodedata import normalize

import numpy as np

from boldproof.errors import InputError, suggest
from boldproof.reading.delimited import NUMBER, Cells, parse
from boldproof.reading.files import require_file
from boldproof.reading.headerless import parse_headerless
from boldproof.types import Floats

LARGEST_TABLE = 200 * 2**20
"""Bytes. fMRIPrep's confounds for an hour of fast scanning take about a third of this."""
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
CONTENT = re.compile(r'[^\s,;|"]')
MISSING = frozenset({"", "n/a", "N/A", "#N/A", "NA", "<NA>", "NaN", "nan", "NAN"})
GAP_WORDS = frozenset({"na", "none", "null"})
"""In any letter case, they mark a gap among numbers. They could also name a class."""
MISSING_NUMBER = GAP_WORDS | {marker.casefold() for marker in MISSING}
INFINITE = ("inf", "-inf")
DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+([eE][+-]?\d+)?")
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


@cache
def plain(name: str) -> str:
    """A column's name as BIDS would spell it: `Trial Type` becomes `trial_type`."""
    return "_".join(name.casefold().replace("-", " ").split())


@dataclass(frozen=True)
class Table:
    """Cells as text. Columns are found whatever their letter case and spacing."""

    path: Path
    cells: Cells
    index: Sequence[int]
    """Each row's number, as pandas gives it: from 0, and rows of empty cells count."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(filter(None, self.cells.header))

    @property
    def lines(self) -> Sequence[int]:
        """Each row's line in the file, for messages."""
        return self.cells.lines

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, name: str) -> bool:
        return column_key(name) in self._places

    def name_of(self, name: str) -> str:
        """A column's name as the file spells it."""
        if name not in self:
            raise InputError(f"{self.path} has no column '{name}'. {suggest(name, self.names)}")
        return (
            name
            if name in self.cells.header
            else self.cells.header[self._places[column_key(name)][0]]
        )

    def text(self, name: str, keep: Collection[str] = ()) -> list[str | None]:
        """A column's cells, with None for every marker of a gap that is not in `keep`."""
        missing = MISSING.difference(keep)
        return [None if cell in missing else normalize("NFC", cell) for cell in self._cells(name)]

    def numbers(self, name: str) -> Floats:
        """A column's numbers, with NaN for missing ones."""
        cells = self._cells(name)
        values = self._numbers(cells)
        if None in values:
            row = values.index(None)
            raise InputError(
                f"{self.path}, line {self.lines[row]}: '{cells[row]}' in column '{name}' is not a "
                "number. Write numbers like 1234.5, and n/a where there is none."
            )
        return np.array(values, dtype=float)

    def is_numeric(self, name: str) -> bool:
        return None not in self._numbers(self._cells(name))

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place, name in enumerate(self.cells.header):
            places.setdefault(column_key(name), []).append(place)
        return places

    def _cells(self, name: str) -> list[str]:
        places = self._places[column_key(self.name_of(name))]
        places = [place for place in places if self.cells.header[place] == name] or places
        first, *others = map(self.cells.column, places)
        if any(other != first for other in others):
            raise InputError(f"{self.path} has {len(places)} columns called '{name}'. Rename one.")
        return first

    def _numbers(self, cells: list[str]) -> list[float | None]:
        with suppress(ValueError):
            if "_" not in "".join(cells):  # Python alone reads 1_2 as twelve.
                return [np.nan if cell == "n/a" else float(cell) for cell in cells]
        self._refuse_thousands(cells)
        return list(map(_number, cells))

    def _refuse_thousands(self, cells: list[str]) -> None:
        if not any(map(DECIMAL_COMMA.fullmatch, cells)):
            return
        has_points = any("." in cell and NUMBER.fullmatch(cell) for cell in cells)
        doubtful = [cell for cell in cells if THOUSANDS.fullmatch(cell)]
        if doubtful and (has_points or not self._has_decimal_commas):
            examples = {"," in cell: f"'{cell}'" for cell in doubtful}.values()
            raise InputError(
                f"{self.path}: the mark in {' or '.join(examples)} could separate decimals or "
                "thousands. Save the table with decimal points and no thousands separator."
            )

    @cached_property
    def _has_decimal_commas(self) -> bool:
        cells = (cell.strip() for row in self.cells.rows for cell in row)
        return self.cells.separator == ";" or any(
            DECIMAL_COMMA.fullmatch(cell) and not THOUSANDS.fullmatch(cell) for cell in cells
        )


def read_table(path: Path, *, needs_header: bool = True) -> Table:
    """A delimited text file, less any title, empty rows and unnamed columns such as an index."""
    text = _read_text(path).splitlines()
    if not (lines := [(at, line) for at, line in enumerate(text, 1) if CONTENT.search(line)]):
        raise InputError(f"{path} is empty. It should be a table with a header row.")
    try:
        numbers = None if needs_header else parse_headerless(lines, path)
        cells = numbers or parse(lines, path)
        return Table(path, cells, _number_rows(cells, text))
    except csv.Error as error:
        raise InputError(f"{path} is not a readable table: {error}. Check its quotes.") from error


def _number_rows(cells: Cells, text: list[str]) -> list[int]:
    below = enumerate(text[cells.header_line :], cells.header_line + 1)
    empty = [at for at, line in below if not CONTENT.search(line) and line.strip(" ")]
    return [row + bisect(empty, line) for row, line in enumerate(cells.lines)]


def make_table(
    path: Path, header: Sequence[str], rows: Sequence[Sequence[object]], index: Sequence[int] = ()
) -> Table:
    """A table of values that were worked out from `path`."""
    text = [list(map(str, row)) for row in rows]
    return Table(path, Cells(header, text, range(1, len(rows) + 1)), index or range(len(rows)))


def is_blank(path: Path) -> bool:
    return not CONTENT.search(_read_text(path))


def _read_text(path: Path) -> str:
    import charset_normalizer  # A start with nothing to do reads no table.

    require_file(path)
    if path.stat().st_size > LARGEST_TABLE:
        raise InputError(f"{path} is over {LARGEST_TABLE >> 20} MB, too large for such a table.")
    readings = charset_normalizer.from_path(path, cp_isolation=ENCODINGS, threshold=np.inf)
    text = max(readings, key=lambda reading: reading.multi_byte_usage, default=None)
    if text is None or "\0" in str(text):
        raise InputError(f"{path} is not a text table. Save it as tab-separated UTF-8 text.")
    return str(text).lstrip("\ufeff")


def _number(cell: str) -> float | None:
    cell = normalize("NFKC", cell).replace("−", "-").casefold()
    if cell in MISSING_NUMBER:
        return np.nan
    return float(cell.replace(",", ".")) if NUMBER.fullmatch(cell) or cell in INFINITE else None


def column_key(name: str) -> str:
    """The same for all the spellings that find one column."""
    return plain(name).replace("_", "")
