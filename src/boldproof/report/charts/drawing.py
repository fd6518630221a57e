"""A chart as files, and the parts that many panels share."""

import io
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator
from matplotlib.transforms import ScaledTranslation
from PIL import Image

from boldproof.files import atomic
from boldproof.report import wording
from boldproof.report.blocks import NARROW, Chart
from boldproof.report.colours import GREY, Style

STYLE = Path(__file__).parents[1] / "assets" / "figures.mplstyle"
PRINT_DPI, SCREEN_DPI = 300, 150
UNDATED = {"Date": None}
CHANCE: Style = {"color": GREY, "linestyle": (0, (4, 2)), "linewidth": 0.8}
SLANTED: Style = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
MOST_TICKS = 25
MOST_DECADES = 7
LETTERS_AN_INCH = 17
Y_AXIS_INCHES = 0.5


def save_chart(chart: Chart, folder: Path) -> bytes:
    """Write the PNG and the SVG, and return the SVG."""
    with _drawn(chart) as canvas:
        canvas.draw()
        with atomic(folder / f"{chart.name}.png") as partial:
            pixels = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
            pixels.save(partial, dpi=(PRINT_DPI, PRINT_DPI), compress_level=1)
        with atomic(path := folder / f"{chart.name}.svg") as partial:
            canvas.figure.savefig(partial, dpi=PRINT_DPI, metadata=UNDATED)
    return path.read_bytes()


def save_figure(chart: Chart, path: Path) -> None:
    """In the format of the path's suffix."""
    with _drawn(chart) as canvas, atomic(path) as partial:
        canvas.figure.savefig(partial, dpi=PRINT_DPI)


def narrow_svg(chart: Chart) -> bytes:
    """A wide chart for a phone, on which it would shrink until no label could be read."""
    height = (chart.narrow_height or chart.height) * len(chart.panels)
    with _drawn(replace(chart, width=NARROW, height=height)) as canvas:
        canvas.figure.savefig(file := io.BytesIO(), format="svg", dpi=SCREEN_DPI, metadata=UNDATED)
    return file.getvalue()


@contextmanager
def _drawn(chart: Chart) -> Iterator[FigureCanvasAgg]:
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        # The SVG holds text as text, which the reader's own fonts will draw.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure((chart.width, chart.height), PRINT_DPI, layout="constrained")
        canvas = FigureCanvasAgg(figure)  # The layout and the PNG share its measurements of text.
        _lay_out(figure, chart)
        yield canvas


def _lay_out(figure: Figure, chart: Chart) -> None:
    """Left with a layout engine, a figure would be drawn twice for each file."""
    for ax, draw in zip(_axes(figure, chart.headings), chart.panels, strict=True):
        draw(ax)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)


def _axes(figure: Figure, headings: Sequence[str]) -> list[Axes]:
    if not headings:
        return [figure.add_subplot()]
    shape = (1, len(headings)) if figure.get_figwidth() > NARROW else (len(headings), 1)
    parts = figure.subfigures(*shape, squeeze=False, wspace=0.04).ravel()
    for part, heading in zip(parts, headings, strict=True):
        part.suptitle(heading, x=0.02, ha="left", size=9.5, weight="bold")
    return [part.add_subplot() for part in parts]


def legend(ax: Axes, entries: Mapping[str, Any]) -> None:
    """Above the panel, where it hides nothing, in as many columns as fit."""
    labels = [wording.short(label) for label in entries]
    for rows in range(1, len(labels) + 1):
        place: Style = {"loc": "lower left", "bbox_to_anchor": (0, 1.01)}
        made = ax.legend(entries.values(), labels, ncols=math.ceil(len(labels) / rows), **place)
        if made.get_window_extent().width / ax.figure.dpi < _width(ax) - Y_AXIS_INCHES:
            return


def _width(ax: Axes) -> float:
    """In inches, with the labels around it."""
    return ax.figure.bbox.width / ax.figure.dpi


def name_ticks(ax: Axes, names: Sequence[str]) -> None:
    """Name the positions 0, 1, ... along x, as far as there is room."""
    step = math.ceil(len(names) / (MOST_TICKS * _width(ax) / 3.5))
    labels = [wording.short(name) for name in names[::step]]
    is_crowded = (1 + max(map(len, labels))) * len(labels) > LETTERS_AN_INCH * (
        _width(ax) - Y_AXIS_INCHES
    )
    slant = SLANTED if is_crowded else {}
    ax.set_xticks(range(0, len(names), step), labels, **slant)
    ax.set_xlim(-0.6, len(names) - 0.4)


def plain_log(ax: Axes, which: str) -> None:
    """A logarithmic axis whose labels need no mathematical typesetting."""
    ax.set(**{f"{which}scale": "log"})
    axis = getattr(ax, f"{which}axis")
    axis.set_major_formatter(FuncFormatter(lambda value, _: wording.number(value)))
    axis.set_major_locator(LogLocator(numticks=MOST_DECADES))
    axis.set_minor_locator(NullLocator())


def colour_bar(
    ax: Axes, palette: Colormap, limits: tuple[float, float], label: str, mark: float | None = None
) -> None:
    """Beneath the panel, and of one size in every figure. Its ends bear their values."""
    ax.set_anchor("S")  # Else the layout counts on room beneath a picture that it then fills.
    scale = ScalarMappable(Normalize(*limits), palette)
    bottom_centre = ScaledTranslation(0.5, 0, ax.transAxes)  # type: ignore[arg-type]
    inches = ax.figure.dpi_scale_trans + bottom_centre
    beneath = ax.inset_axes((-0.8, -0.14, 1.6, 0.07), transform=inches)
    bar = ax.figure.colorbar(scale, beneath, orientation="horizontal")
    low, high = limits
    ticks = [low, 0, high] if low == -high else [low, high]
    bar.set_ticks(ticks, labels=list(map(wording.number, ticks)))
    if mark is not None:
        beneath.axvline(mark, color="black", lw=0.8)
        label += f"; the line is at {mark:g}"
    bar.set_label(label)
    bar.outline.set_visible(False)
