"""Pictures, beliefs and the progress of belief propagation."""

from collections.abc import Hashable, Iterable

import nibabel as nib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from boldproof.mrf.result import Result
from boldproof.plots.outlines import outline
from boldproof.types import AnyArray, Bools, Floats, Ints

MOST_BINS = 64
MOST_SLICES = 12
UNSURE = 3
OUTLINES = {
    1: ("Positive", "#ff7b00"),
    2: ("Negative", "#00b7ff"),
    UNSURE: ("Fails the family-wise test", "#8a63a8"),
}


class Trace:
    """A callback for `belief_propagation` that records what `plot_convergence` draws.

    Args:
        variables: Those whose beliefs to follow.
    """

    def __init__(self, variables: Iterable[Hashable] = ()) -> None:
        self.changes: list[float] = []
        self.log_z: list[float] = []
        self.beliefs: dict[Hashable, list[Floats]] = {variable: [] for variable in variables}

    def __call__(self, result: Result) -> None:
        self.changes.append(result.history[-1])
        self.log_z.append(result.log_z)
        for variable, beliefs in self.beliefs.items():
            beliefs.append(result.marginals[variable])


def plot_histogram(image: AnyArray) -> Figure:
    """A picture beside the histogram of its grey levels."""
    figure, (picture, histogram) = _panels(2)
    _show(picture, image, "Picture")
    low, high = float(image.min()), float(image.max())
    few_levels = image.dtype.kind in "iu" and high - low < MOST_BINS
    bins = np.arange(low - 0.5, high + 1).tolist() if few_levels else MOST_BINS
    histogram.hist(image.ravel(), bins, color="0.45")
    histogram.set(xlabel="Grey level", ylabel="Pixels")
    return figure


def plot_beliefs(
    image: AnyArray, beliefs: Floats, label: str = "label 0", threshold: float = 0.5
) -> Figure:
    """A picture, each pixel's belief in one label, and the pixels above a threshold."""
    figure, (picture, belief, chosen) = _panels(3)
    _show(picture, image, "Picture")
    figure.colorbar(_show(belief, beliefs, f"Belief in {label}", "cividis", (0, 1)), shrink=0.8)
    above = np.where(np.isnan(beliefs), np.nan, beliefs > threshold)
    _show(chosen, above, f"Above {threshold:g} (yellow)", "cividis", (0, 1))
    return figure


def plot_convergence(trace: Trace, state: int = 0) -> Figure:
    """The change, log Z and the followed variables' belief in `state`, per iteration."""
    figure, panels = _panels(3 if trace.beliefs else 2)
    iterations = np.arange(1, len(trace.changes) + 1)
    panels[0].plot(iterations, trace.changes, ".-")
    if any(trace.changes):
        panels[0].set_yscale("log", nonpositive="mask")
    panels[0].set_ylabel("Largest change of a message")
    panels[1].plot(iterations, trace.log_z, ".-")
    panels[1].set_ylabel("Bethe log Z")
    panels[1].ticklabel_format(axis="y", useOffset=False)
    for variable, beliefs in trace.beliefs.items():
        panels[2].plot(iterations, np.array(beliefs)[:, state], label=str(variable))
    if trace.beliefs:
        panels[2].set(ylabel=f"Belief in state {state}", ylim=(-0.02, 1.02))
        figure.legend(loc="outside right center", frameon=False, fontsize="small")
    for panel in panels:
        panel.set_xlabel("Iteration")
        panel.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    return figure


def plot_regions(
    values: Floats,
    labels: Ints,
    affine: Floats,
    *,
    picture: bool = False,
    placed: bool = True,
    unsure: Bools | None = None,
) -> Figure:
    """The outlines of a segmentation on a picture, or on axial slices with left on the left.

    Unless the volume is `placed`, its affine is a guess, and the legend says so. Regions that are
    `unsure`, as they fail the family-wise test, get a duller line.
    """
    if unsure is not None:
        labels = np.where(unsure & (labels > 0), UNSURE, labels).astype(np.uint8)
    if picture:
        slices, titles, sizes = [0], [""], np.ones(2)
    else:
        image = nib.as_closest_canonical(nib.Nifti1Image(np.stack([values, labels], -1), affine))
        values, labels = np.moveaxis(image.get_fdata(), -1, 0)
        slices, sizes = _telling_slices(values, labels), nib.affines.voxel_sizes(image.affine)
        centre = np.array(values.shape[:2]) / 2
        titles = [f"z = {image.affine[2] @ [*centre, k, 1]:.0f} mm" for k in slices]
    columns = min(len(slices), 4)
    rows = -(-len(slices) // columns)
    figure = Figure((9, max(2.6 * rows, 6)), layout="constrained")
    for number, (k, title) in enumerate(zip(slices, titles, strict=True), 1):
        axes = figure.add_subplot(rows, columns, number)
        shown = _show(axes, values[..., k].T, title, limits=(values.min(), values.max()))
        axes.set_aspect(sizes[1] / sizes[0])
        axes.yaxis.set_inverted(picture)
        cut = labels[..., k].T
        for label, (_, colour) in OUTLINES.items():
            x, y = outline(cut == label, shown.get_extent())
            axes.plot(x, y, colour, linewidth=1, scalex=False, scaley=False)
    figure.colorbar(shown, ax=figure.axes, shrink=0.5, label="Value in the image")
    listed = (key for label, key in OUTLINES.items() if label != UNSURE or UNSURE in labels)
    keys = [Line2D([], [], color=colour, label=name) for name, colour in listed]
    sides = "Left is on the left" if placed else "The file does not say which side is left"
    note = None if picture else sides
    figure.legend(handles=keys, title=note, loc="outside lower center", ncols=3, frameon=False)
    return figure


def _telling_slices(values: Floats, labels: Ints) -> list[int]:
    """From each slab of the brain, the slice with the most labels. Unsure ones break ties."""
    filled = np.flatnonzero(values.any(axis=(0, 1)))
    counts = np.where(labels == UNSURE, 1 / labels.size, labels > 0).sum(axis=(0, 1))
    slabs = np.array_split(filled, min(len(filled), MOST_SLICES))
    return [int(slab[counts[slab].argmax()]) for slab in slabs]


def _panels(count: int) -> tuple[Figure, list[Axes]]:
    figure = Figure((3.6 * count, 3.4), layout="constrained")
    return figure, list(figure.subplots(1, count))


def _show(
    axes: Axes,
    values: AnyArray,
    title: str,
    colours: str = "gray",
    limits: tuple[float, float] | None = None,
) -> AxesImage:
    axes.set(title=title, xticks=[], yticks=[])
    return axes.imshow(values, colours, clim=limits, interpolation="nearest")
