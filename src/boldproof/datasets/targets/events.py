"""A run's events table, read as trials with a label each."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

import numpy as np

from boldproof.config.target import Target
from boldproof.datasets.reading.tables import DECIMAL_COMMA, Table, read_table
from boldproof.errors import InputError
from boldproof.imports import import_object
from boldproof.inference.design import find_blocks
from boldproof.injection.fmri.scan import Events
from boldproof.types import Bools, Floats, Ints

DEFAULT_COLUMN = "trial_type"
MOST_TRIALS = 20_000
"""In one run: ten a second for over half an hour."""


@dataclass(frozen=True)
class Trials:
    """The rows that have an onset, in its order."""

    path: Path
    onset: Floats
    duration: Floats
    """NaN where the table gives none."""
    labels: Sequence[str | None]
    """None for a row that has no value, or that the query leaves out."""
    n_untimed: int
    """How many rows have no onset."""


def read_trials(path: Path, target: Target) -> Trials:
    table = read_table(path)
    if len(table) > MOST_TRIALS:
        raise InputError(f"{path} has {len(table)} rows; a run may have {MOST_TRIALS} events.")
    onset, duration = table.numbers("onset"), table.numbers("duration")
    if (wrong := np.isinf(onset) | np.isinf(duration) | (duration < 0)).any():
        raise InputError(
            f"{path}, line {table.lines[int(wrong.argmax())]}: an onset must be finite, and a "
            "duration zero or more seconds."
        )
    order = np.lexsort((duration, onset))[: np.count_nonzero(~np.isnan(onset))]
    labels = _labels(table, order, target) if len(order) else []
    if target.query and len(order):
        chosen = _query(table, target.query)[order]
        labels = [label if keep else None for label, keep in zip(labels, chosen, strict=True)]
    return Trials(
        path, onset[order] + target.onset_shift, duration[order], labels, len(table) - len(order)
    )


def encode(trials: Trials, target: Target) -> Events:
    """The trials with their values, for a target whose kind and classes are settled."""
    value = values_of(trials, target)
    value[coinciding(trials, value)] = np.nan
    duration = np.nan_to_num(trials.duration)
    decoded = ~np.isnan(value)
    block = np.arange(len(value)) + len(value)
    block[decoded] = find_blocks(trials.onset[decoded], duration[decoded], value[decoded])
    return Events(trials.onset, duration, value, block, len(target.classes or ()))


def values_of(trials: Trials, target: Target) -> Floats:
    return _class_indices(trials, target.classes) if target.classes else _amounts(trials)


def coinciding(trials: Trials, value: Floats) -> Bools:
    """The rows that repeat another, and those that give one moment different values."""
    rows_at: dict[tuple[float, float], list[int]] = {}
    duration = np.nan_to_num(trials.duration)
    for row in np.flatnonzero(~np.isnan(value)).tolist():
        rows_at.setdefault((trials.onset[row], duration[row]), []).append(row)
    marked = np.zeros(len(value), bool)
    for rows in (rows for rows in rows_at.values() if len(rows) > 1):
        marked[rows if np.ptp(value[rows]) else rows[1:]] = True
    return marked


def column_labels(table: Table, column: str) -> list[str | None]:
    """Numbers are spelt in one way, however the file has them."""
    if table.is_numeric(column):
        return list(map(_as_label, table.numbers(column).tolist()))
    # One stray word must not turn a column of amounts into classes.
    cells = table.text(column)
    return [c.replace(",", ".") if c and DECIMAL_COMMA.fullmatch(c) else c for c in cells]


def as_number(label: str) -> float | None:
    try:
        number = float(label)
    except ValueError:
        return None
    return number if math.isfinite(number) and "_" not in label else None


def spelling_key(label: str) -> str | float:
    """The same for `Face`, `face` and `face.`, and for `1` and `1.0`."""
    number = as_number(label)
    return normalize("NFKC", label).casefold().rstrip(".") if number is None else number


def _labels(table: Table, order: Ints, target: Target) -> list[str | None]:
    if target.function:
        return _call(target.function, table, order)
    labels = column_labels(table, target.column or DEFAULT_COLUMN)
    return [labels[row] for row in order]


def _as_label(value: object) -> str | None:
    if isinstance(value, float | np.floating):
        return None if math.isnan(value) else repr(float(value)).removesuffix(".0")
    return None if value is None else str(value)


def _call(function: str, table: Table, order: Ints) -> list[str | None]:
    import pandas as pd

    events = table.frame().iloc[order].reset_index(drop=True)
    events.attrs["path"] = table.path
    compute = import_object(function)
    try:
        values = pd.Series(compute(events))
    except Exception as error:  # A user's function may raise anything.
        raise InputError(
            f"target.function '{function}' failed on {table.path}: {type(error).__name__}: {error}"
        ) from error
    if len(values) != len(order):
        raise InputError(
            f"target.function '{function}' gave {len(values)} values for the {len(order)} events "
            f"of {table.path}. Return one a row, with NaN for those that are not decoded."
        )
    if set(values.index) == set(events.index):
        values = values.sort_index()  # The function may have sorted or grouped the rows.
    return [None if pd.isna(value) else _as_label(value) for value in values]


def _query(table: Table, query: str) -> Bools:
    events = table.frame()
    try:
        chosen = np.asarray(events.eval(query, engine="python", local_dict={}, global_dict={}))
    except Exception as error:  # pandas raises whatever the expression does.
        raise InputError(
            f"target.query '{query}' failed on {table.path}: {error}. Its columns are "
            f"{', '.join(table.names)}. Put text in quotes, and names with spaces in backticks."
        ) from error
    if chosen.dtype != bool or chosen.shape != (len(events),):
        raise InputError(f"target.query '{query}' is not a condition. Write one such as gain > 0.")
    return chosen


def class_spellings(labels: Iterable[str], classes: Sequence[str], path: Path) -> dict[str, str]:
    """The class that each of one file's labels names, if it names any."""
    present = set(labels)
    named: dict[str, str] = {}
    for name in classes:
        alike = {label for label in present if spelling_key(label) == spelling_key(name)}
        spellings = alike - (set(classes) - {name})
        if len(spellings) > 1 and as_number(name) is None:
            raise InputError(
                f"{path} has both {' and '.join(map(repr, sorted(spellings)))}. Spell them alike. "
                "If they are different conditions, list both in target.classes or, in events, "
                "select one with target.query."
            )
        named |= dict.fromkeys(spellings, name)
    return named


def _class_indices(trials: Trials, classes: Sequence[str]) -> Floats:
    named = class_spellings(filter(None, trials.labels), classes, trials.path)
    index: dict[str | None, int] = {label: classes.index(name) for label, name in named.items()}
    return np.array([index.get(label, np.nan) for label in trials.labels], float)


def _amounts(trials: Trials) -> Floats:
    for label, onset in zip(trials.labels, trials.onset, strict=True):
        if label is not None and as_number(label) is None:
            raise InputError(
                f"{trials.path}: the event at {onset:g} s has the value '{label}', but a "
                "continuous target needs numbers. Write n/a for none, or list target.classes."
            )
    return np.array([np.nan if label is None else float(label) for label in trials.labels])
