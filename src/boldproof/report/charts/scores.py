"""The clean score: on its null, and fold by fold or subject by subject."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from boldproof.inference.robustness.breakpoints import SIGNIFICANCE
from boldproof.report import colours, wording
from boldproof.report.charts.parts import CHANCE, legend, name_ticks
from boldproof.report.findings import Findings
from boldproof.report.wording import metric_label


def on_null(ax: Axes, findings: Findings) -> None:
    score, colour = findings.evaluation(), colours.BLUE
    null = score.null[np.isfinite(score.null)]
    entries: dict[str, Artist] = {}
    if len(null):
        counts, edges = np.histogram(null, int(np.clip(np.sqrt(len(null)), 6, 25)))
        entries["null"] = ax.stairs(counts, edges, fill=True, color=colours.PALE)
        ax.set_ylim(0, 1.15 * counts.max())
        ax.set_ylabel("Relabellings")
        ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    else:
        ax.set_yticks([])
        ax.spines.left.set_visible(False)
    entries["chance"] = ax.axvline(score.chance, **CHANCE)
    if np.isfinite(score.ci_low + score.ci_high):
        ax.axvspan(score.ci_low, score.ci_high, color=colour, alpha=0.15, linewidth=0)
    entries[f"real {wording.score(score.mean)}"] = ax.axvline(score.mean, color=colour, lw=1.8)
    ax.set_xlabel(metric_label(findings.metric))
    legend(ax, entries)


def by_model(ax: Axes, findings: Findings) -> None:
    """Each fold or subject is a line across the models."""
    names = list(findings.settings)
    scores = [findings.evaluation(name) for name in names]
    parts = np.array([score.per_fold for score in scores])
    jitter = np.linspace(-0.06, 0.06, parts.shape[1]) if parts.shape[1] > 1 else 0
    places = np.arange(len(names))[:, None] + jitter
    lines = ax.plot(
        places, parts, "o-", color=colours.PALE, lw=0.6, ms=2.5, mfc=colours.GREY, mew=0
    )
    for k, (name, score) in enumerate(zip(names, scores, strict=True)):
        style = colours.of_model(name, findings.models)
        ax.vlines(k, score.ci_low, score.ci_high, color=style["color"], lw=1.8, zorder=3)
        ax.plot(k, score.mean, **style, ms=6, mew=1.5, zorder=4)
    name_ticks(ax, names)
    ax.set(xlabel="Model", ylabel=metric_label(findings.metric))
    part = "a subject" if findings.members else "a fold"
    legend(ax, {part: lines[0], "chance": ax.axhline(scores[0].chance, **CHANCE)})


def by_subject(ax: Axes, findings: Findings) -> None:
    rows = [findings.clean(subject) for subject in findings.members]
    mean, low, high, p = np.array(
        [row[["mean", "ci_low", "ci_high", "p_value"]] for row in rows if row is not None], float
    ).T
    places, passed, group = np.arange(len(mean)), p <= SIGNIFICANCE, findings.evaluation()
    ax.vlines(places, low, high, color=colours.BLUE, lw=0.9)
    entries = {}
    for label, chosen, face in ((f"p ≤ {SIGNIFICANCE}", passed, None), ("other", ~passed, "w")):
        if chosen.any():
            points = places[chosen], mean[chosen]
            (entries[label],) = ax.plot(*points, "o", ms=4, color=colours.BLUE, mfc=face)
    entries["mean"] = ax.axhline(group.mean, color=colours.INK, lw=0.8, zorder=1)
    entries["chance"] = ax.axhline(group.chance, **CHANCE)
    name_ticks(ax, findings.members)
    ax.set(xlabel="Subject", ylabel=metric_label(findings.metric))
    legend(ax, entries)
