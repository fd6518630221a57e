"""The regions in a glass brain: the strongest value along each line of sight."""

import json
from itertools import product
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from boldproof.core.space import voxel_sizes
from boldproof.report.brains import Brain, nilearn_file
from boldproof.report.charts.drawing import colour_bar
from boldproof.report.colours import Style
from boldproof.types import Floats

PALETTE, MARGIN = colormaps["RdBu_r"], colormaps["Reds"]
# nilearn's drawing for a view along x, y and z, and how it fits the MNI template.
OUTLINES = {
    "side": Affine2D().scale(0.38).translate(-108, -70),
    "back": Affine2D().scale(0.39).translate(-73, -73),
    "top": Affine2D().scale(0.36, 0.37).translate(-71, -107),
}
SEGMENTS = {2: Path.LINETO, 3: Path.CURVE3, 4: Path.CURVE4}
GAP_MM = 20


def glass_brain(ax: Axes, brain: Brain, class_name: str | None) -> None:
    """The three views side by side. Each one's image and outlines are in MNI millimetres."""
    pattern, labels = brain.pattern(class_name=class_name), brain.labels(class_name=class_name)
    assert labels is not None
    labels = labels * ~brain.failing(class_name)
    top, left = float(np.abs(pattern).max()), 0.0
    volume, box = _upright(np.where(labels, pattern, 0), brain.affine)
    is_signed = brain.findings.terms.is_signed
    palette, limits = (PALETTE, (-top, top)) if is_signed else (MARGIN, (0.0, top))
    for axis, view in enumerate(OUTLINES):
        lines = strokes(view)
        points = np.concatenate([path.vertices for path, _ in lines])
        corner, (width, height) = points.min(axis=0), np.ptp(points, axis=0)
        placed = Affine2D().translate(left - corner[0], -corner[1] - height / 2) + ax.transData
        strongest = np.take_along_axis(volume, np.abs(volume).argmax(axis, keepdims=True), axis)
        image = np.ma.masked_equal(strongest.squeeze(axis).T[::-1], 0)
        extent: Any = np.delete(box, axis, 0).ravel().tolist()
        ax.imshow(
            image, palette, clim=limits, extent=extent, interpolation="none", transform=placed
        )
        for path, style in lines:
            ax.add_artist(
                PathPatch(path, fill=False, alpha=0.7, transform=placed, in_layout=False, **style)
            )
        for side, x in zip("LR" if axis else "", (0.05, 0.95), strict=False):
            ax.text(left + x * width, 0.47 * height, side, ha="center", va="center")
        left += width + GAP_MM
    ax.set(xlim=(-3, left - GAP_MM + 3), ylim=(-92, 92), xticks=[], yticks=[])
    ax.spines[:].set_visible(False)
    colour_bar(ax, palette, limits, brain.findings.map_name)


def _upright(volume: Floats, affine: Floats) -> tuple[Floats, Floats]:
    """The volume on a grid that is not tilted, and that grid's two edges along each axis."""
    from scipy.ndimage import affine_transform

    corners = np.array([[*ends, 1] for ends in product(*((-0.5, n - 0.5) for n in volume.shape))])
    world = (corners @ affine.T)[:, :3]
    low, sizes = world.min(axis=0), voxel_sizes(affine)
    shape = np.rint(np.ptp(world, axis=0) / sizes).astype(int).clip(1)
    grid = np.diag([*sizes, 1])
    grid[:3, 3] = low + sizes / 2
    to_volume = np.linalg.solve(affine, grid)
    upright = affine_transform(volume, to_volume, 0, tuple(shape), order=0, mode="grid-constant")
    return upright, np.c_[low, low + sizes * shape]


def strokes(view: str) -> list[tuple[Path, Style]]:
    """The lines of nilearn's drawing, with all those of one colour and width as one path."""
    file = nilearn_file(f"plotting/glass_brain_files/brain_schematics_{view}.json")
    by_style: dict[tuple[str, float], list[Path]] = {}
    for line in json.loads(file.read_bytes())["paths"]:
        for points in (item["pts"] for item in line["items"]):
            piece = Path(points, [Path.MOVETO, *[SEGMENTS[len(points)]] * (len(points) - 1)])
            by_style.setdefault((line["edgecolor"], line["linewidth"]), []).append(piece)
    return [
        (
            Path.make_compound_path(*pieces).transformed(OUTLINES[view]),
            {"ec": colour, "lw": 0.8 * width},
        )
        for (colour, width), pieces in by_style.items()
    ]
