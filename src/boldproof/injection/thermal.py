"""Thermal noise."""

import math
from functools import cache
from statistics import NormalDist

import numpy as np
from numpy.random import Generator

from boldproof.injection.parameters import LevelExceeded, Ratio, Severity
from boldproof.injection.quality import moments
from boldproof.injection.run import ScanFilter
from boldproof.injection.scan import Scan
from boldproof.types import Bools, Floats


class ThermalNoise(ScanFilter):
    """White noise from the random motion of charge in the body and the receiver.

    It is Gaussian, equally strong in every voxel, and lowers the brain's median tSNR to `tsnr`.
    """

    tsnr: Ratio

    severity = Severity("tsnr", "tSNR", (80, 40, 20, 10, 5), neutral=math.inf, measure="tsnr")
    reach = "voxel"

    def apply(self, scan: Scan, rng: Generator) -> Scan:
        if self.tsnr == math.inf:
            return scan
        noise = np.float32(self._deviation(scan)) * _normal_quantiles()
        # Separate streams give the brain the same noise whether or not the rest is wanted.
        inside, outside = rng.spawn(2)
        _add_noise(scan.signal, scan.brain, noise, inside)
        if scan.used is None or (scan.used & ~scan.brain).any():
            _add_noise(scan.signal, ~scan.brain, noise, outside)
        return scan

    def _deviation(self, scan: Scan) -> float:
        """Each voxel reaches the target at some added variance; the median does at their median."""
        mean, variance, change = moments(scan)
        mean, variance = mean[variance > 0], variance[variance > 0]
        needed = np.median((mean.clip(0) / self.tsnr) ** 2 - variance) if mean.size else 0.0
        if needed <= 0:
            own = np.median(mean / np.sqrt(variance)) if mean.size else math.nan
            raise LevelExceeded(too_noisy(self.tsnr, own))
        return math.sqrt(needed * (1 + 1 / len(change)))  # The noise's own mean is not variance.


def too_noisy(level: float, own: float) -> str:
    return (
        f"a tSNR of {level:g} was asked for, but the data's own is {own:.3g}, and noise can only "
        "lower it. Choose a lower level."
    )


@cache
def _normal_quantiles() -> Floats:
    """65,536 equally likely values. Looking one up is four times faster than drawing a normal."""
    shares = (np.arange(2**15) + 0.5) / 2**16
    lower = np.array(list(map(NormalDist().inv_cdf, shares.tolist())), np.float32)
    return np.concatenate([lower, -lower])


def _add_noise(signal: Floats, where: Bools, values: Floats, rng: Generator) -> None:
    voxels = np.flatnonzero(where)
    for volume in signal.reshape(len(signal), -1):
        picks = rng.bit_generator.random_raw(-(-len(voxels) // 4)).view(np.uint16)[: len(voxels)]
        noisy = values.take(picks, mode="clip")
        noisy += volume.take(voxels, mode="clip")
        volume[voxels] = noisy
