"""The figures by which researchers judge a run."""

import math
from collections.abc import Callable, Iterator, Mapping
from itertools import compress
from typing import Any

import numpy as np

from boldproof.core.scan import MOTION, NOT_STEADY, Scan
from boldproof.types import Bools, Floats

HEAD_RADIUS_MM = 50.0


def measure(scan: Scan) -> dict[str, float]:
    """A run's `tsnr`, `fd` and `dvars`; NaN where unknown.

    tSNR is the brain's median of mean over SD in time. FD is the mean framewise displacement in mm
    that the confounds record. DVARS is the mean, over volumes, of the brain's root-mean-square
    change from the volume before, on fMRIPrep's scale, where the brain's median is 1,000.
    """
    mean, variance, change = moments(scan)
    varies = variance > 0
    level = _or_nan(np.median, mean)
    return {
        "tsnr": _or_nan(np.median, mean[varies] / np.sqrt(variance[varies])),
        "fd": mean_displacement(scan.confounds),
        "dvars": _or_nan(np.mean, change) * 1000 / level if level > 0 else np.nan,
    }


def moments(scan: Scan) -> tuple[Floats, Floats, Floats]:
    """Each brain voxel's mean and variance, and each volume's RMS change from the one before.

    Unsteady and blank volumes are left out, and the change across them is NaN. A voxel with a NaN
    in another volume has NaN moments.
    """
    numbered = compress(enumerate(brain_values(scan)), steady(scan))
    volumes = ((t, volume) for t, volume in numbered if _is_there(volume))
    before, first = next(volumes, (0, np.empty(0, np.float32)))
    previous = first
    # Sums of the distance from the first volume keep their precision in float32.
    total, squares = np.zeros_like(first), np.zeros_like(first)
    change = []
    for t, volume in volumes:
        step = volume - previous
        change.append(rms(step) if t == before + 1 else np.nan)
        np.subtract(volume, first, out=step)
        total += step
        squares += np.square(step, out=step)
        before, previous = t, volume
    shift = total.astype(float) / (len(change) + 1)
    variance = np.maximum(squares / (len(change) + 1) - shift**2, 0)
    return first + shift, variance, np.array(change)


def steady(scan: Scan) -> Bools:
    """The volumes with data, after the magnetisation has settled. Earlier ones are brighter."""
    volumes = np.arange(len(scan.signal))
    flags = [scan.confounds[name] > 0 for name in scan.confounds if name.startswith(NOT_STEADY)]
    return ~np.any([volumes < scan.dummy_volumes, np.isin(volumes, scan.blank), *flags], axis=0)


def brain_values(scan: Scan) -> Iterator[Floats]:
    """The brain's voxels, one volume at a time."""
    voxels = np.flatnonzero(scan.brain)
    for volume in np.asarray(scan.signal):
        values = volume.ravel() if len(voxels) == volume.size else volume.take(voxels, mode="clip")
        yield values.astype(np.float32, copy=False)


def rms(values: Floats) -> float:
    """Of the values that are numbers."""
    if np.isfinite(power := values @ values):
        return math.sqrt(power / values.size)
    return math.sqrt(_or_nan(np.mean, values**2))


def _is_there(values: Floats) -> bool:
    is_blank = not (values[:1].any() or values.any())
    return not is_blank and 2 * int(np.count_nonzero(np.isfinite(values))) >= values.size


def displacement(motion: Floats) -> Floats:
    """Power's FD in mm between successive rows of three shifts (mm) and three turns (radians)."""
    steps = np.abs(np.diff(motion, axis=0))
    return steps[:, :3].sum(axis=1) + HEAD_RADIUS_MM * steps[:, 3:].sum(axis=1)


def mean_displacement(confounds: Mapping[str, Floats]) -> float:
    if "framewise_displacement" in confounds:
        steps = np.asarray(confounds["framewise_displacement"][1:])
    elif all(name in confounds for name in MOTION):
        steps = displacement(np.column_stack([confounds[name] for name in MOTION]))
    else:
        return np.nan
    return _or_nan(np.mean, steps)


def _or_nan(average: Callable[[Floats], Any], values: Floats) -> float:
    values = values[np.isfinite(values)]
    return float(average(values)) if values.size else np.nan
