"""The table that a sweep returns. The error's parameters are the columns before `draw`."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from boldproof.errors import InputError, suggest

Row = dict[str, Any]

SETTING = "param_"
TIMES = ("time_error", "time_preprocess", "time_model")
RESERVED = ("draw", "model", "fold", "failure", "test_rows", "test_data", *TIMES)


def tidy(rows: Sequence[Row], errors: Sequence[Row]) -> pd.DataFrame:
    names = dict.fromkeys(name for row in rows for name in row)
    first = [*dict.fromkeys(name for error in errors for name in error), "draw", "model"]
    first += [*(name for name in names if str(name).startswith(SETTING)), "fold"]
    last = [*(name for name in (*TIMES, "test_rows", "test_data") if name in names), "failure"]
    table = pd.DataFrame(
        rows, columns=[*first, *(n for n in names if n not in first + last), *last]
    )
    for name in first:
        # NaN is to mean that a setting was not given, so pandas must not turn None into it.
        values = [row.get(name, math.nan) for row in rows]
        if any(value is None for value in values):
            table[name] = pd.Series(values, dtype=object)
    return table


def error_columns(table: pd.DataFrame) -> list[str]:
    require(table, "draw")
    return list(table.columns[: table.columns.get_loc("draw")])


def score_columns(table: pd.DataFrame) -> list[str]:
    numeric = table.loc[:, "fold":].select_dtypes("number").dropna(axis=1, how="all")
    return [name for name in numeric if name not in RESERVED]


def setting_labels(table: pd.DataFrame) -> pd.Series:
    """Each row's settings as text, such as `C=10, kernel=rbf`."""
    settings = table.filter(regex=f"^{SETTING}")
    names = [name.removeprefix(SETTING) for name in settings]
    labels = [
        ", ".join(f"{n}={show(v)}" for n, v in zip(names, row, strict=True) if show(v) != "nan")
        for row in settings.astype(object).to_numpy()
    ]
    return pd.Series(labels, table.index, name="settings", dtype=object)


def show(value: Any) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def require(table: pd.DataFrame, *columns: str) -> None:
    for name in columns:
        if name not in table:
            hint = "Sweep with keep_data=True." if name == "test_data" else suggest(name, table)
            raise InputError(f"The table has no column '{name}'. {hint}")


def summarise(table: pd.DataFrame) -> pd.DataFrame:
    """Mean scores over draws and folds, per model, setting and error setting.

    A mean is NaN if any of its rows failed, since the others may be the easy ones.
    """
    keys = [table["model"], setting_labels(table)]
    keys += [hashable(table[name]) for name in error_columns(table)]
    groups = table.groupby(keys, sort=False, dropna=False)
    means = groups[score_columns(table)].agg(lambda scores: scores.mean(skipna=False))
    return means.assign(failed=groups["failure"].count()).reset_index()


def hashable(column: pd.Series) -> pd.Series:
    return column.map(show) if column.dtype == object else column


def print_results(table: pd.DataFrame) -> None:
    """Print `summarise`, one table per model."""
    for model, rows in summarise(table).groupby("model", sort=False):
        unused = ["model", *(name for name in ("settings", "failed") if not rows[name].any())]
        shown = rows.drop(columns=unused).dropna(axis=1, how="all")
        print(model, shown.to_string(index=False, float_format="{:.4g}".format), "", sep="\n")
