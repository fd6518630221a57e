"""Space and time in a run: the pieces from which scanner errors are built."""

import numpy as np
from numpy.random import Generator

from boldproof.core.scan import Scan
from boldproof.core.space import voxel_sizes
from boldproof.injection.fmri.quality import steady
from boldproof.types import Bools, Floats


def mean_volume(scan: Scan) -> Floats:
    kept = np.flatnonzero(steady(scan))
    total = np.zeros(scan.brain.shape)
    for t in kept:
        total += scan.signal[t]
    return (total / max(len(kept), 1)).astype(np.float32)


def brain_centre(scan: Scan) -> Floats:
    """In the affine's millimetres."""
    return scan.affine[:3, :3] @ np.argwhere(scan.brain).mean(axis=0) + scan.affine[:3, 3]


def positions(scan: Scan) -> Floats:
    """3 × x × y × z: each voxel's millimetres from the brain's centre."""
    origin = scan.affine[:3, 3] - brain_centre(scan)
    turned = np.tensordot(scan.affine[:3, :3], np.indices(scan.brain.shape), 1)
    return (turned + origin[:, None, None, None]).astype(np.float32)


def smooth_fields(scan: Scan, count: int, fwhm: float, rng: Generator) -> Floats:
    """Random volumes that are smooth over `fwhm` mm, each with an RMS of 1 in the brain."""
    kernels = gaussian_kernels(scan, fwhm)
    noise = rng.standard_normal((count, *scan.brain.shape), np.float32)
    # Rows of unit length keep the variance the same at the edges.
    kernels = [kernel / np.linalg.norm(kernel, axis=1, keepdims=True) for kernel in kernels]
    fields = np.stack([mix_axes(volume, kernels) for volume in noise])
    return fields / np.sqrt(np.square(fields[:, scan.brain]).mean(axis=1))[:, None, None, None]


def gaussian_kernels(scan: Scan, fwhm: float) -> list[Floats]:
    """For each axis, the matrix of weighted means that smooths along it."""
    kernels = []
    for length, step in zip(scan.brain.shape, voxel_sizes(scan.affine), strict=True):
        distance = step * np.subtract.outer(np.arange(length), np.arange(length))
        weights = np.where(abs(distance) < 2 * fwhm, 0.5 ** ((2 * distance / fwhm) ** 2), 0)
        kernels.append((weights / weights.sum(axis=1, keepdims=True)).astype(np.float32))
    return kernels


def mix_axes(volume: Floats, matrices: list[Floats]) -> Floats:
    """The volume with one square matrix applied along each axis."""
    x, y, z = matrices
    return y @ (x @ volume.reshape(len(x), -1)).reshape(volume.shape) @ z.T


def autoregress(steps: Floats, memory: float) -> Floats:
    """Courses, time first, that take `steps` from 0, and keep a share `memory` at each."""
    course = np.zeros_like(steps)
    for t in range(1, len(steps)):
        course[t] = memory * course[t - 1] + steps[t]
    return course


def add_patterns(scan: Scan, courses: Floats, patterns: Floats) -> Scan:
    """The scan plus volumes × k `courses` of k `patterns`."""
    flat = patterns.reshape(len(patterns), -1).astype(np.float32, copy=False)
    for volume, weights in zip(scan.signal, courses.astype(np.float32), strict=True):
        volume += (weights @ flat).reshape(volume.shape)
    return scan


def pick_share(count: int, share: float, rng: Generator) -> Bools:
    """The nearest whole number to a `share` of `count` places. A larger share only adds places."""
    return rng.permutation(count) < round(share * count)
