"""From a run's volumes to the time series of its features."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from boldproof.prepare.masking.brain import Brain, mean_and_range
from boldproof.prepare.masking.grids import along_axes, averaging_matrices, smoothing_matrices
from boldproof.reading.signal import chunks
from boldproof.types import Bools, Floats, Ints


@dataclass(frozen=True)
class TimeCourses:
    features: Floats
    """Volumes × features in float32. It may be a read-only view of the signal."""
    global_signal: Floats
    lost: Bools
    """The volumes in which the brain is all zero, or mostly not a number."""


def extract(signal: Floats, brain: Brain, smoothing: float | None = None) -> TimeCourses:
    shape = (len(signal), np.count_nonzero(brain.space.mask))
    if not smoothing and _is_on_own_grid(brain) and brain.space.mask.all():
        # Every voxel is a feature. Unless a value is missing, there is nothing to copy.
        features = np.asarray(signal, np.float32).reshape(shape)
        global_signal = features.mean(axis=1, dtype=float)
        if np.isfinite(global_signal).all():
            features.flags.writeable = False
            return TimeCourses(features, global_signal, np.logical_not(features.any(axis=1)))
    pick = _feature_picker(brain, smoothing)
    in_brain = np.flatnonzero(brain.voxels)
    features = np.empty(shape, np.float32)
    global_signal, lost = np.empty(len(signal)), np.empty(len(signal), bool)
    start = 0
    for chunk, missing_share in _repaired_chunks(signal, brain.voxels):
        rows = slice(start, start + len(chunk))
        start = rows.stop
        inside = _take(chunk, in_brain)
        features[rows] = pick(chunk)
        global_signal[rows] = inside.mean(axis=1, dtype=float)
        lost[rows] = (missing_share > 0.5) | ~inside.any(axis=1)
    return TimeCourses(features, global_signal, lost)


def brain_signal(signal: Floats, brain: Brain) -> Floats:
    """The brain's voxels alone, in one line: volumes × voxels × 1 × 1.

    Work that needs no neighbours gives the same numbers on this, in a fraction of the time.
    """
    places = np.flatnonzero(brain.voxels)
    line = np.empty((len(signal), len(places)), np.float32)
    for row, volume in zip(line, chain.from_iterable(chunks(signal)), strict=True):
        volume.astype(np.float32, copy=False).take(places, out=row, mode="clip")
    return line[..., None, None]


def brain_in_line(brain: Brain) -> Brain:
    """What goes with `brain_signal`, where the features lie on the images' own grid."""
    mask = brain.space.mask[brain.voxels][:, None, None]
    return replace(brain, space=replace(brain.space, mask=mask), voxels=np.ones_like(mask))


def _is_on_own_grid(brain: Brain) -> bool:
    return np.array_equal(brain.space.affine, brain.affine)


def _take(chunk: Floats, places: Ints) -> Floats:
    return chunk.reshape(len(chunk), -1).take(places, axis=1, mode="clip")


def _repaired_chunks(signal: Floats, voxels: Bools) -> Iterator[tuple[Floats, Floats]]:
    """A missing value takes its voxel's mean, which makes no spike for smoothing to spread."""
    mean = None
    for chunk in chunks(signal):
        finite = np.isfinite(chunk)
        if finite.all():
            yield chunk, np.zeros(len(chunk))
            continue
        if mean is None:
            mean = mean_and_range(signal)[0].astype(np.float32)
        yield np.where(finite, chunk, mean), 1 - finite[:, voxels].mean(axis=1)


def _feature_picker(brain: Brain, smoothing: float | None) -> Callable[[Floats], Floats]:
    mask, shape = brain.space.mask, brain.voxels.shape
    if not smoothing and _is_on_own_grid(brain):
        places = np.flatnonzero(mask)
        return lambda chunk: _take(chunk, places)
    # Only the box round the features is computed.
    box = tuple(slice(along.min(), along.max() + 1) for along in np.nonzero(mask))
    places = np.flatnonzero(mask[box])
    averages = averaging_matrices(shape, brain.affine, brain.space.affine)
    kernels = smoothing_matrices(shape, brain.affine, smoothing or 0)
    matrices = [
        (average[rows] @ kernel).astype(np.float32)
        for average, kernel, rows in zip(averages, kernels, box, strict=True)
    ]
    return lambda chunk: _take(along_axes(matrices, chunk), places)
