"""What many panels share."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullLocator

from boldproof.report import wording
from boldproof.report.colours import GREY

CHANCE: dict[str, Any] = {"color": GREY, "linestyle": (0, (4, 2)), "linewidth": 0.8}
MOST_TICKS = 25
LETTERS_AN_INCH = 17


def legend(ax: Axes, entries: Mapping[str, Any]) -> None:
    """Above the panel, where it hides nothing, in as many columns as fit."""
    labels = [wording.short(label) for label in entries]
    room = LETTERS_AN_INCH * (_width(ax) - 0.4)
    columns = next(n for n in range(len(labels), 0, -1) if n == 1 or _length(labels, n) <= room)
    ax.legend(entries.values(), labels, loc="lower left", bbox_to_anchor=(0, 1.01), ncols=columns)


def _width(ax: Axes) -> float:
    """Roughly, in inches: the layout is not yet known."""
    grid = ax.get_gridspec()
    assert grid
    return ax.figure.bbox.width / ax.figure.dpi / grid.ncols


def _length(labels: list[str], columns: int) -> int:
    rows = math.ceil(len(labels) / columns)
    return sum(5 + max(map(len, labels[k : k + rows])) for k in range(0, len(labels), rows))


def name_ticks(ax: Axes, names: Sequence[str]) -> None:
    """Name the positions 0, 1, ... along x, as far as there is room."""
    step = math.ceil(len(names) / (MOST_TICKS * _width(ax) / 3.5))
    labels = [wording.short(name) for name in names[::step]]
    is_crowded = (1 + max(map(len, labels))) * len(labels) > LETTERS_AN_INCH * (_width(ax) - 0.8)
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    ax.set_xticks(range(0, len(names), step), labels, **slant)
    ax.set_xlim(-0.6, len(names) - 0.4)


def plain_log(ax: Axes, which: str) -> None:
    """A logarithmic axis whose labels need no mathematical typesetting."""
    ax.set(**{f"{which}scale": "log"})
    axis = getattr(ax, f"{which}axis")
    axis.set_major_formatter(FuncFormatter(lambda value, _: wording.number(value)))
    axis.set_minor_locator(NullLocator())


def metric_label(name: str) -> str:
    return wording.capital(wording.metric(name))
