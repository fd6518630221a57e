"""Figures of what one model made of each sample, with one panel per error setting.

They read the columns `y_true` and `y_pred`, which estimators fill and functions may return, and
`test_data`, which `keep_data` adds. They show the first draw, with its folds together.
"""

import math
import textwrap
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.metrics import ConfusionMatrixDisplay, confusion_matrix

from boldproof.errors import InputError, suggest
from boldproof.plots.sweep import literal
from boldproof.sweeping.samples import is_pair
from boldproof.sweeping.table import error_columns, require, setting_labels, show
from boldproof.types import AnyArray, Floats

MARKERS = "os^Dv"
MOST_NAMED_CLASSES = 20
PANELS_ACROSS = 4


def plot_confusion(table: pd.DataFrame, model: str | None = None) -> Figure:
    """The share of each true class that was given each label."""
    figure, parts, _ = _panels(table, model, ["y_true", "y_pred"])
    classes = np.unique(
        [y for _, rows in parts for name in ("y_true", "y_pred") for y in _all(rows, name)]
    )
    for ax, rows in parts:
        true, predicted = _all(rows, "y_true"), _all(rows, "y_pred")
        shares = confusion_matrix(true, predicted, labels=classes, normalize="true")
        display = ConfusionMatrixDisplay(shares, display_labels=list(map(literal, classes))).plot(
            ax=ax,
            cmap="Blues",
            colorbar=False,
            include_values=len(classes) <= 5,
            im_kw={"vmin": 0, "vmax": 1},
        )
    figure.colorbar(display.im_, ax=figure.axes, shrink=0.7, label="Share of the true class")
    return figure


def plot_predictions(table: pd.DataFrame, model: str | None = None) -> Figure:
    """True and predicted values, in the order of the samples."""
    figure, parts, _ = _panels(table, model, ["y_true", "y_pred"])
    for ax, rows in parts:
        true, predicted, places = _all(rows, "y_true"), _all(rows, "y_pred"), _places(rows)
        order = np.argsort(places, kind="stable")
        ax.plot(places[order], true[order], color="0.6", linewidth=1, label="True")
        ax.plot(places[order], predicted[order], color="C0", linewidth=1, label="Predicted")
        ax.set_xlabel("Sample")
        ax.sharey(parts[0][0])
    parts[0][0].legend(frameon=False)
    return figure


def plot_classes(
    table: pd.DataFrame, model: str | None = None, embedding: str | None = None
) -> Figure:
    """The test samples in two dimensions, coloured by their true class.

    The places are the corrupted data's principal components, or the column `embedding`.
    """
    figure, parts, _ = _panels(table, model, ["y_true", embedding or "test_data"])
    _scatter(figure, parts, embedding)
    return figure


def explore(table: pd.DataFrame, model: str | None = None, embedding: str | None = None) -> Figure:
    """`plot_classes`, where a click on a point shows that corrupted sample and its prediction.

    It needs an interactive backend: `plt.show()` in a script, `%matplotlib widget` in a notebook.
    """
    columns = ["y_true", "y_pred", "test_data", *filter(None, [embedding])]
    figure, parts, (view,) = _panels(table, model, columns, spare=1)
    _scatter(figure, parts, embedding)
    view.set(title="Click a point", xticks=[], yticks=[])

    def show_sample(event: Any) -> None:
        rows, k = dict(parts)[event.artist.axes], event.artist.samples[event.ind[0]]
        view.clear()
        _draw_sample(view, np.asarray(_samples(rows)[k]), _samples(parts[0][1]))
        labels = f"true {_all(rows, 'y_true')[k]}, predicted {_all(rows, 'y_pred')[k]}"
        view.set_title(f"{event.artist.axes.get_title()}\n{literal(labels)}")
        figure.canvas.draw_idle()

    figure.canvas.mpl_connect("pick_event", show_sample)
    return figure


def _scatter(figure: Figure, parts: list[tuple[Axes, pd.DataFrame]], embedding: str | None) -> None:
    classes = np.unique(np.concatenate([_all(rows, "y_true") for _, rows in parts]))
    for ax, rows in parts:
        places = _all(rows, embedding) if embedding else _components(_samples(rows))
        lines: list[Line2D] = []
        for k, name in enumerate(classes):
            members = np.flatnonzero(_all(rows, "y_true") == name)
            style = f"C{k % 10}{MARKERS[k // 10 % len(MARKERS)]}"
            lines += ax.plot(*places[members, :2].T, style, markersize=2.5, picker=4)
            vars(lines[-1])["samples"] = members
        ax.set(xticks=[], yticks=[])
    if len(classes) <= MOST_NAMED_CLASSES:
        names = map(literal, classes)
        figure.legend(lines, names, loc="outside right center", frameon=False, markerscale=3)


def _components(samples: list[Any]) -> Floats:
    if len({np.shape(sample) for sample in samples}) > 1 or isinstance(samples[0], str):
        raise InputError(
            "Only numbers of one shape have principal components. Have the preprocessor or the "
            "model return a column of places, and name it in `embedding`."
        )
    flat = SimpleImputer().fit_transform(np.reshape(samples, (len(samples), -1)))
    return PCA(2, random_state=0).fit_transform(np.pad(flat, ((0, 0), (0, 1))))


def _draw_sample(ax: Axes, sample: AnyArray, reference: list[Any]) -> None:
    """A picture takes black and white from `reference`, or its own would hide a change of light."""
    if sample.dtype.kind in "UO":
        ax.text(0, 1, literal(textwrap.fill(str(sample)[:600], 36)), va="top")
        ax.set(xticks=[], yticks=[])
    elif sample.ndim == 2 or (sample.ndim == 3 and sample.shape[2] in (1, 3, 4)):
        values = np.concatenate(reference, axis=None)
        low, high = float(np.nanmin(values)), float(np.nanmax(values))
        ax.imshow(((sample - low) / (high - low or 1)).clip(0, 1), cmap="gray", vmin=0, vmax=1)
        ax.set(xticks=[], yticks=[])
    else:
        ax.set_aspect("auto")
        ax.plot(sample.ravel(), linewidth=1)


def _places(rows: pd.DataFrame) -> AnyArray:
    """Each prediction's sample in the data. A model may also predict something else."""
    count = len(_all(rows, "y_true"))
    is_by_sample = "test_rows" in rows and len(_all(rows, "test_rows")) == count
    return _all(rows, "test_rows") if is_by_sample else np.arange(count)


def _samples(rows: pd.DataFrame) -> list[Any]:
    return [x for data in rows["test_data"] for x in (data[0] if is_pair(data) else data)]


def _all(rows: pd.DataFrame, column: str) -> AnyArray:
    return np.concatenate(rows[column].tolist())


def _panels(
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
