"""Columns of numbers with no header, as SPM, FSL and AFNI write them."""

import re
from collections.abc import Sequence
from pathlib import Path

from boldproof.errors import InputError
from boldproof.reading.delimited import (
    COMMENT,
    SEPARATORS,
    Cells,
    Line,
    count_filled,
    first_lines,
    is_data,
    split,
    split_line,
    without_mark,
)

UNNAMED = "column_{}"
SAMPLE_LINES, SAMPLE_WIDTH = 3, 200


def parse_headerless(lines: Sequence[Line], path: Path) -> Cells | None:
    """The numbers, as `column_1` and so on, or None if a line above them names the columns."""
    top = first_lines(lines)
    if _starts_with_names(top):
        return None
    sample = [line[:SAMPLE_WIDTH] for line in top[-SAMPLE_LINES:]]
    separator = max(SEPARATORS, key=lambda mark: _count_numbers(sample, mark))
    start = next((at for at, line in enumerate(top) if _is_numbers(line, separator)), None)
    if start is None:
        return None
    width = len(_filled(top[start], separator))
    if any(_is_header(line, separator, width) for line in top[:start]):
        return None
    body = [(at, _spaced(line, separator)) for at, line in lines[start:] if not COMMENT.match(line)]
    rows = list(split(body, separator, path))
    places = sorted({at for _, cells in rows for at, cell in enumerate(cells) if cell.strip()})
    if separator == "," and len(places) == 2:
        return None  # It could be one column, with decimal commas.
    if len(places) > 2 and _counts(_filled(top[start], separator)):
        raise InputError(
            f"{path}, line {rows[0][0]}: these could be values, or the numbers that pandas gives "
            "to columns. Remove the line or, if they are values, write 0.0 for the first."
        )
    for line, cells in rows:
        if (count := count_filled(cells)) != len(places):
            raise InputError(
                f"{path}, line {line}: {count} numbers in a file of {len(places)} columns. "
                "Give every row the same columns."
            )
    header = _names(top[start - 1] if start else "", len(places))
    numbers = [[cells[at] for at in places] for _, cells in rows]
    return Cells(header, numbers, [line for line, _ in rows], separator)


def _starts_with_names(top: Sequence[str]) -> bool:
    """The usual case, told without a look at each of hundreds of cells."""
    names, *rows = (line.split("\t") for line in top[:2])
    is_full = len(names) > 1 and all(len(row) == len(names) for row in rows)
    return is_full and all(name.isidentifier() for name in names) and not is_data(names[0])


def _names(above: str, width: int) -> list[str]:
    """numpy.savetxt writes a header as it was typed, whatever separates the numbers."""
    words = re.findall(r"[^\s,;]+", without_mark(above))
    if COMMENT.match(above) and len(words) == width and not any(map(is_data, words)):
        return words
    return [UNNAMED.format(number + 1) for number in range(width)]


def _count_numbers(lines: Sequence[str], separator: str) -> int:
    return sum(is_data(cell) for line in lines for cell in _filled(line, separator))


def _is_numbers(line: str, separator: str) -> bool:
    """A row with one mistyped number is still a row, to be refused and not skipped."""
    cells = _filled(line, separator)
    return not COMMENT.match(line) and 2 * sum(map(is_data, cells)) > len(cells)


def _is_header(line: str, separator: str, width: int) -> bool:
    """A title or a comment is none, unless it has a word for each column but an index."""
    words = _filled(without_mark(line), separator)
    if not words or any(map(is_data, words)):
        return False
    if COMMENT.match(line):
        return len(words) == width
    return width - len(words) in (0, 1) or (separator != " " and len(words) > 1)


def _counts(cells: Sequence[str]) -> bool:
    return [cell.strip() for cell in cells] == list(map(str, range(len(cells))))


def _filled(line: str, separator: str) -> list[str]:
    return [cell for cell in split_line(_spaced(line, separator), separator) if cell.strip()]


def _spaced(line: str, separator: str) -> str:
    return " ".join(line.split()) if separator == " " else line
