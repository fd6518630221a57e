"""A run's whole events table, with the onsets and labels that the errors gave it."""

from typing import Any

import numpy as np

from boldproof.config.target import Target
from boldproof.core.runs import Run
from boldproof.core.scan import Events
from boldproof.errors import InputError
from boldproof.prepare.targets.events import DEFAULT_COLUMN, read_trials
from boldproof.prepare.targets.labels import named_words
from boldproof.reading.events import read_events
from boldproof.reading.tables import Table, column_key

Columns = dict[str, list[Any]]


def event_columns(run: Run, clean: Events, new: Events, target: Target) -> Columns:
    """In order of the new onsets."""
    table, trials = read_events(run.events), read_trials(run.events, target)
    onset = table.numbers("onset")
    onset[trials.rows] += new.onset - clean.onset
    columns = {"onset": list(onset), "duration": list(table.numbers("duration"))}
    columns |= _other_columns(table, target)

    changed = np.flatnonzero(np.isfinite(clean.value) & (new.value != clean.value))
    if changed.size and target.function:
        raise InputError(
            "Wrong labels cannot be written to the events files, since target.function computes "
            "them. Save its values in a column, and name that in target.column."
        )
    spelling: dict[float, Any] = {k: name for name, k in target.class_of.items()}
    spelling |= zip(clean.value, trials.labels, strict=True)
    decoded = column_key(target.column or DEFAULT_COLUMN)
    for trial in changed:
        cells = next(cells for name, cells in columns.items() if column_key(name) == decoded)
        cells[trials.rows[trial]] = spelling.get(new.value[trial], new.value[trial])
    order = np.argsort(onset, kind="stable")
    return {name: [cells[row] for row in order] for name, cells in columns.items()}


def _other_columns(table: Table, target: Target) -> Columns:
    columns = {}
    for name in table.names:
        if column_key(name) not in ("onset", "duration"):
            is_default = column_key(name) == column_key(DEFAULT_COLUMN)
            columns[DEFAULT_COLUMN if is_default else name] = _cells(table, name, target)
    return columns


def _cells(table: Table, name: str, target: Target) -> list[Any]:
    """With BIDS's decimal point and its mark of a gap."""
    cells = table.text(name, keep=named_words(target))
    has_decimal_commas = table.is_numeric(name) and any("," in cell for cell in cells if cell)
    return list(table.numbers(name) if has_decimal_commas else cells)
