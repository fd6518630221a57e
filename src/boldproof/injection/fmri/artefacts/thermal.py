"""Thermal noise."""

import math
from collections.abc import Iterable, Iterator
from functools import cache
from statistics import NormalDist
from typing import Annotated

import numpy as np
from numpy.random import Generator

from boldproof.core.scan import Scan
from boldproof.injection.fmri.quality import moments
from boldproof.injection.fmri.run import ScanFilter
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
        memo = {} if scan.memo is None else scan.memo
        if "moments" not in memo:
            memo["moments"] = moments(scan)
        sd = np.float32(self._noise_sd(*memo["moments"]))
        # Separate streams give the brain the same noise whether or not the rest is wanted.
        inside, outside = rng.spawn(2)
        _add_noise(scan.signal, scan.brain, sd, _brain_noise(scan, inside))
        rest = ~scan.brain
        if (rest if scan.used is None else rest & scan.used).any():
            _add_noise(scan.signal, rest, sd, _unit_noise(len(scan.signal), rest, outside))
        return scan

    def _noise_sd(self, mean: Floats, variance: Floats, change: Floats) -> float:
        """Each voxel reaches the target at some SD of noise; the median does at their median."""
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


def _unit_noise(n_volumes: int, where: Bools, rng: Generator) -> Iterator[Floats]:
    """For each volume, a standard normal value for each voxel in `where`."""
    n_voxels = np.count_nonzero(where)
    n_words = math.ceil(n_voxels / 4)  # Each 64-bit word picks four of the values.
    for _ in range(n_volumes):
        picks = rng.bit_generator.random_raw(n_words).view(np.uint16)[:n_voxels]
        yield _normal_quantiles().take(picks, mode="clip")


def _brain_noise(scan: Scan, rng: Generator) -> Iterable[Floats]:
    """A draw's noise is the same at every level, so a memo saves drawing it again."""
    volumes = _unit_noise(len(scan.signal), scan.brain, rng)
    if scan.memo is None:
        return volumes
    if scan.memo.get("stream") != (stream := rng.bit_generator.state):
        volume = np.dtype((np.float32, (np.count_nonzero(scan.brain),)))
        scan.memo.update(noise=np.fromiter(volumes, volume, len(scan.signal)), stream=stream)
    return scan.memo["noise"]


def _add_noise(signal: Floats, where: Bools, sd: np.float32, noise: Iterable[Floats]) -> None:
    voxels = slice(None) if where.all() else np.flatnonzero(where)
    for volume, values in zip(signal.reshape(len(signal), -1), noise, strict=True):
        volume[voxels] += sd * values
