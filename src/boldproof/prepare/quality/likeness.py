"""Runs that one decoder sees must be different scans of heads in one place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from boldproof.affines import voxel_sizes
from boldproof.core.remarks import Remarks
from boldproof.core.runs import if_checked, stored_twice
from boldproof.prepare.masking.brain import Brain
from boldproof.prepare.quality.registration import find_offset, mean_image
from boldproof.reading.signal import chunks, load_signal
from boldproof.types import Floats

N_VOXELS = 200
N_COMPONENTS = 10
"""So many of a run's strongest patterns are set aside: they may be a task that runs share."""
FEWEST_SHARED = 10
"""Volumes."""
SHARED_NOISE = 0.25
"""The correlation above which two runs have the same noise. Smoothing one leaves more."""
LEAST_Z = 8
MOST_OFFSET = 2.5
"""In mm, between a subject's runs. Between subjects twice as much is allowed."""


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
    for first, second in find_copies([_noise(load_signal(path), brain) for path in signals]):
        remarks.problems.append(
            stored_twice(runs[first].image, runs[second].image, runs[second].name)
        )
    if not is_aligned:
        _check_alignment(runs, signals, brain.affine, remarks)
    remarks.raise_problems()


def find_copies(noises: Sequence[Floats]) -> Iterator[tuple[int, int]]:
    """The pairs whose noise agrees at some lag, as it does however a copy was cut or scaled."""
    length = 2 * max(FEWEST_SHARED, *map(len, noises))
    lags = np.fft.fftfreq(length, 1 / length)
    spectra = [np.fft.rfft(noise, length, axis=0).astype(np.complex64) for noise in noises]
    for second, own in enumerate(spectra):
        for first in range(second):
            sums = np.fft.irfft(np.vecdot(own, spectra[first]), length)
            shared = np.minimum(len(noises[first]) - lags, len(noises[second])) + lags.clip(max=0)
            if not (enough := shared >= FEWEST_SHARED).any():
                continue
            sums, shared = sums[enough], shared[enough]
            scaled = sums / np.sqrt(shared)
            chance = max(1.5 * np.median(np.abs(scaled)), own.shape[1] ** -0.5)
            if np.any((sums > SHARED_NOISE * shared) & (scaled > LEAST_Z * chance)):
                yield first, second


def _noise(signal: Floats, brain: Brain) -> Floats:
    """Volumes × some voxels, each volume at unit length, without what is slow or widespread."""
    inside = np.flatnonzero(brain.voxels)
    places = np.unique(inside[np.linspace(0, len(inside) - 1, N_VOXELS, dtype=int)])
    series = np.concatenate([part.reshape(len(part), -1)[:, places] for part in chunks(signal)])
    noise = _unit(np.diff(np.nan_to_num(series, posinf=0, neginf=0).astype(float), 2, axis=0), 0)
    patterns = np.linalg.svd(noise, full_matrices=False)[2]
    strongest = patterns[: min(N_COMPONENTS, len(patterns) // 4)]
    return _unit(noise - noise @ strongest.T @ strongest, 1)


def _unit(matrix: Floats, axis: int) -> Floats:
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
