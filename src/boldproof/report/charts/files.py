"""A chart as files."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from boldproof.files import atomic
from boldproof.report.blocks import Chart

STYLE = Path(__file__).parents[1] / "assets" / "figures.mplstyle"
PRINT_DPI, SCREEN_DPI = 300, 150


def save_chart(chart: Chart, folder: Path) -> bytes:
    """Write the PNG and the SVG, and return the SVG."""
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        # The SVG holds text as text, which the reader's own fonts will draw.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = _laid_out(chart)
        with atomic(folder / f"{chart.name}.png") as partial:
            figure.savefig(partial, pil_kwargs={"compress_level": 3})
        with atomic(path := folder / f"{chart.name}.svg") as partial:
            figure.savefig(partial, dpi=SCREEN_DPI, metadata={"Date": None})
    return path.read_bytes()


def _laid_out(chart: Chart) -> Figure:
    """Left with a layout engine, a figure would be drawn twice for each file."""
    figure = Figure((chart.width, chart.height), PRINT_DPI, layout="constrained")
    FigureCanvasAgg(figure)  # The layout and the PNG then share their measurements of text.
    for ax, draw in zip(_axes(figure, chart.headings), chart.panels, strict=True):
        draw(ax)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    return figure


def _axes(figure: Figure, headings: Sequence[str]) -> list[Axes]:
    if not headings:
        return [figure.add_subplot()]
    parts = figure.subfigures(1, len(headings), squeeze=False, wspace=0.04)[0]
    for part, heading in zip(parts, headings, strict=True):
        part.suptitle(heading, x=0.02, ha="left", size=9.5, weight="bold")
    return [part.add_subplot() for part in parts]
