"""Faults in reading out k-space, by their closed forms in the image: spikes, ghosts and blur."""

import math
from typing import Annotated, Literal

import numpy as np
from numpy.random import Generator

from boldproof.core.scan import Scan
from boldproof.errors import InputError
from boldproof.injection.fmri import fields
from boldproof.injection.fmri.run import ScanFilter
from boldproof.injection.parameters import NonNegative, Probability, Severity
from boldproof.rules import Rule
from boldproof.types import Floats, Ints

BLUR_CAVEAT = "Blurring averages noise away, so a broad signal may become easier to decode."


class Spikes(ScanFilter):
    """A spark in the scanner room corrupts one point of k-space, which lays stripes over the image.

    A `share` of the volumes is hit, each in one slice (along the third axis), or throughout as in
    a 3-D readout. The stripes' amplitude is `percent` of the brain's mean signal.
    """

    share: Probability
    percent: NonNegative = 20.0
    extent: Literal["slice", "volume"] = "slice"

    severity = Severity("share", "Share of volumes with a spike", (0.02, 0.05, 0.1, 0.25, 0.5))
    caveat = "A spike that hits one slice leaves the others to decode from."
    scales_with_mean = True

    def apply(self, scan: Scan, rng: Generator) -> Scan:
        n_volumes, shape = len(scan.signal), scan.brain.shape
        hit = fields.pick_share(n_volumes, self.share, rng)
        cycles = rng.integers(1, np.maximum(shape, 2), (n_volumes, 3))
        phases = rng.uniform(0, 2 * np.pi, n_volumes)
        slices = rng.choice(np.flatnonzero(scan.brain.any(axis=(0, 1))), n_volumes)
        amplitude = self.percent / 100 * scan.signal[-1][scan.brain].mean()
        for t in np.flatnonzero(hit):
            where = slice(slices[t], slices[t] + 1) if self.extent == "slice" else slice(None)
            part = scan.signal[t, :, :, where]
            part += _stripes(part.shape, cycles[t], amplitude * np.exp(1j * phases[t]))
        return scan


class Ghosting(ScanFilter):
    """Odd and even lines of an echo-planar readout disagree, which puts a copy of the head half a
    field of view away along the phase-encoding `axis`.

    `percent` is the ghost-to-signal ratio. It varies between volumes by a share `instability`.
    """

    percent: NonNegative
    instability: NonNegative = 0.1
    axis: Annotated[int, Rule("0, 1 or 2", lambda x: 0 <= x <= 2)] = 1

    severity = Severity("percent", "Ghost-to-signal ratio (%)", (2, 5, 10, 20, 40))
    caveat = "A steady ghost only copies the signal; the harm comes from its changes over time."
    scales_with_mean = True

    def apply(self, scan: Scan, rng: Generator) -> Scan:
        if scan.brain.shape[self.axis] == 1:
            raise InputError(
                f"the image is one voxel thick along axis {self.axis}. Choose another."
            )
        ratios = self.percent / 100 * rng.normal(1, self.instability, len(scan.signal)).clip(0)
        for volume, ratio in zip(scan.signal, ratios.tolist(), strict=True):
            ghost = np.roll(volume, volume.shape[self.axis] // 2, self.axis)
            ghost -= volume
            ghost *= ratio / (1 + ratio)
            volume += ghost
        return scan


def _stripes(shape: tuple[int, ...], cycles: Ints, weight: complex) -> Floats:
    """The real part of a plane wave, as a product of its waves along each axis."""
    x, y, z = (
        np.exp(2j * np.pi * k * np.arange(n) / n) for k, n in zip(cycles, shape, strict=True)
    )
    plane = (weight * np.outer(x, y)).astype(np.complex64).reshape(-1, 1).view(np.float32)
    return (plane @ np.array([z.real, -z.imag], np.float32)).reshape(shape)


class Smoothing(ScanFilter):
    """A wider point spread, from a long readout or from resampling: a Gaussian of `fwhm` mm."""

    fwhm: NonNegative

    severity = Severity("fwhm", "Added smoothing FWHM (mm)", (4, 8, 12, 20, 32))
    is_random = False
    caveat = BLUR_CAVEAT

    def apply(self, scan: Scan, rng: Generator) -> Scan:
        return _blur(scan, fields.gaussian_kernels(scan, self.fwhm)) if self.fwhm else scan


class LowerResolution(ScanFilter):
    """Voxels `factor` times as wide, each the mean of the tissue in it. The result stays on the
    original grid, so that maps can be compared."""

    factor: Annotated[float, Rule("1 or more", lambda x: 1 <= x < math.inf)]

    severity = Severity("factor", "Voxel width (× original)", (1.5, 2, 3, 4, 6), neutral=1)
    is_random = False
    caveat = BLUR_CAVEAT

    def apply(self, scan: Scan, rng: Generator) -> Scan:
        return _blur(scan, [self._resampling_matrix(length) for length in scan.brain.shape])

    def _resampling_matrix(self, length: int) -> Floats:
        fine = np.arange(length)
        coarse = np.arange(0, length, self.factor)[:, None]
        overlap = (np.minimum(fine + 1, coarse + self.factor) - np.maximum(fine, coarse)).clip(0)
        means = overlap / overlap.sum(axis=1, keepdims=True).clip(1e-12)
        return (overlap.T @ means).astype(np.float32)


def _blur(scan: Scan, matrices: list[Floats]) -> Scan:
    for volume in scan.signal:
        volume[...] = fields.mix_axes(volume, matrices)
    return scan
