"""A chart as files."""

import warnings
from pathlib import Path

import matplotlib.style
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
        figure = Figure((chart.width, chart.height), layout="constrained")
        axes = figure.subplots(1, len(chart.panels), squeeze=False)[0]
        for ax, draw in zip(axes, chart.panels, strict=True):
            draw(ax)
        with atomic(folder / f"{chart.name}.png") as partial:
            figure.savefig(partial, dpi=PRINT_DPI, pil_kwargs={"compress_level": 3})
        figure.set_layout_engine(None)  # Laying out takes longer than drawing, so do it once.
        with atomic(path := folder / f"{chart.name}.svg") as partial:
            figure.savefig(partial, dpi=SCREEN_DPI, metadata={"Date": None})
    return path.read_bytes()
