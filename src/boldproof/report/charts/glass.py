"""The regions in a glass brain: the strongest value along each line of sight."""

import nibabel as nib
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from boldproof.report.brains import Brain
from boldproof.report.charts.drawing import colour_bar

PALETTE = colormaps["RdBu_r"]


def glass_brain(ax: Axes, brain: Brain, class_name: str | None) -> None:
    from nilearn.plotting import plot_glass_brain  # Slow, and only studies in MNI space need it.

    pattern, labels = brain.pattern(class_name=class_name), brain.labels(class_name=class_name)
    assert labels is not None
    top = float(np.abs(pattern).max())
    ax.figure.figure.set_layout_engine(None)  # nilearn places its own axes.
    ax.set_position((0.02, 0.24, 0.96, 0.74))
    display = plot_glass_brain(
        nib.Nifti1Image(np.where(labels, pattern, 0), brain.affine),
        axes=ax,
        cmap=PALETTE,
        vmin=-top,
        vmax=top,
        threshold=1e-9,
        plot_abs=False,
        resampling_interpolation="nearest",
        colorbar=False,
        annotate=False,
    )
    display.annotate(size=8)
    colour_bar(ax, PALETTE, (-top, top), "Pattern (r)")
