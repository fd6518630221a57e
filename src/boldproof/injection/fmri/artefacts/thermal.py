"""Thermal noise."""

import math
from functools import cache
from statistics import NormalDist
from typing import Annotated

import numpy as np
from numpy.random import Generator

from boldproof.injection.fmri.quality import moments
from boldproof.injection.fmri.run import ScanFilter
from boldproof.injection.fmri.scan import Scan
from boldproof.injection.parameters import LevelExceeded, Severity
from boldproof.rules import Rule
from boldproof.types import Bools, Floats

SCATTER_SAMPLES = 20_000


class ThermalNoise(ScanFilter):
    """White noise from the random motion of charge in the body and the receiver.

    It is Gaussian, equally strong in every voxel, and lowers the brain's median tSNR to `tsnr`.
    """

    tsnr: Annotated[float, Rule("above 0", lambda x: x > 0)]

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
        """Each voxel reaches the target at some SD of noise; the median does at their median."""
        mean, variance, change = moments(scan)
        mean, variance = mean[variance > 0], variance[variance > 0]
        own = np.median(mean / np.sqrt(variance)) if mean.size else math.nan
        if not self.tsnr < own:
            raise LevelExceeded(too_noisy(self.tsnr, own))
        copies = math.ceil(SCATTER_SAMPLES / mean.size)
        mean, variance = mean.repeat(copies), variance.repeat(copies)
        lacking = ((mean.clip(0) / self.tsnr) ** 2 - variance).clip(0)
        # Over few volumes, the noise's variance and its covariance with the signal scatter enough
        # to move the median by some per cent, so each voxel is given a sample of that scatter.
        rng, n_volumes = np.random.default_rng(0), len(change) + 1
        spread = rng.chisquare(n_volumes - 1, mean.size) / n_volumes
        shared = rng.normal(0, np.sqrt(variance / n_volumes))
        needed = (np.sqrt(shared**2 + spread * lacking) - shared) / spread
        return float(np.median(np.where(lacking > 0, needed, 0)))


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
    n_words = math.ceil(len(voxels) / 4)  # Each 64-bit word picks four of the values.
    for volume in signal.reshape(len(signal), -1):
        picks = rng.bit_generator.random_raw(n_words).view(np.uint16)[: len(voxels)]
        noisy = values.take(picks, mode="clip")
        noisy += volume.take(voxels, mode="clip")
        volume[voxels] = noisy
