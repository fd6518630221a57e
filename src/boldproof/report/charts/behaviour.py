"""Panels on a model of choices: how well it predicts them, and each subject's parameters."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from boldproof.report.charts.drawing import CHANCE, legend, name_ticks, plain_log
from boldproof.report.colours import BLUE, VERMILION, Style
from boldproof.results.tables import ChoiceFitRow, ParameterRow

SOUND: Style = {"color": BLUE, "marker": "o", "markersize": 3.5, "linestyle": ""}
FLAGGED: Style = {"color": VERMILION, "marker": "X", "markersize": 5, "linestyle": ""}
WIDEST_LINEAR_RANGE = 20
"""The ratio of the highest to the lowest value beyond which an axis is logarithmic."""


def draw_predicted(ax: Axes, fits: Sequence[ChoiceFitRow], n_options: int) -> None:
    entries = {"Guessing": ax.axhline(100 / n_options, **CHANCE)}
    for is_flagged, label in ((False, "Subject"), (True, "Flagged subject")):
        if places := [k for k, fit in enumerate(fits) if bool(fit.flags) == is_flagged]:
            shares = [100 * fits[k].predicted for k in places]
            style = FLAGGED if is_flagged else SOUND
            (entries[label],) = ax.plot(places, shares, clip_on=False, **style)
    name_ticks(ax, [fit.subject for fit in fits])
    ax.set(xlabel="Subject", ylabel="Choices predicted (%)", ylim=(0, 100))
    legend(ax, entries)


def draw_estimates(ax: Axes, rows: Sequence[ParameterRow], flagged: set[str]) -> None:
    """In order of size."""
    rows = sorted(rows, key=lambda row: row.value)
    for place, row in enumerate(rows):
        style = FLAGGED if row.subject in flagged else SOUND
        ax.vlines(place, row.ci_low, row.ci_high, style["color"], linewidth=0.7, alpha=0.6)
        ax.plot(place, row.value, **style)
    ends = np.array([(row.ci_low, row.ci_high) for row in rows])
    if 0 < ends.min() < ends.max() / WIDEST_LINEAR_RANGE:
        plain_log(ax, "y")
    ax.set(xticks=[], xlim=(-1, len(rows)), xlabel="Subjects, lowest first" if rows[1:] else "")
