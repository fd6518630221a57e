"""The figures by which researchers judge a run."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from boldproof.injection.scan import Scan
from boldproof.types import Floats

MOTION = ("trans_x", "trans_y", "trans_z", "rot_x", "rot_y", "rot_z")
HEAD_RADIUS_MM = 50.0


def measure(scan: Scan) -> dict[str, float]:
    """A run's `tsnr`, `fd` and `dvars`; NaN where unknown.

    tSNR is the brain's median of mean over SD in time. FD is the mean framewise displacement in mm
    that the confounds record. DVARS is the mean, over volumes, of the brain's root-mean-square
    change from the volume before, on fMRIPrep's scale, where the brain's median is 1,000.
    """
    mean, variance, change = moments(scan)
    varies = variance > 0
    return {
        "tsnr": _or_nan(np.median, mean[varies] / np.sqrt(variance[varies])),
        "fd": mean_displacement(scan.confounds),
        "dvars": _or_nan(np.mean, dvars(mean, change)),
    }


def dvars(mean: Floats, change: Floats) -> Floats:
    level = _or_nan(np.median, mean)
    return change * (1000 / level if level > 0 else np.nan)


def moments(scan: Scan) -> tuple[Floats, Floats, Floats]:
    """Each brain voxel's mean and variance, and each volume's RMS change from the one before."""
    volumes = brain_values(scan)
    first = previous = next(volumes)
    # Sums of the distance from the first volume keep their precision in float32.
    total, squares = np.zeros_like(first), np.zeros_like(first)
    change = []
    for volume in volumes:
        step = volume - previous
        change.append(step @ step)
        np.subtract(volume, first, out=step)
        total += step
        squares += np.square(step, out=step)
        previous = volume
    shift = total.astype(float) / len(scan.signal)
    variance = np.maximum(squares / len(scan.signal) - shift**2, 0)
    return first + shift, variance, np.sqrt(np.array(change, float) / max(first.size, 1))


def brain_values(scan: Scan) -> Iterator[Floats]:
    """The brain's voxels, one volume at a time."""
    voxels = np.flatnonzero(scan.brain)
    return (volume.take(voxels, mode="clip") for volume in np.asarray(scan.signal))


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
    return _or_nan(np.mean, steps[np.isfinite(steps)])


def _or_nan(average: Callable[[Floats], Any], values: Floats) -> float:
    return float(average(values)) if values.size else np.nan
