"""Delimited text, split into a header and cells."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from boldproof.errors import InputError

SEPARATORS = ("\t", ";", ",", "|", " ")
HEADER_WITHIN_LINES = 50
HEADER_WITHIN_CHARACTERS = 20_000
NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")

Line = tuple[int, str]
Row = tuple[int, list[str]]


class Cells:
    """Rows of one width. A cell is cut out of the text only when its column is asked for, since
    few of the hundreds of columns in a table of confounds ever are."""

    def __init__(self, text: str, separator: str, lines: Sequence[int], width: int) -> None:
        self.text, self.lines, self.width = text, lines, width
        codes = np.frombuffer(text.encode("ascii", "replace"), np.uint8)
        self._edges = np.concatenate([[-1], np.flatnonzero(codes == ord(separator)), [len(text)]])

    def has_rows_of(self, lengths: Sequence[int]) -> bool:
        """Whether lines of these lengths hold exactly one row each."""
        row_edges = self._edges[:: self.width]
        is_whole = len(self._edges) == len(lengths) * self.width + 1
        return is_whole and np.array_equal(np.diff(row_edges) - 1, lengths)

    def column(self, place: int) -> list[str]:
        starts = self._edges[place :: self.width][: len(self.lines)] + 1
        ends = self._edges[place + 1 :: self.width][: len(self.lines)]
        text = self.text
        return [text[a:b].strip() for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]


def parse(lines: Sequence[Line], path: Path) -> tuple[list[str], Cells, str]:
    """The header's names, the cells below it, and the separator."""
    separator, start = _find_header(lines, path)
    body = lines[start + 1 :]
    names = _names(next(_split(lines[start:], separator, path))[1])
    text = separator.join(line for _, line in body)
    cells = Cells(text, separator, [number for number, _ in body], len(names))
    if separator != " " and '"' not in text and cells.has_rows_of([len(line) for _, line in body]):
        return names, cells, separator
    _, *rows = _split(lines[start:], separator, path)
    if _has_row_numbers(rows, len(names)):
        names = ["", *names]
    text = "\0".join(cell for row in rows for cell in _fit(row, len(names), path))
    return names, Cells(text, "\0", [number for number, _ in rows], len(names)), separator


def _find_header(lines: Sequence[Line], path: Path) -> tuple[str, int]:
    """The separator, and the place of the header: the fullest of the rows that hold no number."""
    top = [line for _, line in lines[:HEADER_WITHIN_LINES]]
    starts = accumulate(map(len, top), initial=0)
    top = [line for line, at in zip(top, starts, strict=False) if at < HEADER_WITHIN_CHARACTERS]
    for separator in SEPARATORS:
        rows = [next(csv.reader([line.strip(" ")], **_dialect(separator))) for line in top]
        filled = [0 if any(map(_is_data, row)) else _count_filled(row) for row in rows]
        start = filled.index(max(filled))
        below = rows[start + 1 :]
        if filled[start] > 1 and 2 * sum(len(row) > 1 for row in below) >= len(below):
            return separator, start
    if any(map(_is_data, re.split(r"[\s;,|]+", top[0]))):
        raise InputError(f"{path} has no header row. Add a first line that names the columns.")
    return "\t", 0


def _split(lines: Sequence[Line], separator: str, path: Path) -> Iterator[Row]:
    reader = csv.reader((line.strip(" ") + "\n" for _, line in lines), **_dialect(separator))
    start = 0
    for row in reader:
        # Otherwise one stray quote would swallow every later row unnoticed.
        spanned = [line.count(separator) for _, line in lines[start : reader.line_num]]
        if len(spanned) > 1 and min(spanned) >= len(row) - 1:
            raise InputError(f"{path}, line {lines[start][0]}: a quote is not closed. Remove it.")
        yield lines[start][0], row
        start = reader.line_num


def _dialect(separator: str) -> dict[str, Any]:
    return {"delimiter": separator, "skipinitialspace": True}


def _names(header: list[str]) -> list[str]:
    return [name.strip().lstrip("#").strip() for name in header]


def _has_row_numbers(rows: Sequence[Row], width: int) -> bool:
    """R gives its row numbers no cell in the header at all."""
    are_wider = all(len(cells) == width + 1 and cells[-1].strip() for _, cells in rows)
    firsts = {cells[0].strip() for _, cells in rows}
    return are_wider and firsts == {str(number + 1) for number in range(len(rows))}


def _fit(row: Row, width: int, path: Path) -> list[str]:
    line, cells = row
    if _count_filled(cells[width:]):
        raise InputError(
            f"{path}, line {line}: {len(cells)} cells under a header of {width}. "
            "Name every column, and put quotes round any cell that holds the separator."
        )
    return (cells + [""] * width)[:width]


def _count_filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _is_data(cell: str) -> bool:
    return cell.strip() == "n/a" or bool(NUMBER.fullmatch(cell.strip()))
