"""The score and the map against an error's severity."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from boldproof.inference.robustness.breakpoints import Status
from boldproof.report import colours, wording
from boldproof.report.charts.drawing import CHANCE, legend
from boldproof.report.sweeps import DICE, Sweep
from boldproof.results.tables import BreakpointRow
from boldproof.types import Floats

MAP_METRICS = {
    DICE: ("regions", {"color": colours.BLUE, "marker": "o"}),
    "map_r": ("whole map", {"color": colours.GREEN, "marker": "s"}),
    # Dotted and hollow, since it often lies on the regions' curve.
    "dice_truth": ("truth", {"color": colours.PINK, "marker": "^", "mfc": "none", "ls": ":"}),
}
BREAK: colours.Style = {"color": colours.VERMILION, "marker": "D", "ms": 5, "mec": "w", "mew": 0.5}
ABOVE_TRACK: colours.Style = {"size": 6.5, "color": colours.GREY, "ha": "center", "va": "bottom"}
LEADING: colours.Style = {"lw": 1.4, "zorder": 3.1}
FOLLOWING: colours.Style = {"lw": 0.9, "zorder": 2.1}
MOST_TICKS = 8


def score_curve(ax: Axes, sweep: Sweep, *, all_models: bool = True) -> None:
    findings, entries = sweep.findings, {}
    for model in findings.all_models if all_models else [findings.model]:
        style = colours.of_model(model, findings.models)
        entries[model] = _curve(ax, sweep, findings.metric, model, style)
    entries = entries if len(entries) > 1 else {}
    entries["chance"] = ax.axhline(findings.score().chance, **CHANCE)
    ax.set_ylabel(wording.metric_label(findings.metric) + findings.terms.followed_axis)
    legend(ax, entries | _breaking_point(ax, sweep, findings.metric))
    _severity_axis(ax, sweep)


def map_curve(ax: Axes, sweep: Sweep) -> None:
    entries = {
        label: _curve(ax, sweep, metric, sweep.findings.model, style)
        for metric, (label, style) in MAP_METRICS.items()
        if len(sweep.curve(metric))
    }
    lowest = min(0, *(row.mean for row in sweep.curve("map_r")))
    ax.set(ylabel="Agreement (Dice or r)", ylim=(lowest - 0.04, 1.04))
    legend(ax, entries | _breaking_point(ax, sweep, DICE))
    _severity_axis(ax, sweep)


def race(ax: Axes, sweeps: dict[str, Sweep]) -> None:
    """One error's curve in each of several ROIs or lags."""
    entries = {}
    for k, (name, sweep) in enumerate(sweeps.items()):
        findings, style = sweep.findings, colours.series(k)
        entries[f"{name} "] = _curve(ax, sweep, findings.metric, findings.model, style)
        if (point := sweep.point()) and point.status == Status.CROSSED:
            mark: colours.Style = BREAK | {"color": style["color"], "mec": colours.INK, "ms": 6}
            ax.plot(_places(sweep, point.level), point.threshold, **mark, lw=0, zorder=5)
    entries["chance"] = ax.axhline(findings.score().chance, **CHANCE)
    ax.set_ylabel(wording.metric_label(findings.metric))
    legend(ax, entries)
    _severity_axis(ax, max(sweeps.values(), key=lambda sweep: len(sweep.levels)))


def _places(sweep: Sweep, levels: Any) -> Floats:
    return sweep.scale.place(np.array(levels, float))


def _curve(ax: Axes, sweep: Sweep, metric: str, model: str, style: colours.Style) -> Any:
    rows = sweep.curve(metric, model)
    if np.isfinite(sweep.start):
        clean = (row for row in sweep.clean if (row.metric, row.model) == (metric, model))
        rows = [*(replace(row, level=sweep.start) for row in clean), *rows]
    places, leads = _places(sweep, [row.level for row in rows]), model == sweep.findings.model
    if leads and metric != "dice_truth":
        low, high = [row.ci_low for row in rows], [row.ci_high for row in rows]
        ax.fill_between(places, low, high, color=style["color"], alpha=0.15, lw=0)
    means = [row.mean for row in rows]
    return ax.plot(places, means, **style, **(LEADING if leads else FOLLOWING))[0]


