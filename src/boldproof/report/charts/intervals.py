"""Estimates with their intervals, one beneath the other: differences and prevalences."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from boldproof.report import colours, wording
from boldproof.report.charts.drawing import CHANCE, legend
from boldproof.report.charts.family import PASSED
from boldproof.results.tables import ComparisonRow, PrevalenceRow


def height(n_rows: int, lines: int = 1) -> float:
    """In inches, for labels of so many lines."""
    return max(1.5, 0.95 + (0.04 + 0.14 * lines) * n_rows)


def differences(
    ax: Axes,
    rows: Sequence[ComparisonRow],
    labels: Sequence[str],
    subjects: Sequence[Sequence[float]],
) -> None:
    """`subjects` has each row's own differences, if it is a group's."""
    _bars(ax, rows, labels)
    values, entries = np.array([row.difference for row in rows]), dict[str, Any]()
    kinds = np.array([PASSED if row.better else "not significant" for row in rows], object)
    kinds[[np.isnan(row.p_value) for row in rows]] = "not tested"
    styles: dict[str, colours.Style] = {
        PASSED: {"marker": "o", "color": colours.BLUE},
        "not significant": {"marker": "o", "color": colours.BLUE, "mfc": "white"},
        "not tested": {"marker": "x", "color": colours.INK},
    }
    for kind, style in styles.items():
        if len(places := np.flatnonzero(kinds == kind)):
            (entries[kind],) = ax.plot(values[places], places, ls="none", ms=4, mew=0.8, **style)
    if points := [(value, k + 0.22) for k, own in enumerate(subjects) for value in own]:
        (entries["a subject"],) = ax.plot(*np.array(points).T, "|", c=colours.GREY, ms=3, mew=0.6)
    ax.axvline(0, **CHANCE)
    ax.use_sticky_edges = False
    ax.xaxis.set_major_locator(MaxNLocator(4))
    ax.set_xlabel(f"Difference in {wording.short(wording.metric(rows[0].metric))}")
    _legend_over_labels(ax, entries)


def prevalences(ax: Axes, rows: Mapping[str, PrevalenceRow]) -> None:
    _bars(ax, list(rows.values()), list(rows))
    places = np.arange(len(rows))
    estimates, bounds = np.array([(row.estimate, row.lower_bound) for row in rows.values()]).T
    entries = {
        "estimate": ax.plot(estimates, places, "o", color=colours.BLUE, ms=4, zorder=3)[0],
        "lower bound": ax.plot(bounds, places, "|", color=colours.VERMILION, ms=8, mew=1.4)[0],
        "half": ax.axvline(0.5, **CHANCE),
    }
    ax.set(xlabel="Share of the population", xlim=(-0.03, 1.03), xticks=np.linspace(0, 1, 5))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    _legend_over_labels(ax, entries)


def _bars(ax: Axes, rows: Sequence[ComparisonRow | PrevalenceRow], labels: Sequence[str]) -> None:
    low, high = np.array([(row.ci_low, row.ci_high) for row in rows]).T
    ax.hlines(range(len(rows)), low, high, color=colours.BLUE, lw=0.9, zorder=1.5)
    ax.set_yticks(range(len(rows)), labels)
    ax.set_ylim(len(rows) - 0.4, -0.6)


def _legend_over_labels(ax: Axes, entries: Mapping[str, Any]) -> None:
    """Long labels leave the panel narrow, so the legend ends at its right edge."""
    legend(ax, entries)
    if made := ax.get_legend():
        made.set_loc("lower right")
        made.set_bbox_to_anchor((1, 1.01))
