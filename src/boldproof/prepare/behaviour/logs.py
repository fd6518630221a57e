"""The events tables of a study, read as the trials that a model of choices takes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from boldproof.behaviour import ChoiceModel
from boldproof.config.behaviour import Behaviour
from boldproof.config.target import Target
from boldproof.core.runs import EventFiles
from boldproof.errors import InputError, suggest
from boldproof.prepare.behaviour.codings import option_numbers
from boldproof.prepare.behaviour.fitted import RunTrials
from boldproof.prepare.targets.events import timed_rows
from boldproof.prepare.targets.labels import column_labels, named_words, spelling_key
from boldproof.reading.events import read_events
from boldproof.reading.tables import Table, column_key
from boldproof.types import Floats, Ints

ONE_ROW = "Put all that belongs to a trial in one row"
SHORTEST_STEM = 4
FEWEST_CHANGES = 10
"""Chance would hardly have so many changes of trial all come after an even number of rows."""


@dataclass(frozen=True)
class Log:
    """One run's events."""

    run: str
    table: Table
    rows: Ints
    """Those that have an onset, in its order."""
    selected: Ints
    """The places among `rows` of those that the model's query selects."""

    @classmethod
    def read(cls, run: str, files: EventFiles, settings: Behaviour) -> "Log":
        table = read_events(files)
        rows = timed_rows(table)
        if not (settings.query and len(rows)):
            return cls(run, table, rows, np.arange(len(rows)))
        from boldproof.prepare.targets.expressions import selected_rows  # It imports pandas.

        words = named_words(Target(query=settings.query))
        chosen = selected_rows(table, "target.behaviour.query", settings.query, words)
        return cls(run, table, rows, np.flatnonzero(chosen[rows]))

    def labels(self, column: float | str) -> list[str | None]:
        """Of the selected events."""
        if not (isinstance(column, str) and len(self.selected)):
            return [str(column)] * len(self.selected)
        cells = column_labels(self.table, column)
        return [cells[row] for row in self.rows[self.selected]]

    def numbers(self, column: float | str) -> Floats:
        if not (isinstance(column, str) and len(self.selected)):
            return np.full(len(self.selected), np.nan if isinstance(column, str) else column)
        return self.table.numbers(column)[self.rows[self.selected]]


def settle_columns(settings: Behaviour, model: ChoiceModel, logs: Sequence[Log]) -> Behaviour:
    """`settings` with the events' name, or a number, for each of the model's columns."""
    needed = ["choice", *model.columns, *model.defaults]
    if unknown := [name for name in settings.columns if name not in needed]:
        raise InputError(
            f"columns: the model takes no '{unknown[0]}'. It takes {', '.join(needed)}. Write the "
            "model's name first and the events' second, as in {choice: response}."
        )
    tables = [log.table for log in logs if len(log.selected)]
    if not tables:
        fix = f"Check the query '{settings.query}'" if settings.query else "None has an onset"
        raise InputError(f"no event is left to fit. {fix}.")
    absent = {n: float(v) for n, v in model.defaults.items() if all(n not in t for t in tables)}
    for name in sorted(absent.keys() - settings.columns.keys()):
        _refuse_lookalike(name, absent[name], tables)
    columns: dict[str, float | str] = {name: name for name in needed} | absent | settings.columns
    for table in tables:
        lacking = {
            n: own for n, own in columns.items() if isinstance(own, str) and own not in table
        }
        if lacking:
            names = ", ".join(f"'{own}'" for own in lacking.values())
            raise InputError(
                f"{table.path} has no column {names}. Name the right one with `columns: "
                f"{{{': ..., '.join(lacking)}: ...}}`. {suggest(names, table.names)}"
            )
    return settings.model_copy(update={"columns": columns})


def _refuse_lookalike(name: str, default: float, tables: Sequence[Table]) -> None:
    """Such as `cert` for `certain`, or `win_prob` for `probability`."""
    for own in dict.fromkeys(own for table in tables for own in table.names):
        if column_key(name)[:SHORTEST_STEM] in column_key(own) and len(name) >= SHORTEST_STEM:
            raise InputError(
                f"the events have no column '{name}', but they have '{own}'. Write `columns: "
                f"{{{name}: {own}}}` if that is it, and else `columns: {{{name}: {default:g}}}`."
            )


def read_choices(
    episodes: Sequence[Sequence[Log]], settings: Behaviour, model: ChoiceModel
) -> tuple[list[RunTrials], dict[str, Floats]]:
    """One subject's trials with a choice. Learning starts afresh with each episode."""
    runs, parts, codes = [], [], dict[tuple[str, str | float], int]()
    for episode in episodes:
        has_begun = False
        for log in episode:
            run, columns = _read_run(log, settings, model, codes)
            columns["is_first"] = (np.arange(len(run.places)) == 0) * float(not has_begun)
            has_begun |= bool(run.places)
            runs.append(run)
            parts.append(columns)
    joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    for name in model.may_lack:
        if len(joined[name]) and np.isnan(joined[name]).all():
            raise InputError(
                f"no row with a choice has a value in '{settings.columns[name]}', in "
                f"{episodes[0][0].table.path} or the subject's other runs. {ONE_ROW}."
            )
    return runs, joined


def _read_run(
    log: Log, settings: Behaviour, model: ChoiceModel, codes: dict[tuple[str, str | float], int]
) -> tuple[RunTrials, dict[str, Floats]]:
    """`codes` gathers a number for each name in the columns that hold names."""
    logged = log.labels(settings.columns["choice"])
    columns = {"choice": np.array(option_numbers(logged, settings), float)}
    is_made = columns["choice"] >= 0
    is_trial = np.array([value is not None for value in logged], bool)
    rows = log.rows[log.selected][is_made]
    for name in (*model.columns, *model.defaults):
        own = settings.columns[name]
        if name in model.labels:
            keys = (label and (name, spelling_key(label)) for label in log.labels(own))
            columns[name] = np.array(
                [codes.setdefault(k, len(codes)) if k else np.nan for k in keys]
            )
        else:
            columns[name] = log.numbers(own)
        is_trial |= isinstance(own, str) & ~np.isnan(columns[name])
        _require_values(log.table, rows, own, columns[name][is_made], name in model.may_lack)
    made = {name: column[is_made] for name, column in columns.items()}
    _refuse_doubled(log.table, np.nan_to_num(list(made.values())))
    run = RunTrials(
        name=log.run,
        n_events=len(log.rows),
        n_missed=int(np.sum(is_trial & ~is_made)),
        places=log.selected[is_made].tolist(),
        rows=np.take(log.table.index, rows).tolist(),
        onsets=log.table.numbers("onset")[rows].tolist(),
    )
    return run, made


def _require_values(
    table: Table, rows: Ints, column: float | str, values: Floats, may_lack: bool
) -> None:
    wrong = np.isinf(values) if may_lack else ~np.isfinite(values)
    if wrong.any():
        raise InputError(
            f"{table.path}, line {table.lines[rows[wrong.argmax()]]}: there is a choice, but no "
            f"value in '{column}'. Write 0 for an amount that is nothing. {ONE_ROW}, or leave such "
            "rows out with target.behaviour.query."
        )


def _refuse_doubled(table: Table, columns: Floats) -> None:
    first, second = columns[:, 0::2], columns[:, 1::2]
    if np.array_equal(first, second) and np.diff(first).any(axis=0).sum() >= FEWEST_CHANGES:
        raise InputError(
            f"in {table.path} every trial comes twice, such as once for the offer and once for the "
            "feedback. Select one row a trial with target.behaviour.query."
        )
