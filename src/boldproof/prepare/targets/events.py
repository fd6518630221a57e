"""A run's events table, read as trials with a label each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from boldproof.config.target import Target
from boldproof.core.roles import NEITHER, NO_ROLES, Roles
from boldproof.core.runs import Latent, Run, RunFiles
from boldproof.core.scan import Events
from boldproof.errors import InputError
from boldproof.prepare.targets.labels import (
    as_label,
    as_number,
    class_spellings,
    column_labels,
    may_be_gap,
    named_words,
)
from boldproof.prepare.targets.queries import entities_of, names_in
from boldproof.reading.events import read_events, require_times
from boldproof.reading.tables import Table
from boldproof.types import Bools, Floats, Ints

DEFAULT_COLUMN = "trial_type"
MOST_TRIALS = 20_000
"""In one run: ten a second for over half an hour."""


@dataclass(frozen=True)
class Trials:
    """The rows that have an onset, in its order."""

    path: Path
    rows: Ints
    """Each trial's row in the table."""
    onset: Floats
    duration: Floats
    """NaN where the table gives none."""
    labels: Sequence[str | None]
    """None for a row that has no value, or that the query leaves out."""
    n_untimed: int
    """How many rows have no onset."""
    is_passed_over: bool = False
    """Whether the query leaves out the whole run by its name, as `task == 'seen'` may."""


def timed_rows(table: Table) -> Ints:
    """The rows that have an onset, in its order."""
    if len(table) > MOST_TRIALS:
        raise InputError(
            f"{table.path} has {len(table)} rows; a run may have {MOST_TRIALS} events."
        )
    onset, duration = table.numbers("onset"), table.numbers("duration")
    require_times(table, onset, duration)
    return np.lexsort((duration, onset))[: np.count_nonzero(~np.isnan(onset))]


def read_trials(run: Run | RunFiles, target: Target, latent: Latent = ()) -> Trials:
    """`latent` is the run's, if the target comes from a model of choices."""
    table = read_events(run.events)
    rows = timed_rows(table)
    selected = selected_events(table, run, target)[rows]
    labels = _labels(table, rows, target, latent) if selected.any() else [None] * len(rows)
    is_by_name = bool(target.query) and not any(name in table for name in names_in(target.query))
    return Trials(
        path=table.path,
        rows=rows,
        onset=table.numbers("onset")[rows] + target.onset_shift,
        duration=table.numbers("duration")[rows],
        labels=[label if keep else None for label, keep in zip(labels, selected, strict=True)],
        n_untimed=len(table) - len(rows),
        is_passed_over=is_by_name and len(rows) > 0 and not selected.any(),
    )


def selected_events(table: Table, run: Run | RunFiles, target: Target) -> Bools:
    """The rows of the run's table that `target.query` selects."""
    if not (target.query and len(table)):
        return np.ones(len(table), bool)
    from boldproof.prepare.targets.expressions import selected_rows  # It imports pandas.

    return selected_rows(table, "target.query", target.query, named_words(target), entities_of(run))


def on_a_side(trials: Trials, roles: Roles) -> Trials:
    """Without the labels of the rows that a cross-decoding neither trains nor tests on."""
    if not roles.sides:
        return trials
    pairs = zip(trials.labels, roles.sides, strict=True)
    return replace(trials, labels=[None if side == NEITHER else label for label, side in pairs])


def with_conditions(roles: Roles, trials: Trials, target: Target) -> Roles:
    if not isinstance(target.classes, dict):
        return roles
    return replace(roles, conditions=tuple(_listed_indices(trials, target)))


def encode(trials: Trials, target: Target, roles: Roles = NO_ROLES) -> Events:
    """The trials with their values, for a target whose kind and classes are settled."""
    value = values_of(on_a_side(trials, roles), target)
    value[coinciding(trials, value)] = np.nan
    duration = np.nan_to_num(trials.duration)
    decoded = ~np.isnan(value)
    block = np.arange(len(value)) + len(value)
    own = roles.of(np.flatnonzero(decoded))
    block[decoded] = own.find_blocks(trials.onset[decoded], duration[decoded], value[decoded])
    return Events(trials.onset, duration, value, block, len(target.classes or ()))


def values_of(trials: Trials, target: Target) -> Floats:
    if not target.classes:
        return _amounts(trials)
    return np.array([*target.class_of.values(), np.nan])[_listed_indices(trials, target)]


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


def _labels(table: Table, rows: Ints, target: Target, latent: Latent) -> list[str | None]:
    if target.behaviour:
        return list(map(as_label, latent or [None] * len(rows)))
    if target.function:
        from boldproof.prepare.targets.expressions import computed_labels  # It imports pandas.

        return computed_labels(table, rows, target.function, target)
    column = column_labels(table, target.column or DEFAULT_COLUMN)
    return [column[row] for row in rows]


def _listed_indices(trials: Trials, target: Target) -> list[int]:
    """Each trial's place among the values that the target lists, or -1."""
    listed = list(target.class_of)
    named = class_spellings(filter(None, trials.labels), listed, trials.path)
    index: dict[str | None, int] = {label: listed.index(name) for label, name in named.items()}
    return [index.get(label, -1) for label in trials.labels]


def _amounts(trials: Trials) -> Floats:
    labels = [None if label and may_be_gap(label) else label for label in trials.labels]
    for label, onset in zip(labels, trials.onset, strict=True):
        if label is not None and as_number(label) is None:
            raise InputError(
                f"{trials.path}: the event at {onset:g} s has the value '{label}', but a "
                "continuous target needs numbers. Write n/a for none, or list target.classes."
            )
    return np.array([np.nan if label is None else float(label) for label in labels])
