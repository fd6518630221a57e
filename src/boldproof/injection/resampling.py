"""Cubic resampling under a small rigid motion, as three passes along one axis each."""

import numba
import numpy as np

from boldproof.types import Floats


def resample(volume: Floats, source_of: Floats, scratch: Floats) -> None:
    """Give each voxel, in place, the value at the index that the 4 × 4 `source_of` maps it to.

    Three passes need 12 neighbours a voxel, against 64 for one. Beyond the edges, the edge's value
    continues. `scratch` is two volumes of room.
    """
    rows = []
    for axis in (2, 1, 0):
        shear = np.eye(4)
        shear[axis] = source_of[axis]
        rows.append(shear[axis])
        source_of = source_of @ np.linalg.inv(shear)
    _shear(volume, scratch[0], 0, rows[2])
    _shear(scratch[0], scratch[1], 1, rows[1])
    _shear(scratch[1], volume, 2, rows[0])


@numba.njit(cache=True, fastmath=True)
def _shear(source: Floats, target: Floats, axis: int, row: Floats) -> None:
    nx, ny, nz = source.shape
    last = source.shape[axis] - 1
    stride = (ny * nz, nz, 1)[axis]
    flat = source.ravel()
    half = np.float32(0.5)
    for x in range(nx):
        for y in range(ny):
            start = row[0] * x + row[1] * y + row[3]
            for z in range(nz):
                at = min(max(start + row[2] * z, 0.0), last)
                i = int(at)
                t = np.float32(at - i)
                line = (x * ny + y) * nz + z - stride * (x if axis == 0 else y if axis == 1 else z)
                a = flat[np.uint64(line + stride * max(i - 1, 0))]
                b = flat[np.uint64(line + stride * i)]
                c = flat[np.uint64(line + stride * min(i + 1, last))]
                d = flat[np.uint64(line + stride * min(i + 2, last))]
                # Catmull-Rom. Linear interpolation would blur each volume by how far it moved.
                cubic = np.float32(3) * (b - c) + d - a
                square = a + c - b - b - cubic
                target[x, y, z] = b + half * t * (c - a + t * (square + t * cubic))
