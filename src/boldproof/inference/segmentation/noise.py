"""Null maps for a lone z map, from the map's own spatial autocorrelation.

The noise is modelled as a sum of Gaussian fields of many widths, which can follow the heavy
spatial tails of real noise. It is fitted to a robust variogram of the voxels outside the signal.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft, ndimage, optimize, special

from boldproof.errors import InputError
from boldproof.inference.segmentation.field import kernel_width
from boldproof.inference.segmentation.rates import fewest_nulls
from boldproof.inference.segmentation.regions import segment
from boldproof.inference.segmentation.result import Segmentation
from boldproof.types import Bools, Floats, Ints

MEDIAN_TO_SD = 1 / special.ndtri(0.75)
LAGS = (1, 2, 3, 4, 6, 8, 11, 16, 22, 32)
# As multiples of the width that neighbouring voxels show. The first is white noise.
WIDTHS = np.array([0.01, 0.5, 0.7, 1, 1.4, 2, 2.8, 4, 5.6, 8, 11])
FEWEST_PAIRS = 50
# Without this floor a noiseless drawing would get flat null maps, which bound nothing.
LEAST_LOCAL_VARIANCE = 0.5
# Large images get fewer null maps, so that all of them together hold about this many values.
USUAL_VALUES, MOST_VALUES = 50_000_000, 200_000_000


@dataclass(frozen=True)
class Noise:
    """Stationary Gaussian noise."""

    variances: Floats
    widths: Floats
    """Components × axes: the FWHM in voxels of each one's kernel."""

    @classmethod
    def fit(cls, z: Floats, quiet: Bools) -> "Noise":
        """From the voxels of a z volume that are thought to hold no signal."""
        axes, lags, halves = _variogram(np.where(quiet, z, np.nan))
        first = np.ones(z.ndim)
        correlations = 1 - halves[lags == 1] / max(1, halves.max())
        first[axes[lags == 1]] = kernel_width(np.maximum(correlations, 0.05))
        widths = np.outer(WIDTHS, first)
        # The map cannot tell a component that is wider than its longest lag from an offset.
        widths = widths[(widths[:, axes] <= lags.max()).all(axis=1) | (WIDTHS <= 1)]
        weights = 1 / (np.maximum(halves, 1e-3) * np.sqrt(lags))
        design = weights * (1 - _correlation(lags, widths[:, axes]))
        variances = optimize.nnls(design.T, weights * halves)[0]
        variances[0] += max(LEAST_LOCAL_VARIANCE - variances.sum(), 0)
        return cls(variances, widths)

    @property
    def shared(self) -> float:
        """The part of a z map's unit variance that no two voxels differ by: a common offset."""
        return max(1 - float(self.variances.sum()), 0.0)

    def draw(self, mask: Bools, count: int, rng: np.random.Generator) -> Floats:
        """Maps × the mask's voxels."""
        mask = mask[ndimage.find_objects(mask.astype(np.uint8))[0]]
        # The padding keeps opposite sides of the mask from being neighbours.
        shape = [n if n == 1 else fft.next_fast_len(n + n // 3, real=True) for n in mask.shape]
        gain = np.sqrt(self._spectrum(shape)).astype(np.float32)
        inside = tuple(slice(n) for n in mask.shape)
        maps = np.empty((count, mask.sum()), np.float32)
        for row in maps:
            white = fft.rfftn(rng.standard_normal(shape, np.float32))
            row[:] = fft.irfftn(white * gain, shape)[inside][mask]
            row += np.sqrt(self.shared) * rng.standard_normal()
        return maps

    def _spectrum(self, shape: list[int]) -> Floats:
        lags = np.ix_(*(fft.fftfreq(n, 1 / n) for n in shape))
        covariance = np.zeros(shape)
        for variance, widths in zip(self.variances, self.widths, strict=True):
            for lag, width in zip(lags, widths, strict=True):
                variance = variance * _correlation(lag, width)
            covariance += variance
        return np.maximum(fft.rfftn(covariance).real, 0)


def segment_z_map(
    z: Floats, mask: Bools, voxel_size: ArrayLike, fdr: float, seed: int = 0, nulls: int = 200
) -> Segmentation:
    """Segment a z volume that comes without null maps, against noise like its own.

    The noise is first fitted away from the voxels that pass Bonferroni's threshold. If regions
    are then found, it is fitted again without them, so that signal does not widen it.
    """
    voxels = int(mask.sum())
    count = max(min(nulls, USUAL_VALUES // max(voxels, 1)), 3 * fewest_nulls(fdr))
    if count * voxels > MOST_VALUES:
        raise InputError(
            f"{voxels:,} voxels at an fdr of {fdr:g} need {count} null maps, and at most "
            f"{MOST_VALUES:,} values fit. Use larger voxels, a smaller mask or a higher fdr."
        )

    def against_noise_outside(signal: Bools) -> Segmentation:
        quiet = mask & ~ndimage.binary_dilation(signal, iterations=2)
        noise = Noise.fit(z, quiet if quiet.sum() > voxels / 4 else mask)
        drawn = noise.draw(mask, count, np.random.default_rng(seed))
        result = segment(z[mask], drawn, mask, voxel_size, fdr)
        variances = {
            "local_variance": float(noise.variances.sum()),
            "shared_variance": noise.shared,
        }
        return replace(result, details=result.details | variances)

    signal = mask & (np.abs(z) > -special.ndtri(0.025 / max(voxels, 1)))
    first = against_noise_outside(signal)
    if not first.labels.any():
        return first
    signal[mask] |= first.labels > 0
    return against_noise_outside(signal)


def t_to_z(t: Floats, df: float) -> Floats:
    """The z with the same tail probability."""
    tail = np.maximum(special.stdtr(df, -np.abs(t)), np.finfo(float).tiny)
    return -np.sign(t) * special.ndtri(tail)


def _correlation(lag: Floats | Ints, width: Floats) -> Floats:
    return np.exp(-2 * np.log(2) * (lag / width) ** 2)


def _variogram(z: Floats) -> tuple[Ints, Ints, Floats]:
    """Axes, lags and half the variance of the differences there, taken from their median."""
    rows = []
    for axis in range(z.ndim):
        along = np.moveaxis(z, axis, 0)
        for lag in (lag for lag in LAGS if lag <= max(len(along) // 2, 1)):
            differences = np.abs(along[lag:] - along[:-lag])
            differences = differences[~np.isnan(differences)]
            if len(differences) >= max(FEWEST_PAIRS, np.count_nonzero(~np.isnan(z)) / 10):
                rows.append((axis, lag, (MEDIAN_TO_SD * np.median(differences)) ** 2 / 2))
    if not rows:
        raise InputError(
            f"Fewer than {FEWEST_PAIRS} pairs of neighbouring voxels have values, which is too "
            "few to measure the noise. Give the whole map, or a larger mask."
        )
    axes, lags, halves = zip(*rows, strict=True)
    return np.array(axes), np.array(lags), np.array(halves)
