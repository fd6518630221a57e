"""The regions in a glass brain: the strongest value along each line of sight."""

import nibabel as nib
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Transform

from boldproof.report import mni
from boldproof.report.brains import Brain
from boldproof.report.charts.parts import colour_bar
from boldproof.types import Floats

PALETTE = colormaps["RdBu_r"]
# In mm: where the origin of the look along x, y and z lies, and the frame around all three.
ORIGINS = ((120, -5), (295, -5), (465, 17))
FRAME = {"xlim": (0, 555), "ylim": (-100, 100)}
SIDE_MARKS = {"L": (-62, 78), "R": (62, 78)}
CODE_BY_POINTS = {2: Path.LINETO, 3: Path.CURVE3, 4: Path.CURVE4}


def glass_brain(ax: Axes, brain: Brain, class_name: str | None) -> None:
    pattern, labels = brain.pattern(class_name=class_name), brain.labels(class_name=class_name)
    assert labels is not None
    top = float(np.abs(pattern).max())
    image = nib.Nifti1Image(np.where(labels, pattern, 0), brain.affine)
    for axis, (x, y) in enumerate(ORIGINS):
        view = Affine2D().translate(x, y) + ax.transData
        values, extent = project(image, axis)
        shown = np.ma.masked_equal(values, 0).T[::-1]
        ax.imshow(shown, PALETTE, clim=(-top, top), extent=extent, interpolation="none")
        ax.images[-1].set_transform(view)
        ax.add_collection(_outlines(axis, view), autolim=False)
        if axis > 0:
            for side, (across, up) in SIDE_MARKS.items():
                ax.text(x + across, up, side, ha="center")
    ax.set(**FRAME, xticks=[], yticks=[], frame_on=False)
    colour_bar(ax, PALETTE, (-top, top), "Pattern (r)")


def project(image: nib.Nifti1Image, axis: int) -> tuple[Floats, tuple[float, float, float, float]]:
    """The values furthest from 0 along a world axis, and their edges on the other two in mm."""
    from nibabel.processing import resample_to_output

    if np.abs(nib.affines.obliquity(image.affine)).max() > 0:
        image = resample_to_output(image, nib.affines.voxel_sizes(image.affine), order=0)
    volume = np.asarray(image.dataobj)
    strongest = np.take_along_axis(volume, np.abs(volume).argmax(axis, keepdims=True), axis)
    corners = nib.affines.apply_affine(image.affine, np.array([(0, 0, 0), volume.shape]) - 0.5)
    (left, bottom), (right, top) = np.delete(corners, axis, axis=1)
    return strongest.squeeze(axis), (left, right, bottom, top)


def _outlines(axis: int, view: Transform) -> PathCollection:
    lines = mni.outlines(axis)
    return PathCollection(
        [Path.make_compound_path(*map(_path, line["curves"])) for line in lines],
        edgecolors=[line["colour"] for line in lines],
        linewidths=[0.7 * line["width"] for line in lines],
        facecolors="none",
        capstyle="round",
        alpha=0.7,
        transform=view,
    )


def _path(points: Floats) -> Path:
    return Path(points, [Path.MOVETO] + [CODE_BY_POINTS[len(points)]] * (len(points) - 1))
