"""A study's `target.function` and `target.query`, which see the events in pandas."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from boldproof.config.target import Target
from boldproof.errors import InputError
from boldproof.imports import import_object
from boldproof.prepare.targets.labels import as_label, named_words
from boldproof.prepare.targets.queries import as_queried
from boldproof.reading.tables import Table, plain
from boldproof.types import Bools, Floats, Ints

COMPARISON_WITH_TEXT = re.compile(r"""(\w+|`[^`]+`)\s*[!=]=\s*['"]([^'"]*)['"]""")


def computed_labels(table: Table, rows: Ints, function: str, target: Target) -> list[str | None]:
    """The function's label for each of `rows`, which it sees in that order."""
    events = _frame(table, named_words(target)).iloc[rows].reset_index(drop=True)
    events.attrs["path"] = table.path
    compute = import_object(function)
    try:
        values = pd.Series(compute(events))
    except Exception as error:  # A user's function may raise anything.
        raise InputError(
            f"target.function '{function}' failed on {table.path}: {type(error).__name__}: {error}"
        ) from error
    if len(values) != len(rows):
        raise InputError(
            f"target.function '{function}' gave {len(values)} values for the {len(rows)} events "
            f"of {table.path}. Return one a row, with NaN for those that are not decoded."
        )
    if set(values.index) == set(events.index):
        values = values.sort_index()  # The function may have sorted or grouped the rows.
    return [None if pd.isna(value) else as_label(value) for value in values]


def selected_rows(
    table: Table, key: str, query: str, words: set[str], entities: Mapping[str, str] | None = None
) -> Bools:
    """`key` is the query's place in the study file, and `words` do not mark a gap.

    The query also sees the run's `entities`, unless a column has the same name.
    """
    events = _frame(table, words)
    _refuse_text_that_is_lost(key, query, table, events)
    further = {name: label for name, label in (entities or {}).items() if name not in events}
    for name, label in further.items():
        events[name] = as_queried([label], name, query)[0]
    return evaluate_query(events, key, query, str(table.path), [*table.names, *further])


def evaluate_query(
    rows: pd.DataFrame, key: str, query: str, origin: str, columns: Sequence[str]
) -> Bools:
    """`key` is the query's place in the study file."""
    try:
        chosen = np.asarray(rows.eval(query, engine="python", local_dict={}, global_dict={}))
    except Exception as error:  # pandas raises whatever the expression does.
        raise InputError(
            f"{key} '{query}' failed on {origin}: {error}. Its columns are "
            f"{', '.join(columns)}. Put text in quotes, and names with spaces in backticks."
        ) from error
    if chosen.dtype != bool or chosen.shape != (len(rows),):
        raise InputError(f"{key} '{query}' is not a condition. Write one such as gain > 0.")
    return chosen


def _refuse_text_that_is_lost(key: str, query: str, table: Table, events: pd.DataFrame) -> None:
    """`rt != 'n/a'` would keep every row, as that cell is missing by the time it is compared."""
    for column, text in COMPARISON_WITH_TEXT.findall(query):
        name = column.strip("`")
        is_in_file = name in events and text in table.text(name, keep=[text])
        if is_in_file and text not in events[name].tolist():
            raise InputError(
                f"{key} '{query}': in the column '{name}' of {table.path}, '{text}' is not "
                f"read as text. For missing values, write {column}.isna() or {column}.notna(). "
                "Write numbers, True and False without quotes."
            )


def _frame(table: Table, words: set[str]) -> pd.DataFrame:
    """Each column under its own name and its plain one."""
    columns = {name: _typed(table, name, words) for name in table.names}
    return pd.DataFrame({plain(name): column for name, column in columns.items()} | columns)


def _typed(table: Table, name: str, words: set[str]) -> Floats | Sequence[str | bool | None]:
    """Among numbers, even the `words` that the study names mark a gap."""
    cells = table.text(name)
    # As text, `False` would be true in a user's function, and unequal to False in a query.
    if any(cells) and all(cell.casefold() in ("true", "false") for cell in cells if cell):
        return [cell and cell.casefold() == "true" for cell in cells]
    cells = table.text(name, keep=words)
    if not table.is_numeric(name):
        return cells
    numbers = table.numbers(name)
    holds_only_words = np.isnan(numbers).all() and not words.isdisjoint(cells)
    return cells if holds_only_words else numbers
