"""A scan's own noise, by which a copy of it is known under any name."""

from collections.abc import Iterator, Sequence

import numpy as np

from boldproof.reading.signal import chunks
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


def unit_length(matrix: Floats, axis: int = 1) -> Floats:
    norms = np.linalg.norm(matrix, axis=axis, keepdims=True)
    return np.divide(matrix, norms, out=np.zeros_like(matrix), where=norms > 1e-9)
