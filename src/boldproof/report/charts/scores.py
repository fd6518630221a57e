"""The clean score, and the held-out predictions behind it."""

import math

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from boldproof.inference.scoring.evaluation import SIGNIFICANCE
from boldproof.report import colours, wording
from boldproof.report.charts.drawing import CHANCE, legend, name_ticks
from boldproof.report.findings import Findings
from boldproof.report.wording import metric_label
from boldproof.results.details import Fold

MOST_NUMBERED = 10
MOST_POINTS = 3000
MOST_IN_TIME = 400


def on_null(ax: Axes, findings: Findings) -> None:
    score, colour = findings.evidence(), colours.BLUE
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
    real = "real" if findings.searchlight else f"real {wording.score(score.mean)}"
    entries[real] = ax.axvline(score.mean, color=colour, lw=1.8)
    ax.set_xlabel(metric_label(findings.metric) + findings.terms.tested_axis)
    legend(ax, entries)


def by_model(ax: Axes, findings: Findings) -> None:
    """Each fold or subject is a line across the models."""
    names = list(findings.all_models)
    scores = [findings.score(name) for name in names]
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
        [(row.mean, row.ci_low, row.ci_high, findings.p(row)) for row in rows if row]
    ).T
    places, passed, group = np.arange(len(mean)), p <= SIGNIFICANCE, findings.score()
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


def confusion(ax: Axes, findings: Findings) -> None:
    counts, classes = findings.details().predictions.confusion, findings.classes
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    image = ax.pcolormesh(*[np.arange(len(classes))] * 2, shares, cmap="Blues", vmin=0, vmax=1)
    image.set_rasterized(len(classes) > MOST_NUMBERED)
    if len(classes) <= MOST_NUMBERED:
        size = 9 if len(classes) < 5 else 6
        for (true, predicted), n in np.ndenumerate(counts):
            colour = "white" if shares[true, predicted] > 0.55 else colours.INK
            ax.text(predicted, true, f"{n:,}", ha="center", va="center", color=colour, size=size)
    name_ticks(ax, classes)
    ax.set_yticks(ax.get_xticks(), [label.get_text() for label in ax.get_xticklabels()])
    edges = (-0.5, len(classes) - 0.5)
    ax.set(xlabel="Predicted class", ylabel="True class", xlim=edges, ylim=edges[::-1])
    ax.spines[:].set_visible(False)
    ax.figure.colorbar(image, label="Share of the true class").outline.set_visible(False)


def roc(ax: Axes, findings: Findings) -> None:
    if len(findings.outputs) > 1:
        curves = dict(zip(findings.classes, findings.details().predictions.roc, strict=True))
        styles = [colours.series(k) for k in range(len(curves))]
    else:
        curves = {m: findings.details(model=m).predictions.roc[0] for m in findings.all_models}
        styles = [colours.of_model(name, findings.models) for name in curves]
    entries = {}
    for k, ((name, curve), style) in enumerate(zip(curves.items(), styles, strict=True)):
        rates = np.r_[0, np.linspace(0, 1, len(curve))]
        marked = (10 + 3 * k % 40, 40)
        (entries[name],) = ax.plot(rates, np.r_[0, curve], **style, markevery=marked, lw=1.1)
    ax.plot([0, 1], [0, 1], **CHANCE)
    ax.set(xlabel="False positive rate", ylabel="True positive rate")
    if len(entries) <= len(colours.SERIES):
        legend(ax, entries)


def against_true(ax: Axes, findings: Findings) -> None:
    step = math.ceil(findings.n_samples / MOST_POINTS)
    found = findings.details().predictions
    true, predicted = found.true[::step], found.predicted[::step]
    alpha = float(np.clip(8 / np.sqrt(len(true)), 0.15, 0.9))
    ax.plot(true, predicted, "o", ms=3, mew=0, color=colours.BLUE, alpha=alpha)
    middle = float(np.mean(true))
    legend(ax, {"perfect prediction": ax.axline((middle, middle), slope=1, **CHANCE)})
    name = wording.short(findings.target)
    ax.set(xlabel=f"True {name}", ylabel=f"Predicted {name}")


def over_time(ax: Axes, findings: Findings, fold: Fold) -> None:
    """The first run that `fold` held out."""
    times, held_out = fold.times, fold.held_out
    run_starts = 1 + np.flatnonzero(np.diff(times) < 0)
    n = min([*run_starts, MOST_IN_TIME])
    (true,) = ax.plot(times[:n], held_out.targets[0, :n], color=colours.INK, lw=1)
    (predicted,) = ax.plot(times[:n], held_out.predictions[0, :n], color=colours.ORANGE)
    ax.set(xlabel="Time in the run (s)", ylabel=wording.short(findings.target))
    legend(ax, {"true": true, "predicted": predicted})
