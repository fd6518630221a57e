"""Lines along the edges of pixels. A contour would cut their corners."""

import numpy as np

from boldproof.types import AnyArray, Floats


def outline(labels: AnyArray, extent: tuple[float, float, float, float]) -> tuple[Floats, Floats]:
    """The x and y of the edges between pixels whose labels differ, as one line with NaN gaps.

    `labels` lies where `imshow` would put it: row 0 at the top of `extent`, which is left, right,
    bottom and top. Beyond it, the label is 0.
    """
    padded = np.pad(labels, 1)
    row, column = np.nonzero(padded[1:-1, 1:] != padded[1:-1, :-1])
    upright = np.column_stack([column, row, column, row + 1])
    row, column = np.nonzero(padded[1:, 1:-1] != padded[:-1, 1:-1])
    level = np.column_stack([column, row, column + 1, row])
    edges = np.concatenate([upright, level])
    gaps = np.full((len(edges), 2), np.nan)
    x, y = np.hstack([edges, gaps]).reshape(-1, 2).T
    left, right, bottom, top = extent
    height, width = labels.shape
    return left + x * (right - left) / width, top + y * (bottom - top) / height
