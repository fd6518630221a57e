"""What a query names, and how it sees a run's entities and other cells of text."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from boldproof.core.runs import Run, RunFiles
from boldproof.names import entities_in
from boldproof.prepare.targets.labels import as_number, may_be_gap

Cells = Sequence[str | None]

TEXT = re.compile(r"""'([^']*)'|"([^"]*)\"""")
NAME = re.compile(r"`([^`]+)`|(?<![\w.])([^\W\d]\w*)")
LONG_NAMES = {"sub": "subject", "ses": "session", "acq": "acquisition", "dir": "direction"}


def entities_of(run: Run | RunFiles) -> dict[str, str]:
    """Under their short and their long names. A listed run's number is its place in the list."""
    found = entities_in(run.image.name) | entities_in(run.name) | {"sub": run.subject}
    return found | {LONG_NAMES[key]: label for key, label in found.items() if key in LONG_NAMES}


def names_in(query: str | None) -> list[str]:
    return ["".join(name) for name in NAME.findall(TEXT.sub("", query or ""))]


def as_queried(cells: Cells, name: str, query: str) -> Sequence[Any]:
    """The query says how to read digits, so `run == 1` and `run == '01'` both work."""
    meets_text = rf"(?<!\w){re.escape(name)}`?(\.str\b|(\W|\b(in|not|isin)\b)*')"
    if re.search(meets_text, TEXT.sub("''", query)):
        return cells
    given = set(filter(None, cells))
    if {cell.casefold() for cell in given} <= {"true", "false"}:
        return [cell and cell.casefold() == "true" for cell in cells]
    numbers = {cell: as_number(cell.replace(",", ".")) for cell in given if not may_be_gap(cell)}
    if None in numbers.values():
        return cells
    return [numbers.get(cell or "", np.nan) for cell in cells]
