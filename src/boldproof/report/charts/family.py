"""The scores of an analysis's ROIs and lags, side by side."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from boldproof.inference.scoring.evaluation import SIGNIFICANCE
from boldproof.names import CONTROL
from boldproof.report import colours, wording
from boldproof.report.charts.drawing import CHANCE, legend
from boldproof.report.family import Family
from boldproof.results.tables import SummaryRow

MOST_NAMED = 24
PASSED = f"corrected p ≤ {SIGNIFICANCE}"


def by_roi(ax: Axes, family: Family, rows: Sequence[SummaryRow]) -> None:
    """One row of `rows` beneath the other, by name or, if they are many, by rank."""
    places, is_named = 1 + np.arange(len(rows)), len(rows) <= MOST_NAMED
    mean, low, high = np.array([(row.mean, row.ci_low, row.ci_high) for row in rows]).T
    ax.hlines(places, low, high, color=colours.BLUE if is_named else colours.PALE, lw=0.9)
    entries = _marks(ax, family, rows, mean, places, color=colours.BLUE, ms=4 if is_named else 2.5)
    if not is_named and "other" in entries:  # Such small rings would look filled.
        entries["other"].set(color=colours.GREY, mfc=colours.GREY, ms=1.2)
    if is_named:
        ax.set_yticks(places, [wording.short(row.roi or "") for row in rows])
        entries |= _subjects(ax, family, rows)
    else:
        ax.set_ylabel(f"{wording.capital(family.roi_noun)}s, by rank")
    entries["chance"] = ax.axvline(family.chance, **CHANCE)
    room = max(0.6, len(rows) / 40)
    ax.set(xlabel=wording.metric_label(family.metric), ylim=(len(rows) + room, 1 - room))
    legend(ax, entries)


def _subjects(ax: Axes, family: Family, rows: Sequence[SummaryRow]) -> dict[str, Any]:
    if len(family.analysis.decoders) == 1:
        return {}
    places = {row.roi: k for k, row in enumerate(rows, 1)}
    members = {decoder.name for decoder in family.analysis.decoders if decoder.in_group}
    own = [row for row in family.clean(model=family.model) if row.subject in members]
    points = [(row.mean, places[row.roi] + 0.25) for row in own if row.roi in places]
    return {"a subject": ax.plot(*np.array(points).T, "|", color=colours.GREY, ms=3, mew=0.6)[0]}


def by_lag(ax: Axes, family: Family, rois: Sequence[str | None]) -> None:
    """A line for each of `rois`, and one for the control decoder."""
    lines: dict[str, Any] = {}
    marks: dict[str, Any] = {}
    for k, roi in enumerate(rois):
        rows, style = [row for row in family.scores if row.roi == roi], colours.series(k)
        lag, mean, low, high = np.array([(r.lag, r.mean, r.ci_low, r.ci_high) for r in rows]).T
        ax.fill_between(lag, low, high, color=style["color"], alpha=0.15 / len(rois) ** 0.5, lw=0)
        (line,) = ax.plot(lag, mean, color=style["color"])
        marks = _marks(ax, family, rows, lag, mean, **style, ms=4) | marks
        lines |= {} if roi is None else {roi: line}
    control = sorted(
        (row.lag, row.mean) for row in family.clean(subject=family.analysis.subject, model=CONTROL)
    )
    if control:
        (marks[CONTROL],) = ax.plot(*np.array(control).T, color=colours.GREY, lw=0.8, zorder=1.5)
    marks["chance"] = ax.axhline(family.chance, **CHANCE)
    if len(lags := family.analysis.lags) <= len(colours.SERIES):
        ax.set_xticks(lags, list(map(wording.number, lags)))
    ax.set(xlabel="Time since onset (s)", ylabel=wording.metric_label(family.metric))
    # The space keeps an ROI apart from a mark of the same name.
    legend(ax, {f"{roi} ": line for roi, line in lines.items()} | marks)


def _marks(
    ax: Axes, family: Family, rows: Sequence[SummaryRow], x: Any, y: Any, **style: Any
) -> dict[str, Any]:
    """Filled where the corrected test is passed, and else hollow."""
    passed, entries = np.array([family.passes(row) for row in rows]), {}
    other = "other" if family.is_tested else "not tested"
    for label, chosen, face in ((PASSED, passed, None), (other, ~passed, "white")):
        if chosen.any():
            own: colours.Style = {"marker": "o", "mew": 0.7, "mfc": face, "ls": "none", "zorder": 3}
            (entries[label],) = ax.plot(x[chosen], y[chosen], **own | style)
    return entries
