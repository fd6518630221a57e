"""Runs that one decoder sees must be different scans of heads in one place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from boldproof.core.remarks import Remarks
from boldproof.core.runs import if_checked, stored_twice
from boldproof.core.space import voxel_sizes
from boldproof.prepare.masking.brain import Brain
from boldproof.prepare.masking.grids import along_axes, smoothing_matrices
from boldproof.reading.signal import chunks, load_signal
from boldproof.types import Bools, Floats

N_VOXELS = 200
N_COMPONENTS = 10
"""So many of a run's strongest patterns are set aside: they may be a task that runs share."""
FEWEST_SHARED = 10
"""Volumes."""
SHARED_NOISE = 0.25
"""The correlation above which two runs have the same noise. Smoothing one leaves more."""
LEAST_Z = 8
RUNS_AT_ONCE = 32
MOST_OFFSET = 2.5
"""In mm, between a subject's runs. Between subjects twice as much is allowed."""
N_VOLUMES = 8
"""So many make a mean image."""
MOST_POINTS = 10_000
MOST_STEPS = 30
SETTLED = 0.05
"""The step, in voxels, at which the fit ends."""
ALIKE, UNLIKE = 0.8, 0.5
"""Correlations between mean images of the same head, and between images that cannot be aligned."""


@dataclass(frozen=True)
class RunImage:
    subject: str
    name: str
    image: Path


def check_likeness(
    runs: Sequence[RunImage], signals: Sequence[Path], brain: Brain, *, is_aligned: bool
) -> None:
    """`signals` are the runs' cached voxels. `is_aligned` is the user's word for it."""
    if len(runs) < 2:
        return
    remarks = Remarks()
    noises = [voxel_noise(load_signal(path), brain.voxels) for path in signals]
    for first, second in find_copies(noises):
        remarks.problems.append(
            stored_twice(runs[first].image, runs[second].image, runs[second].name)
        )
    if not is_aligned:
        _check_alignment(runs, signals, brain.affine, remarks)
    remarks.raise_problems()


def find_copies(noises: Sequence[Floats], first_new: int = 0) -> Iterator[tuple[int, int]]:
    """The pairs whose noise agrees at some lag, as it does however a copy was cut or scaled.

    Those before `first_new` are not compared with each other.
    """
    length = 2 * max(FEWEST_SHARED, *map(len, noises))
    lags = np.fft.fftfreq(length, 1 / length)
    spectra = np.empty((length // 2 + 1, len(noises), noises[0].shape[1]), np.complex64)
    for place, noise in enumerate(noises):
        spectra[:, place] = np.fft.rfft(noise, length, axis=0)
    sizes = np.array([len(noise) for noise in noises])
    for start in range(first_new, len(noises), RUNS_AT_ONCE):
        stop = min(start + RUNS_AT_ONCE, len(noises))
        # Frequencies × earlier runs × these runs, in one product for each frequency.
        products = spectra[:, :stop] @ spectra[:, start:stop].conj().mT
        for second in range(start, stop):
            sums = np.fft.irfft(products[:, :second, second - start].T, length)
            shared = np.minimum(sizes[:second, None] - lags, sizes[second]) + lags.clip(max=0)
            enough = shared >= FEWEST_SHARED
            agrees = enough & (sums > SHARED_NOISE * shared)
            for first in np.flatnonzero(agrees.any(axis=1)).tolist():
                scaled = sums[first] / np.sqrt(shared[first].clip(min=1))
                usual = np.median(np.abs(scaled[enough[first]]))
                chance = max(1.5 * usual, spectra.shape[2] ** -0.5)
                if np.any(scaled[agrees[first]] > LEAST_Z * chance):
                    yield first, second


def voxel_noise(signal: Floats, voxels: Bools) -> Floats:
    """Volumes × some voxels, each volume at unit length, without what is slow or widespread.

    Saved decoders know their runs by it, so a change here is a change of their format.
    """
    inside = np.flatnonzero(voxels)
    places = np.unique(inside[np.linspace(0, len(inside) - 1, N_VOXELS, dtype=int)])
    series = np.concatenate([part.reshape(len(part), -1)[:, places] for part in chunks(signal)])
    noise = unit_length(
        np.diff(np.nan_to_num(series, posinf=0, neginf=0).astype(float), 2, axis=0), 0
    )
    patterns = np.linalg.svd(noise, full_matrices=False)[2]
    strongest = patterns[: min(N_COMPONENTS, len(patterns) // 4)]
    return unit_length(noise - noise @ strongest.T @ strongest, 1)


def unit_length(matrix: Floats, axis: int = 1) -> Floats:
    norms = np.linalg.norm(matrix, axis=axis, keepdims=True)
    return np.divide(matrix, norms, out=np.zeros_like(matrix), where=norms > 1e-9)


def _check_alignment(
    runs: Sequence[RunImage], signals: Sequence[Path], affine: Floats, remarks: Remarks
) -> None:
    """Each run is compared with its subject's first, and that with the first subject's."""
    limit = max(MOST_OFFSET, 0.75 * voxel_sizes(affine).min())
    anchors: list[tuple[RunImage, Floats]] = []
    for run, path in zip(runs, signals, strict=True):
        if (mean := mean_image(load_signal(path), affine)) is None:
            continue
        is_new = not anchors or anchors[-1][0].subject != run.subject
        if anchors:
            anchor, fixed = anchors[0 if is_new else -1]
            offset = find_offset(fixed, mean, affine)
            is_far = offset.distance > (2 * limit if is_new else limit)
            if is_far or offset.is_unlike:
                how = f"lies {offset.distance:.1f} mm from" if is_far else "does not match"
                remarks.problems.append(
                    f"By their mean images, the head in {run.image} {how} that in "
                    f"{anchor.image.name}. Register runs that are decoded together to one space, "
                    f"or write `dataset: {{exclude: [{run.name}]}}`. "
                    + if_checked("alignment", "they are aligned well enough")
                )
        if is_new:
            anchors[1:] = [(run, mean)]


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
