"""How far the head in one run lies from that in another, by their mean images."""

from dataclasses import dataclass

import numpy as np

from boldproof.core.space import voxel_sizes
from boldproof.prepare.masking.grids import along_axes, smoothing_matrices
from boldproof.types import Floats

N_VOLUMES = 8
"""So many make a mean image."""
MOST_POINTS = 10_000
MOST_STEPS = 30
SETTLED = 0.05
"""The step, in voxels, at which the fit ends."""
ALIKE, UNLIKE = 0.8, 0.5
"""Correlations between mean images of the same head, and between images that cannot be aligned."""


@dataclass(frozen=True)
class Offset:
    distance: float
    """In mm, as the root mean square over the head; 0 unless moving it clearly fits better."""
    is_unlike: bool
    """Whether the images differ however the head is moved."""


def mean_image(signal: Floats, affine: Floats) -> Floats | None:
    """Smoothed, so that it has gradients. None if it shows no anatomy, as after centring."""
    volumes = signal[np.linspace(0, len(signal) - 1, N_VOLUMES, dtype=int)]
    volumes = np.nan_to_num(volumes, posinf=0, neginf=0)
    mean = volumes.mean(axis=0)
    kernels = smoothing_matrices(mean.shape, affine, 2 * voxel_sizes(affine).min())
    smooth = along_axes(kernels, mean[None])[0]
    noise = np.median(volumes.std(axis=0)[mean >= min(mean.mean(), mean.max())])
    return smooth if smooth.std() > max(noise, 0.02 * abs(smooth.mean())) else None


def find_offset(fixed: Floats, moving: Floats, affine: Floats) -> Offset:
    """A rigid registration by Gauss-Newton steps, with a free gain and baseline."""
    from scipy.ndimage import map_coordinates
    from scipy.spatial.transform import Rotation

    sizes = voxel_sizes(affine)
    stride = int(np.ceil((fixed.size / MOST_POINTS) ** (1 / 3)))
    grid = (slice(None, None, stride),) * 3
    values = fixed[grid].ravel()
    points = np.indices(fixed.shape)[:, *grid].reshape(3, -1).T * sizes
    head = values > values.mean()
    if not head.any():
        return Offset(0, False)
    centre = points[head].mean(axis=0)
    slopes = np.column_stack([_slope(fixed, axis)[grid].ravel() for axis in range(3)]) / sizes
    design = np.column_stack([slopes, np.cross(points - centre, slopes), values, values**0])

    moved, fits = points, []
    for _ in range(MOST_STEPS):
        seen = map_coordinates(moving, (moved / sizes).T, order=1, mode="nearest")
        fits.append(np.corrcoef(seen, values)[0, 1] if np.ptp(seen) else 0.0)
        *motion, gain, _ = np.linalg.lstsq(design, seen, rcond=None)[0]
        if fits[-1] <= 0 or gain <= 0:
            break
        shift, turn = np.split(-np.array(motion) / gain, 2)
        before, moved = moved, Rotation.from_rotvec(turn).apply(moved - centre) + centre + shift
        if _distance(before[head], moved[head]) < SETTLED * sizes.min():
            break
    is_clear = fits[-1] > ALIKE and 1 - fits[-1] < (1 - fits[0]) / 2
    return Offset(_distance(points[head], moved[head]) if is_clear else 0, fits[0] < UNLIKE)


def _slope(image: Floats, axis: int) -> Floats:
    return np.gradient(image, axis=axis) if image.shape[axis] > 1 else np.zeros_like(image)


def _distance(points: Floats, others: Floats) -> float:
    return float(np.sqrt(np.mean(np.sum((points - others) ** 2, axis=1))))
