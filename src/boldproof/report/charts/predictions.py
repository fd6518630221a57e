"""What the model made of held-out samples."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from boldproof.report import colours, wording
from boldproof.report.charts.parts import CHANCE, legend, name_ticks
from boldproof.report.findings import Findings

MOST_NUMBERED = 10
MOST_POINTS = 3000
MOST_IN_TIME = 400


def confusion(ax: Axes, findings: Findings) -> None:
    counts, classes = findings.predictions["confusion"], findings.classes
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
        curves = dict(zip(findings.classes, findings.predictions["roc"], strict=True))
        styles = [colours.series(k) for k in range(len(curves))]
    else:
        curves = {m: findings.details("predictions", model=m)["roc"][0] for m in findings.settings}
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
    true, predicted = (findings.predictions[name][::step] for name in ("true", "predicted"))
    alpha = float(np.clip(8 / np.sqrt(len(true)), 0.15, 0.9))
    ax.plot(true, predicted, "o", ms=3, mew=0, color=colours.BLUE, alpha=alpha)
    middle = float(np.mean(true))
    legend(ax, {"perfect prediction": ax.axline((middle, middle), slope=1, **CHANCE)})
    name = wording.short(findings.target)
    ax.set(xlabel=f"True {name}", ylabel=f"Predicted {name}")


def over_time(ax: Axes, findings: Findings, fold: dict[str, Any]) -> None:
    """The first run that `fold` held out."""
    times, held_out = fold["times"], fold["held_out"]
    run_starts = 1 + np.flatnonzero(np.diff(times) < 0)
    n = min([*run_starts, MOST_IN_TIME])
    (true,) = ax.plot(times[:n], held_out["targets"][0, :n], color=colours.INK, lw=1)
    (predicted,) = ax.plot(times[:n], held_out["predictions"][0, :n], color=colours.ORANGE)
    ax.set(xlabel="Time in the run (s)", ylabel=wording.short(findings.target))
    legend(ax, {"true": true, "predicted": predicted})
