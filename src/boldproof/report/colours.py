"""The report's colours: Okabe and Ito's, which colour-blind readers can tell apart."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import LinearSegmentedColormap, ListedColormap

from boldproof.names import CONTROL
from boldproof.types import AnyArray

Style = dict[str, Any]
"""Keywords for matplotlib."""

BLUE, ORANGE, GREEN, PINK = "#0072B2", "#E69F00", "#009E73", "#CC79A7"
SKY, VERMILION, INK, GREY, PALE = "#56B4E9", "#D55E00", "#1B2430", "#6B7480", "#C9CFD6"
SERIES = (BLUE, ORANGE, GREEN, PINK, SKY, VERMILION, INK, "#8C6D31")
MARKERS = "os^vDPX*"

_STEPS = np.linspace(-1, 1, 255)
_SIGNED = ["#6FD6FF", "#1E90F0", "#0B4DA8", "#30343C", "#B03400", "#F27A0A", "#FFCC33"]
SIGNED = LinearSegmentedColormap.from_list("signed", _SIGNED, N=len(_STEPS))
"""For a dark backdrop: blues below zero, and oranges above."""
FADED = ListedColormap(np.c_[SIGNED(range(255))[:, :3], np.clip(1.7 * np.abs(_STEPS), 0, 1) ** 1.5])
"""The same, but weak values let the backdrop through."""
MARGIN = ListedColormap(FADED(np.linspace(0.5, 1, 128)))
"""Its upper half, for a score's margin over chance."""
SHARE = colormaps["viridis"]
SCORE = ListedColormap(SHARE(np.linspace(0, 0.8, 255)))
"""Without the yellow, on which a white outline would be lost."""
BACKDROP = LinearSegmentedColormap.from_list("backdrop", ["#000000", "#B4B4B4"])
"""Dimmed, so that the brightest colours still stand out."""


def series(k: int) -> Style:
    """The colour and marker of the k-th line."""
    return {"color": SERIES[k % len(SERIES)], "marker": MARKERS[k % len(MARKERS)]}


def of_model(name: str, models: list[str]) -> Style:
    return {"color": GREY, "marker": "x"} if name == CONTROL else series(models.index(name))


def pattern_limit(pattern: AnyArray, labels: AnyArray | None, greatest: float) -> float:
    """The value at the end of a pattern's colour scale.

    Where a test found no region it is the `greatest` that there can be: noise, stretched over the
    scale, looks like a finding.
    """
    if labels is not None and not labels.any():
        return greatest
    return float(np.abs(pattern).max()) or 1.0