def _breaking_point(ax: Axes, sweep: Sweep, metric: str) -> dict[str, Any]:
    point = sweep.point(metric)
    if point is None or point.status in (Status.NOTHING, Status.UNSCORED):
        return {}
    line = ax.axhline(point.threshold, color=colours.VERMILION, lw=0.9, linestyle=(0, (1, 2)))
    if point.status != Status.CROSSED:
        return {"threshold": line}
    if sweep.draws > 1:
        span = _places(sweep, _span(sweep, point))
        ax.plot(span, [point.threshold] * 2, color=colours.VERMILION, lw=1.4, zorder=4)
    (mark,) = ax.plot(_places(sweep, point.level), point.threshold, **BREAK, lw=0, zorder=5)
    return {f"breaks at {wording.number(point.level)}": mark}


def _span(sweep: Sweep, point: BreakpointRow) -> list[float]:
    """The interval, whose open ends run to the end of the sweep."""
    swept = np.r_[sweep.start, sweep.levels]
    return [np.fmax(point.ci_low, np.nanmin(swept)), np.fmin(point.ci_high, np.nanmax(swept))]


def _severity_axis(ax: Axes, sweep: Sweep) -> None:
    """Worse data is always further right."""
    levels = [sweep.start, *sweep.levels] if np.isfinite(sweep.start) else list(sweep.levels)
    places = _places(sweep, levels)
    room = np.ptp(places) / (1.3 * MOST_TICKS)
    ticks: dict[float, str] = {}
    for place, level in zip(places, levels, strict=True):
        if all(abs(place - other) >= room for other in ticks):
            ticks[place] = wording.number(level)
    ax.set_xticks(list(ticks), list(ticks.values()))
    ax.set_xlabel(sweep.scenario.label)
    # Where a level is an amount added, the study lies where nothing is.
    if sweep.own_in_words and np.isfinite(
        own := sweep.own_level if sweep.is_absolute else sweep.start
    ):
        place = float(_places(sweep, own))
        ax.axvline(place, color=colours.INK, lw=0.6, zorder=1)
        where: colours.Style = {
            "xycoords": ("data", "axes fraction"),
            "textcoords": "offset points",
        }
        ax.annotate("this study", (place, 0.19), (2, 0), size=7, rotation=90, va="bottom", **where)
    if places[-1] < places[0]:
        ax.invert_xaxis()


def all_sweeps(ax: Axes, sweeps: list[Sweep]) -> None:
    """A track for each scenario, from clean data to its harshest level."""
    entries: dict[str, Any] = {}
    for row, sweep in enumerate(sweeps):
        steps = np.linspace(0, 1, len(sweep.levels) + 1)
        ax.plot(steps, [row] * len(steps), "|-", color=colours.PALE, lw=1, ms=5)
        every = math.ceil(len(sweep.levels) / MOST_TICKS) or 1
        for step, level in list(zip(steps[1:], sweep.levels, strict=True))[::every]:
            ax.text(step, row - 0.2, wording.number(level), **ABOVE_TRACK).set_in_layout(False)
        entries |= _marks(ax, sweep, row)
    names = [f"{wording.capital(sweep.title)}\n{sweep.scenario.label}" for sweep in sweeps]
    ax.set_yticks(range(len(sweeps)), names, size=7)
    ax.set_xticks([0, 1], ["clean", "harshest"])
    ax.set(ylim=(len(sweeps) - 0.5, -0.7), xlim=(-0.03, 1.03), xlabel="Level of the error")
    ax.tick_params(left=False)
    ax.spines.left.set_visible(False)
    if entries:
        legend(ax, entries)


def _marks(ax: Axes, sweep: Sweep, row: int) -> dict[str, Any]:
    entries = {}
    kinds = [
        ("score", sweep.findings.metric, 0.0, BREAK),
        ("map", DICE, 0.22, {**BREAK, **MAP_METRICS[DICE][1]}),
    ]
    for name, metric, drop, style in kinds:
        point = sweep.point(metric)
        if point is None or np.isinf(place := sweep.reach(metric)):
            continue
        if point.status == Status.ALREADY:
            place = 1 / len(sweep.levels)
            span = [0, place]
        else:
            span = [sweep.progress(end) for end in _span(sweep, point)] if sweep.draws > 1 else []
        ax.plot(span, [row + drop] * len(span), color=style["color"], lw=1.4)
        (entries[f"the {name} breaks"],) = ax.plot(place, row + drop, **style, lw=0)
    return entries
