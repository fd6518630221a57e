"""Detail that a scan loses. The result stays on its own grid."""

import math
from typing import Annotated

import numpy as np
from numpy.random import Generator

from boldproof.injection.fmri import fields
from boldproof.injection.fmri.run import ScanFilter
from boldproof.injection.fmri.scan import Scan
from boldproof.injection.parameters import Limit, NonNegative, Severity
from boldproof.types import Floats

BLUR_CAVEAT = "Blurring averages noise away, so a broad signal may become easier to decode."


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

    factor: Annotated[float, Limit(lambda x: 1 <= x < math.inf, "1 or more")]

    severity = Severity("factor", "Voxel width (× original)", (1.5, 2, 3, 4, 6), neutral=1)
    is_random = False
    caveat = BLUR_CAVEAT

    def apply(self, scan: Scan, rng: Generator) -> Scan:
        return _blur(scan, [self._there_and_back(length) for length in scan.brain.shape])

    def _there_and_back(self, length: int) -> Floats:
        fine = np.arange(length)
        coarse = np.arange(0, length, self.factor)[:, None]
        overlap = (np.minimum(fine + 1, coarse + self.factor) - np.maximum(fine, coarse)).clip(0)
        means = overlap / overlap.sum(axis=1, keepdims=True).clip(1e-12)
        return (overlap.T @ means).astype(np.float32)


def _blur(scan: Scan, matrices: list[Floats]) -> Scan:
    for volume in scan.signal:
        volume[...] = fields.mix_axes(volume, matrices)
    return scan
