"""The voxels that become features, fixed once for all conditions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from boldproof.config.preprocess import Mask
from boldproof.core.remarks import Remarks
from boldproof.core.space import Space
from boldproof.errors import InputError
from boldproof.prepare.masking.grids import coarse_affine, coarsened
from boldproof.prepare.masking.regions import read_brain_mask, read_region
from boldproof.reading.nifti import open_image
from boldproof.reading.signal import chunks, load_signal
from boldproof.types import AnyArray, Bools, Floats

BRIGHT_SHARE = 0.2
"""A computed mask keeps voxels above this share of the 98th percentile of the mean image."""
LEAST_OF_FULLEST = 0.5


@dataclass(frozen=True)
class Brain:
    space: Space
    """The features, on the coarser grid if there is one."""
    voxels: Bools
    """The whole brain on the images' own grid, whatever region is decoded."""
    affine: Floats
    """Of the images' own grid."""


def make_brain(
    signals: Sequence[Path],
    *,
    reference: Path,
    masks: Sequence[Path],
    region: Path | None,
    settings: Mask,
    voxel_size: float | None = None,
    space: str | None = None,
    names: Sequence[str] = (),
) -> Brain:
    """The voxels that are in the brain, and vary, in every one of the cached runs.

    `reference` is any of the runs' images, `masks` are their brain masks and `names` theirs for
    messages. With no `signals`, the result holds every voxel that the masks and the region allow.
    """
    image = open_image(reference)
    shape, affine = image.shape[:3], image.affine
    supplied = bool(masks) and settings.brain in ("auto", "supplied")
    is_computed = not supplied and settings.brain != "all"
    chosen = read_region(region, settings, shape, affine) if region else None
    voxels, background = np.ones(shape, bool), np.zeros(shape)
    if supplied:
        coverage = Coverage(voxels)
        for path in dict.fromkeys(masks):
            coverage.add(f"The brain mask {path}", read_brain_mask(path, shape, affine))
        remedy = "Repair it, or write `preprocess: {mask: {brain: computed}}`."
        voxels = coverage.common(chosen, settings.min_coverage, remedy)
    coverage = Coverage(voxels)
    for path, name in zip(signals, names or signals, strict=True):
        mean, spread = mean_and_range(load_signal(path))
        coverage.add(f"The image of {name}", _bright(mean, spread) if is_computed else spread > 0)
        background += mean / len(signals)
    remedy = "Repair it, or leave the run out with dataset.exclude."
    voxels = coverage.common(chosen, settings.min_coverage, remedy)
    features = voxels if chosen is None else voxels & chosen

    coarse = coarse_affine(shape, affine, voxel_size)
    share, background = coarsened(np.array([features, background], float), affine, coarse)
    if not (mask := share >= 0.5).any():
        raise InputError(_why_empty(reference, voxels, features, region))
    return Brain(Space(mask, coarse, background.astype(np.float32), space), voxels, affine)


class Coverage:
    """Which of some voxels each run has. What one lacks is lost to all, so it must be little."""

    def __init__(self, within: Bools) -> None:
        self._within = within
        self._votes = np.zeros(within.shape, np.int32)
        self._packed: dict[str, AnyArray] = {}

    def add(self, name: str, voxels: Bools) -> None:
        self._votes += voxels
        self._packed[name] = np.packbits(voxels)

    def common(self, region: Bools | None, least: float, remedy: str) -> Bools:
        common = self._within & (self._votes >= len(self._packed))
        usual = self._within & (2 * self._votes >= len(self._packed))
        parts = {"brain": usual} | ({} if region is None else {"region": usual & region})
        # Where most runs lack a part, only the fullest shows it. It may well hold some skull.
        within = np.packbits(self._within)
        fullest = max((own & within for own in self._packed.values()), key=_count, default=within)
        tests = [(part, np.packbits(voxels), least) for part, voxels in parts.items()]
        tests.append(("brain", fullest, min(least, LEAST_OF_FULLEST)))
        remarks = Remarks()
        for name, own in self._packed.items():
            shares = [
                (share, part)
                for part, packed, limit in tests
                if _count(packed) and (share := _count(own & packed) / _count(packed)) < limit
            ]
            if shares:
                share, part = min(shares)
                remarks.problems.append(
                    f"{name} lacks {1 - share:.0%} of the {part} that other runs have, which "
                    f"would be lost to them all. {remedy} To decode only what is left, write "
                    f"`preprocess: {{mask: {{min_coverage: {math.floor(100 * share) / 100}}}}}`."
                )
        remarks.raise_problems()
        return common


def _count(packed: AnyArray) -> int:
    return int(np.bitwise_count(packed).sum())


def mean_and_range(signal: Floats) -> tuple[Floats, Floats]:
    """Per voxel, over its finite values; zero where it has none."""
    shape = signal.shape[1:]
    total, count = np.zeros(shape), np.full(shape, len(signal))
    low, high = np.full(shape, np.inf, np.float32), np.full(shape, -np.inf, np.float32)
    for chunk in chunks(signal):
        for volume in chunk:
            finite = np.isfinite(volume)
            if finite.all():
                total += volume
            else:
                count -= ~finite
                total += np.where(finite, volume, 0)
                volume = np.where(finite, volume, np.nan)
            np.fmin(low, volume, out=low)
            np.fmax(high, volume, out=high)
    return total / np.maximum(count, 1), np.maximum(high - low, 0)


def _bright(mean: Floats, spread: Floats) -> Bools:
    varies = spread > 0
    if not varies.any():
        return varies
    top = np.percentile(mean[varies], 98)
    was_centred = top < np.median(spread[varies]) / 2
    return varies if was_centred else varies & (mean > BRIGHT_SHARE * top)


def _why_empty(reference: Path, voxels: Bools, features: Bools, region: Path | None) -> str:
    if not voxels.any():
        return (
            f"The mask is empty: no voxel is in the brain and varies in {reference} and all the "
            "runs decoded with it. Check the images and their masks, or set preprocess.mask.brain."
        )
    if not features.any():
        return (
            f"The mask is empty: {region} lies outside the brain of {reference}. "
            "Check that they are in the same space."
        )
    return f"The mask of {reference} is empty on the coarser grid. Lower preprocess.voxel_size."
