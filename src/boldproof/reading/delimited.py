"""Delimited text, split into a header and rows of one width."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

from boldproof.errors import InputError

SEPARATORS = ("\t", ";", ",", "|", " ")
HEADER_WITHIN_LINES = 50
HEADER_WITHIN_CHARACTERS = 20_000
NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
COMMENT = re.compile(r"\s*(#+(?![A-Z/0]+[!?]|N/?[A-Z]\b)|%+|//)\s*")
"""The mark that starts one. A spreadsheet's #N/A and #VALUE! are cells."""

Line = tuple[int, str]
"""A line's number in the file, and its text."""
Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Cells:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    lines: Sequence[int]
    """Each row's line in the file."""
    separator: str = "\t"
    header_line: int = 0

    def column(self, place: int) -> list[str]:
        return [row[place].strip() for row in self.rows]


def parse(lines: Sequence[Line], path: Path) -> Cells:
    separator, start = _find_header(lines, path)
    (_, header), *rows = split([lines[start], *_uncommented(lines[start + 1 :])], separator, path)
    names = _names(header, rows)
    fitted = [fit(row, len(names), separator, path) for row in rows]
    return Cells(names, fitted, [number for number, _ in rows], separator, lines[start][0])


def split(lines: Sequence[Line], separator: str, path: Path) -> Iterator[Row]:
    if separator != " " and not any('"' in line for _, line in lines):
        # Three times as fast as csv, which counts with fMRIPrep's hundreds of columns.
        yield from ((number, line.split(separator)) for number, line in lines)
        return
    reader = csv.reader((line.strip(" ") + "\n" for _, line in lines), **_dialect(separator))
    start = 0
    for row in reader:
        # Otherwise one stray quote would swallow every later row unnoticed.
        spanned = lines[start : reader.line_num]
        if len(spanned) > 1 and min(line.count(separator) for _, line in spanned) >= len(row) - 1:
            raise InputError(f"{path}, line {lines[start][0]}: a quote is not closed. Remove it.")
        yield lines[start][0], row
        start = reader.line_num


def split_line(line: str, separator: str) -> list[str]:
    return next(csv.reader([line.strip(" ")], **_dialect(separator)))


def fit(row: Row, width: int, separator: str, path: Path) -> list[str]:
    """A short row lacks its last cells. Between spaces, there is no telling which it lacks."""
    line, cells = row
    if len(cells) == width:
        return cells
    if count_filled(cells[width:]) or (separator == " " and len(cells) < width):
        raise InputError(
            f"{path}, line {line}: {len(cells)} cells under a header of {width}. Name every "
            "column, write n/a in empty cells, and put quotes round any that holds the separator."
        )
    return (cells + [""] * width)[:width]


def first_lines(lines: Sequence[Line]) -> list[str]:
    """Those among which a header is sought."""
    top = [line for _, line in lines[:HEADER_WITHIN_LINES]]
    starts = accumulate(map(len, top), initial=0)
    return [line for line, at in zip(top, starts, strict=False) if at < HEADER_WITHIN_CHARACTERS]


def count_filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def is_data(cell: str) -> bool:
    cell = cell.strip().replace("−", "-")
    return cell.casefold() in ("n/a", "#n/a", "nan") or bool(NUMBER.fullmatch(cell))


def without_mark(line: str) -> str:
    """The line, less the mark that makes it a comment."""
    return line[mark.end() :] if (mark := COMMENT.match(line)) else line


def _find_header(lines: Sequence[Line], path: Path) -> tuple[str, int]:
    """The separator, and the place of the header: the fullest of the rows that hold no number."""
    top = first_lines(lines)
    for separator in SEPARATORS:
        rows = [split_line(without_mark(line), separator) for line in top]
        filled = [0 if any(map(is_data, row)) else count_filled(row) for row in rows]
        if separator == " ":  # A title may have more words than the table has columns.
            widths = (len(row) for row in rows if row and is_data(row[0]))
            widest = max(widths, default=max(filled))
            filled = [count if count <= widest else min(count, 2) for count in filled]
        start = filled.index(max(filled))
        while _yields_to_next(top[start:], filled[start:]):
            start += 1
        below = rows[start + 1 :]
        if filled[start] > 1 and 2 * sum(len(row) > 1 for row in below) >= len(below):
            return separator, start
    if _has_data(top[0]):
        raise InputError(f"{path} has no header row. Add a first line that names the columns.")
    return "\t", 0


def _yields_to_next(top: Sequence[str], filled: Sequence[int]) -> bool:
    """Whether a comment only happens to have as many words as the header below it."""
    if len(top) < 3 or not COMMENT.match(top[0]) or filled[1] != filled[0]:
        return False
    return bool(COMMENT.match(top[1])) or not any(filled[2:])


def _uncommented(body: Sequence[Line]) -> Sequence[Line]:
    """Less any line of words that starts with `#`, if the others all start with numbers."""
    kept = [(at, line) for at, line in body if not COMMENT.match(line) or _has_data(line)]
    is_plain = len(kept) < len(body) and all(NUMBER.match(line.lstrip(' "')) for _, line in kept)
    return kept if kept and is_plain else body


def _has_data(line: str) -> bool:
    return any(map(is_data, re.split(r"[\s;,|]+", line)))


def _names(header: list[str], rows: Sequence[Row]) -> list[str]:
    """A lone `#` names a column of row numbers only if the rows have a cell for it."""
    if COMMENT.fullmatch(header[0]) and all(len(cells) < len(header) for _, cells in rows):
        header = header[1:]
    names = [name.strip().lstrip("#").rstrip(",;").strip() for name in header]
    return ["", *names] if rows and _has_row_numbers(rows, len(names)) else names


def _has_row_numbers(rows: Sequence[Row], width: int) -> bool:
    """R gives its row numbers no cell in the header at all."""
    are_wider = all(len(cells) == width + 1 and cells[-1].strip() for _, cells in rows)
    firsts = {cells[0].strip() for _, cells in rows}
    return are_wider and firsts == {str(number + 1) for number in range(len(rows))}


def _dialect(separator: str) -> dict[str, Any]:
    return {"delimiter": separator, "skipinitialspace": True}
