"""Cubic-spline resampling under a small rigid motion, as three passes along one axis each."""

from functools import cache

import numpy as np

from boldproof.compiling import cached_njit
from boldproof.types import Floats


def resample(volume: Floats, source_of: Floats, scratch: Floats) -> None:
    """Give each voxel, in place, the value at the index that the 4 × 4 `source_of` maps it to.

    Three passes need 12 neighbours a voxel, against 64 for one. Beyond the edges, the edge's value
    continues. `scratch` is a volume of room.
    """
    rows = []
    for axis in (2, 1, 0):
        shear = np.eye(4)
        shear[axis] = source_of[axis]
        rows.append(shear[axis])
        source_of = source_of @ np.linalg.inv(shear)
    x, y, z = map(_to_spline, volume.shape)
    np.matmul(x, volume.reshape(len(x), -1), out=scratch.reshape(len(x), -1))
    _shear(scratch, volume, 0, rows[2])
    _shear(np.matmul(y, volume, out=scratch), volume, 1, rows[1])
    _shear(np.matmul(volume, z.T, out=scratch), volume, 2, rows[0])


@cache
def _to_spline(length: int) -> Floats:
    """The matrix that turns a line's values into the coefficients of a cubic B-spline.

    Kernels that need no such step under-shift fine detail, and with it the motion's FD.
    """
    to_values = (4 * np.eye(length) + np.eye(length, k=1) + np.eye(length, k=-1)) / 6
    to_values[0, 0] += 1 / 6
    to_values[-1, -1] += 1 / 6
    return np.linalg.inv(to_values).round(12).astype(np.float32)


@cached_njit(fastmath=True)
def _shear(source: Floats, target: Floats, axis: int, row: Floats) -> None:
    nx, ny, nz = source.shape
    last = source.shape[axis] - 1
    stride = (ny * nz, nz, 1)[axis]
    flat = source.ravel()
    one, three, sixth = np.float32(1), np.float32(3), np.float32(1 / 6)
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
                # The B-spline's weights sum to 1, so the others count by their difference from b.
                s = one - t
                weight_of_c = one + three * (t + t * t) - three * t * t * t
                near = s * s * s * (a - b) + weight_of_c * (c - b)
                target[x, y, z] = b + sixth * (near + t * t * t * (d - b))
