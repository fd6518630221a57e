"""BIDS's `participants.tsv`: a row for each subject."""

import re
from collections.abc import Sequence
from pathlib import Path

from boldproof.errors import InputError
from boldproof.reading.files import natural_order
from boldproof.reading.tables import Table, read_table

KEY = "participant_id"


class Participants:
    """Subjects are found however they are spelt: `sub-01`, `01` and `1` are one."""

    def __init__(self, path: Path) -> None:
        self.table: Table = read_table(path)
        if KEY not in self.table:
            raise InputError(
                f"{path} has no column '{KEY}', only {', '.join(self.table.names)}. Give that "
                "name to the column of the subjects' labels."
            )
        self.names = [name for name in self.table.names if name != self.table.name_of(KEY)]
        self._rows: dict[object, list[int]] = {}
        for row, label in enumerate(self.table.text(KEY)):
            self._rows.setdefault(_key(label or ""), []).append(row)

    def column(self, name: str, subjects: Sequence[str]) -> list[str | None]:
        """Each subject's cell, with None for a gap or a subject who is not listed."""
        cells, found = covariate_cells(self.table, name), {}
        for subject in dict.fromkeys(subjects):
            rows = self._rows.get(_key(subject), [])
            if len({cells[row] for row in rows}) > 1:
                lines = " and ".join(str(self.table.lines[row]) for row in rows)
                raise InputError(
                    f"{self.table.path}, lines {lines}: sub-{subject} has more than one '{name}'. "
                    "Keep one row for each subject."
                )
            found[subject] = cells[rows[0]] if rows else None
        return [found[subject] for subject in subjects]


def covariate_cells(table: Table, name: str) -> list[str | None]:
    """Numbers are spelt with a point, by the table's own rules for commas."""
    cells = table.text(name)
    if not table.is_numeric(name):
        return cells
    return [cell and cell.replace(",", ".").replace("−", "-") for cell in cells]


def _key(label: str) -> object:
    return natural_order(re.sub(r"^sub-|\.0$", "", label.casefold()))
