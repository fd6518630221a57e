"""A run's events: one table, or one file a condition in FSL's three-column format."""

from collections.abc import Mapping
from itertools import combinations
from pathlib import Path

import numpy as np

from boldproof.errors import InputError
from boldproof.reading.headerless import UNNAMED
from boldproof.reading.tables import Table, is_blank, make_table, read_table
from boldproof.types import Floats

COLUMNS = ("onset", "duration", "weight")


def read_events(files: Path | Mapping[str, Path]) -> Table:
    """Files of conditions make one table, whose `trial_type` is the condition's name.

    Its `index` then has each event's row in its own file.
    """
    if isinstance(files, Path):
        return read_table(files)
    names = sorted(files)
    events = {name: _three_columns(files[name]) for name in names}
    for name, other in combinations(names, 2):
        if events[name] and [*events[name].values()] == [*events[other].values()]:
            raise InputError(
                f"The conditions '{name}' and '{other}' have the very same events, in "
                f"{files[name]} and {files[other].name}. Give each its own file."
            )
    rows = [(*event, name) for name in names for event in events[name].values()]
    index = [row for name in names for row in events[name]]
    return make_table(files[names[0]], (*COLUMNS, "trial_type"), rows, index)


def require_times(table: Table, onset: Floats, duration: Floats) -> None:
    if (wrong := np.isinf(onset) | np.isinf(duration) | (duration < 0)).any():
        raise InputError(
            f"{table.path}, line {table.lines[int(wrong.argmax())]}: an onset must be finite, and "
            "a duration zero or more seconds."
        )


def _three_columns(path: Path) -> dict[int, list[float]]:
    """By row. FSL marks a condition that never occurred by an empty file, or a weight of zero."""
    if is_blank(path):
        return {}
    table = read_table(path, needs_header=False)
    if len(table.names) != len(COLUMNS):
        raise InputError(
            f"{path} has {len(table.names)} columns. A condition's file needs three: onset, "
            "duration and weight, with one row an event. Write 1 for the weight if there is none."
        )
    names = list(table.names)
    if names[0] != UNNAMED.format(1):
        weights = [name for name in names if name not in map(table.name_of, COLUMNS[:2])]
        names = [*COLUMNS[:2], *weights]
    events = np.column_stack([table.numbers(name) for name in names])
    onset, duration, weight = events.T
    require_times(table, onset, duration)
    if len(events) > 1 and (onset < duration).all() and (duration < weight).all():
        raise InputError(
            f"{path} looks like AFNI's timing, with a row of onsets for each run. Give each run "
            "three columns: onset, duration and weight. timing_tool.py can list the events."
        )
    is_on_or_off = np.isin(weight, (0, 1)).all()
    occurred = weight != 0 if is_on_or_off else events.any(axis=1)
    return dict(
        zip(np.array(table.index)[occurred].tolist(), events[occurred].tolist(), strict=True)
    )
