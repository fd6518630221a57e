"""How a covariate goes with the target."""

import numpy as np
from matplotlib.axes import Axes

from boldproof.report import colours, wording
from boldproof.report.charts.drawing import CHANCE, legend, name_ticks
from boldproof.report.findings import Findings
from boldproof.results.provenance import Covariate

MOST_COUNTED = 8


def balance(ax: Axes, findings: Findings, covariate: Covariate) -> None:
    """The classes' shares, or the mean target, in each category or quarter."""
    targets, places = np.array(covariate.targets), np.arange(len(covariate.groups))
    overall = np.average(targets[:, 0], weights=covariate.counts)
    if findings.classes:
        floors, entries = targets.cumsum(axis=1) - targets, {}
        for k, name in enumerate(findings.classes):
            colour = colours.series(k)["color"]
            entries[name] = ax.bar(places, targets[:, k], 0.7, floors[:, k], color=colour)
        ax.set(ylabel="Share", ylim=(0, 1))
        if len(entries) <= len(colours.SERIES):
            legend(ax, entries)
    else:
        ax.plot(places, targets[:, 0], "o", color=colours.BLUE)
        ax.set_ylabel(f"Mean {wording.short(findings.target)}")
        legend(ax, {"overall": ax.axhline(overall, **CHANCE)})
    names = covariate.groups
    if len(names) <= MOST_COUNTED:
        names = [f"{name} ({n:,})" for name, n in zip(names, covariate.counts, strict=True)]
    name_ticks(ax, names)
    ax.set_xlabel(wording.short(covariate.name))
