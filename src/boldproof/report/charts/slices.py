"""Maps on slices of the brain."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, ListedColormap, Normalize

from boldproof.plots.outlines import outline
from boldproof.prose import count
from boldproof.report import colours, wording
from boldproof.report.blocks import NARROW, WIDE, Chart
from boldproof.report.brains import Brain, cut
from boldproof.report.charts.drawing import colour_bar
from boldproof.types import AnyArray, Bools, Floats

ON_BLACK: colours.Style = {"color": "white", "size": 6.5, "ha": "center", "va": "center"}
ON_BLACK["textcoords"] = "offset points"
IN_A_ROW, MOST_TILES = 5, 12
BAR = 0.6
"""The inches that the colour bar takes."""
MARGIN = 0.1
"""Room for a title above each slice, as a share of its longer side."""


@dataclass(frozen=True)
class Tile:
    index: int
    values: Floats | None
    outlined: AnyArray | None
    title: str = ""
    dotted: Bools | None = None
    """Which of the outlined voxels get a dotted line."""


@dataclass(frozen=True)
class Mosaic:
    brain: Brain
    tiles: Sequence[Tile]
    underlay: AnyArray
    colours: Colormap
    limits: tuple[float, float]
    label: str
    mark: float | None = None
    """A value to mark on the colour bar."""

    def shape(self, width_over_height: float) -> tuple[int, int]:
        """The rows and columns in which the slices come out largest."""
        n, (width, height) = len(self.tiles), self.tile_size

        def size(columns: int) -> float:
            return min(width_over_height / (columns * width), 1 / (math.ceil(n / columns) * height))

        columns = max(range(1, n + 1), key=size)
        return math.ceil(n / columns), columns

    @property
    def tile_size(self) -> Floats:
        return np.add(self.slice_size, [0, MARGIN * max(self.slice_size)])

    @property
    def slice_size(self) -> Floats:
        return np.delete(self.brain.extent, self.brain.cut_axis)


def spread(brain: Brain, n: int, first: Sequence[int] = ()) -> list[int]:
    """Up to `n` slices: those of `first` that lie apart, and then the furthest from them."""
    sizes = np.moveaxis(brain.mask, brain.cut_axis, 0).sum(axis=(1, 2))
    free = np.flatnonzero(sizes >= 0.35 * sizes.max()).tolist()
    chosen = list(first[:1]) or [free[len(free) // 2]]
    for index in first:
        if len(chosen) < n and min(abs(index - other) for other in chosen) > len(sizes) / (5 * n):
            chosen.append(index)
    while len(chosen) < n and (free := [index for index in free if index not in chosen]):
        chosen.append(max(free, key=lambda index: min(abs(index - other) for other in chosen)))
    return sorted(chosen)


def pattern_mosaic(brain: Brain, n: int, most_classes: int = MOST_TILES) -> Mosaic:
    """`n` slices through the largest regions or, with a map for each class, one slice of each."""
    tiles = []
    for name in brain.outputs[:most_classes]:
        pattern, labels = brain.pattern(class_name=name), brain.labels(class_name=name)
        strongest = np.unravel_index(np.abs(pattern).argmax(), pattern.shape)[brain.cut_axis]
        first = brain.peak_slices(brain.findings.model, name) or [int(strongest)]
        title = wording.short(name or "")
        shown, failing = spread(brain, 1 if name else n, first), brain.failing(name)
        tiles += [Tile(k, pattern, labels, title, failing) for k in shown]
    patterns = np.array([tile.values for tile in tiles])
    regions = None if labels is None else np.array([tile.outlined for tile in tiles])
    top = colours.pattern_limit(patterns, regions, brain.greatest)
    findings = brain.findings
    label = findings.map_name + ("" if regions is None or regions.any() else ": no region found")
    palette, low = (colours.FADED, -top) if findings.terms.is_signed else (colours.MARGIN, 0.0)
    return Mosaic(brain, tiles, brain.underlay[0], palette, (low, top), label)


def chart(mosaic: Mosaic, name: str, title: str, caption: str) -> Chart:
    """A chart of the size that the slices fill."""
    n = len(mosaic.tiles)
    rows, columns = mosaic.shape(2.0) if n > IN_A_ROW else (1, n)
    ratio = np.divide(*(mosaic.tile_size * (columns, rows)))
    width = WIDE if n > 1 else NARROW
    height = min((width - 0.1) / ratio, 1.3 + rows)
    panel = partial(draw_mosaic, mosaic=mosaic)
    in_threes = np.divide(*(mosaic.tile_size * (min(n, 3), math.ceil(n / 3))))
    narrow = min((NARROW - 0.1) / in_threes, 1.3 + math.ceil(n / 3))
    alt = f"{title.removesuffix('.')}, on {count(n, 'slice')}."
    return Chart(name, title, caption, alt, [panel], width, BAR + height, (), BAR + narrow)


def draw_mosaic(ax: Axes, mosaic: Mosaic) -> None:
    room = np.array(ax.figure.bbox.size) / ax.figure.dpi - (0.1, BAR)
    rows, columns = mosaic.shape(room[0] / room[1])
    width, height = mosaic.tile_size
    for k, tile in enumerate(mosaic.tiles):
        left, bottom = k % columns * width, (rows - 1 - k // columns) * height
        _draw_tile(ax, mosaic, tile, (left, left + width, bottom, bottom + mosaic.slice_size[1]))
    ax.set(xlim=(0, columns * width), ylim=(0, rows * height), xticks=[], yticks=[])
    ax.set(facecolor="black", aspect="equal")
    ax.spines[:].set_visible(False)
    opaque = ListedColormap(mosaic.colours(np.linspace(0, 1, 255))[:, :3])
    if mosaic.label:
        colour_bar(ax, opaque, mosaic.limits, mosaic.label, mosaic.mark)


def _draw_tile(
    ax: Axes, mosaic: Mosaic, tile: Tile, box: tuple[float, float, float, float]
) -> None:
    brain, axis = mosaic.brain, mosaic.brain.cut_axis
    backdrop = cut(mosaic.underlay, axis, tile.index, brain.mask.shape[axis])
    smoothing = "bilinear" if brain.findings.is_brain else "none"
    ax.imshow(colours.BACKDROP(backdrop, bytes=True), extent=box, interpolation=smoothing)
    if tile.values is not None:
        values = cut(tile.values, axis, tile.index)
        pixels = mosaic.colours(Normalize(*mosaic.limits)(values))
        pixels[~cut(brain.mask, axis, tile.index) | np.isnan(values)] = 0
        ax.imshow(pixels, extent=box, interpolation="none")
    if tile.outlined is not None:
        labels = cut(tile.outlined, axis, tile.index)
        dotted = labels * (tile.dotted is not None and cut(tile.dotted, axis, tile.index))
        ax.plot(*outline(labels * (dotted == 0), box), color="white", lw=0.6)
        if dotted.any():
            ax.plot(*outline(dotted, box), color="white", lw=0.6, dashes=(1, 2))
    left, right, bottom, top = box
    title = ", ".join(filter(None, [tile.title, brain.slice_name(axis, tile.index)]))
    middle = (left + right) / 2, top + MARGIN * max(mosaic.slice_size) / 2.5
    ax.annotate(title, middle, (0, 0), **ON_BLACK).set_in_layout(False)
    for side, x, shift in zip(brain.sides(axis), (left, right), (8, -8), strict=True):
        ax.annotate(side, (x, bottom), (shift, 6), **ON_BLACK).set_in_layout(False)
