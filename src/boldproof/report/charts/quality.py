"""The clean data's quality."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import ScaledTranslation, blended_transform_factory

from boldproof.report import colours, wording
from boldproof.report.charts.drawing import SCREEN_DPI, Y_AXIS_INCHES, legend, name_ticks
from boldproof.report.findings import Findings
from boldproof.results.details import Traces

MOST_SUBJECT_CURVES = 60
CARPET_Z = 2.5


def by_run(ax: Axes, findings: Findings, measure: str, label: str) -> None:
    """One point a run: along the runs for one subject, else subject by subject."""
    values = [[getattr(run, measure) for run in data.measures] for data in findings.data.values()]
    if len(values) == 1:
        (quality,) = findings.quality.values()
        places, names = np.arange(len(values[0])), list(wording.run_labels(quality.runs).values())
    else:
        places, names = np.repeat(range(len(values)), list(map(len, values))), list(findings.data)
    points = np.concatenate(values)
    ax.plot(places, points, "o", color=colours.BLUE, mew=0, ms=4, alpha=0.8)
    name_ticks(ax, names)
    ax.set(xlabel="Run" if len(values) == 1 else "Subject", ylabel=label)
    ax.set_ylim(min(np.nanmin(points), 0), 1.15 * np.nanmax(points) or 1)


def carpet(ax: Axes, runs: list[Traces]) -> None:
    """The runs end to end, beneath their motion."""
    matrix = np.hstack([run.carpet for run in runs])
    fd, kept = np.hstack([run.fd for run in runs]), np.hstack([run.kept for run in runs])
    # Resampling the values takes a fraction of the time that resampling their colours does.
    greys = np.clip(matrix.astype(np.float32), -CARPET_Z, CARPET_Z)
    image = ax.imshow(greys, "gray", aspect="auto", interpolation_stage="data")
    # Blending would treble the file. It is needed only where volumes outnumber the pixels.
    has_room = len(kept) < SCREEN_DPI * (ax.figure.bbox.width / ax.figure.dpi - Y_AXIS_INCHES)
    image.set(clim=(-CARPET_Z, CARPET_Z), interpolation="nearest" if has_room else "auto")
    for end in np.cumsum([len(run.kept) for run in runs])[:-1]:
        ax.axvline(end - 0.5, color="white", lw=1.2)
    if len(left_out := np.flatnonzero(~kept)):
        edge = np.full(len(left_out), len(matrix) - 3)
        ax.plot(left_out, edge, "|", color=colours.ORANGE, ms=7, scaley=False)
    ax.set(xlabel="Volume", ylabel="Voxels", yticks=[])
    ax.spines[:].set_visible(False)
    if np.isfinite(fd).any():
        # In inches: a height that followed the carpet's would change after room was made for it.
        inches = ax.figure.dpi_scale_trans + ScaledTranslation(0, 1, ax.transAxes)  # type: ignore[arg-type]
        place = blended_transform_factory(ax.transAxes, inches)
        above = ax.inset_axes((0, 0.08, 1, 0.5), transform=place, xlim=ax.get_xlim(), xticks=[])
        above.plot(fd, color=colours.BLUE, lw=0.6)
        above.set(ylabel="FD (mm)", ylim=(0, None))


def class_balance(ax: Axes, findings: Findings) -> None:
    counts = findings.details().predictions.confusion.sum(axis=1)
    bars = ax.bar(range(len(counts)), counts, 0.6, color=colours.BLUE)
    if len(counts) <= len(colours.SERIES):
        ax.bar_label(bars, [f"{n:,}" for n in counts], size=7, padding=2)
    name_ticks(ax, findings.classes)
    ax.margins(y=0.12)
    ax.set(xlabel="Class", ylabel="Samples")


def alignment(ax: Axes, findings: Findings) -> None:
    curves = [quality.alignment for quality in findings.quality.values()]
    entries = {"as analysed": ax.axvline(0, color=colours.INK, lw=0.6)}
    for curve in sorted(curves, key=lambda curve: curve.is_suspect)[-MOST_SUBJECT_CURVES:]:
        style: colours.Style = {"color": colours.BLUE, "lw": 1.4 if len(curves) == 1 else 0.6}
        (line,) = ax.plot(curve.shifts, curve.response, **style)
        if curve.is_suspect:
            line.set(color=colours.VERMILION, linestyle="--")
            entries["fits better shifted"] = line
    ax.set(xlabel="Labels moved later by (s)", ylabel="Extra share of variance")
    legend(ax, entries)
