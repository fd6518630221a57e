"""One panel per error setting, for one model of a sweep."""

import math

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from boldproof.errors import InputError, suggest
from boldproof.sweeping.table import error_columns, require, setting_labels, show

PANELS_ACROSS = 4


def panels(
    table: pd.DataFrame, model: str | None, columns: list[str], spare: int = 0
) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]], list[Axes]]:
    """A figure, each panel with its rows (the first draw's folds), and `spare` empty panels."""
    rows = _one_model(table, model)
    require(rows, *columns)
    rows = rows[rows["draw"] == rows["draw"].min()].dropna(subset=columns)
    if rows.empty:
        raise InputError(f"No row of this model has {' and '.join(columns)}. See 'failure'.")
    names = error_columns(table)
    titles = [", ".join(f"{n}={show(row[n])}" for n in names) for _, row in rows.iterrows()]
    groups = list(rows.groupby(pd.Series(titles, rows.index), sort=False))
    count = len(groups) + spare
    down = math.ceil(count / PANELS_ACROSS)
    across = math.ceil(count / down)
    figure = plt.figure(figsize=(3.2 * across + 0.8, 3.1 * down + 0.3), layout="compressed")
    figure.suptitle(literal(f"{rows['model'].iloc[0]} {setting_labels(rows).iloc[0]}"))
    axes = [figure.add_subplot(down, across, k + 1) for k in range(count)]
    for ax, (title, _) in zip(axes, groups, strict=False):
        ax.set_title(literal(title))
    filled = [(ax, part) for ax, (_, part) in zip(axes, groups, strict=False)]
    return figure, filled, axes[len(groups) :]


def literal(text: object) -> str:
    """Text that matplotlib will not read as mathematics."""
    return str(text).replace("$", r"\$")


def _one_model(table: pd.DataFrame, model: str | None) -> pd.DataFrame:
    names = table["model"].unique()
    if model not in names and (model is not None or len(names) > 1):
        raise InputError(f"Name one of the table's models. {suggest(model, names)}")
    rows = table if model is None else table[table["model"] == model]
    if len(settings := setting_labels(rows).unique()) > 1:
        raise InputError(
            f"The model has {len(settings)} settings ({'; '.join(settings[:3])}). Keep the rows "
            "of one, as in table[table.param_C == 1]."
        )
    return rows
