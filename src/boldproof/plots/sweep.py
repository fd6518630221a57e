"""Figures of a sweep's scores. Each function takes the table and returns a matplotlib figure."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from boldproof.errors import InputError
from boldproof.sweeping.table import (
    error_columns,
    hashable,
    require,
    score_columns,
    setting_labels,
    show,
    summarise,
)

LINE_STYLES = ("-", "--", ":", "-.")


def plot_scores(
    table: pd.DataFrame, scores: str | Sequence[str] | None = None, error: str | None = None
) -> Figure:
    """Each score against the `error` parameter, with the range of the draws' means as a band.

    Every setting has its own line: the best of several, picked on the test data, would flatter.
    """
    names = [scores] if isinstance(scores, str) else list(scores or score_columns(table))
    if not names:
        raise InputError("The table has no scores to plot. See its column 'failure'.")
    require(table, *names)
    error = _swept(table, error)
    figure, axes = plt.subplots(
        1, len(names), figsize=(2 + 4 * len(names), 3.6), squeeze=False, layout="constrained"
    )
    legend = {}
    for k, (label, rows) in enumerate(table.groupby(_line_labels(table, error), sort=False)):
        style = {"color": f"C{k % 10}", "linestyle": LINE_STYLES[k // 10 % len(LINE_STYLES)]}
        for ax, name in zip(axes[0], names, strict=True):
            by_draw = rows[name].groupby([hashable(rows[error]), rows["draw"]])
            draws = by_draw.agg(lambda folds: folds.mean(skipna=False)).unstack()
            (legend[label],) = ax.plot(draws.mean(axis=1, skipna=False), marker=".", **style)
            low, high = draws.min(axis=1, skipna=False), draws.max(axis=1, skipna=False)
            ax.fill_between(draws.index, low, high, color=style["color"], alpha=0.15, linewidth=0)
            ax.set(xlabel=literal(error), ylabel=literal(name))
    figure.legend(legend.values(), map(literal, legend), loc="outside right upper", frameon=False)
    return figure


def plot_best_settings(
    table: pd.DataFrame, score: str, *, higher_is_better: bool, error: str | None = None
) -> Figure:
    """Which of each model's settings scored best at each level. Ties are all marked."""
    require(table, score)
    error = _swept(table, error)
    if len(_varied(table)) > 1:
        raise InputError(f"{' and '.join(_varied(table))} vary. Keep the rows where only one does.")
    models = summarise(table).dropna(subset=score).groupby("model", sort=False)
    figure, axes = plt.subplots(
        len(models), figsize=(6.4, 1 + 2 * len(models)), squeeze=False, layout="constrained"
    )
    for ax, (model, rows) in zip(axes[:, 0], models, strict=True):
        place, settings = pd.factorize(rows["settings"])
        top = rows.groupby(error)[score].transform("max" if higher_is_better else "min")
        is_best = (rows[score] == top).to_numpy()
        ax.scatter(rows[error], place, s=8, color="0.8")
        ax.scatter(rows[error][is_best], place[is_best], color="C0")
        ax.set_yticks(range(len(settings)), map(literal, settings))
        ax.set(title=literal(f"{model}: best {score}"), xlabel=literal(error))
    return figure


def literal(text: object) -> str:
    """Text that matplotlib will not read as mathematics."""
    return str(text).replace("$", r"\$")


def _varied(table: pd.DataFrame) -> list[str]:
    return [name for name in error_columns(table) if table[name].map(show).nunique() > 1]


def _swept(table: pd.DataFrame, error: str | None) -> str:
    choices = [error] if error else _varied(table) or error_columns(table)[:1]
    if len(choices) != 1:
        raise InputError(f"Say which parameter goes on the axis: error= one of {choices}.")
    require(table, choices[0])
    return choices[0]


def _line_labels(table: pd.DataFrame, error: str) -> pd.Series:
    labels = (table["model"].astype(str) + " " + setting_labels(table)).str.strip()
    for other in _varied(table):
        if other != error:
            labels += f", {other}=" + table[other].map(show)
    return labels
