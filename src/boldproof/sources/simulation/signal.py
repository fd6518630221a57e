"""The volumes of a simulated run."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from boldproof.config.simulation import Simulation
from boldproof.prepare.masking.grids import FWHM_PER_SD
from boldproof.sources.simulation.anatomy import Anatomy
from boldproof.types import Floats

NETWORKS = 4
# As a share of the field of view.
NETWORK_FWHM = 0.25


def draw_networks(shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    """One subject's maps of shared noise: a flat one for the global signal, then broad ones."""
    broad = smooth_fields(NETWORKS, shape, NETWORK_FWHM * min(shape), rng)
    maps = np.concatenate([np.ones((1, *shape), np.float32), broad])
    return maps / np.sqrt(np.square(maps).sum(axis=0).mean())


def draw_preferences(anatomy: Anatomy, rng: np.random.Generator) -> Floats:
    """One subject's sign for each voxel of the fine-grained region, as many of each as can be."""
    return rng.permutation(np.resize([1.0, -1.0], anatomy.fine.sum()))


def draw_bold(
    settings: Simulation,
    anatomy: Anatomy,
    networks: Floats,
    evoked: Floats,
    rng: np.random.Generator,
    fine: Floats | float = 0.0,
) -> Floats:
    """Time × x × y × z: the mean volume, changed by noise, drift and the evoked response.

    `fine` is the response in the fine-grained region, as time × its voxels.
    """
    change = _noise(settings, networks, rng)
    change += _drift(settings, rng)
    change[:, anatomy.labels == 1] += evoked[:, None]
    change[:, anatomy.labels == 2] -= evoked[:, None]
    change[:, anatomy.fine] += fine
    change += 1
    change *= anatomy.mean
    return change


def autocorrelate(series: Floats, correlation: float) -> Floats:
    """Turn white noise into AR(1) noise of the same variance along the first axis, in place."""
    for t in range(1, len(series)):
        series[t] = correlation * series[t - 1] + (1 - correlation**2) ** 0.5 * series[t]
    return series


def _noise(settings: Simulation, networks: Floats, rng: np.random.Generator) -> Floats:
    noise = smooth_fields(settings.volumes, settings.shape, settings.smoothness, rng)
    noise *= (1 - settings.shared_noise) ** 0.5
    courses = rng.standard_normal((settings.volumes, len(networks)), np.float32)
    noise += np.tensordot(settings.shared_noise**0.5 * courses, networks, 1)
    noise /= settings.tsnr
    return autocorrelate(noise, settings.autocorrelation)


def _drift(settings: Simulation, rng: np.random.Generator) -> Floats:
    """A slope and a weaker bend, each with a smooth map of its own."""
    time = np.linspace(-0.5, 0.5, settings.volumes, dtype=np.float32)
    courses = settings.drift / 100 * np.column_stack([time, time**2 - 1 / 12])
    maps = smooth_fields(2, settings.shape, NETWORK_FWHM * min(settings.shape), rng)
    return np.tensordot(courses, maps, 1)


def smooth_fields(n: int, shape: tuple[int, ...], fwhm: float, rng: np.random.Generator) -> Floats:
    """`n` Gaussian random fields in which every voxel has unit variance."""
    fields = rng.standard_normal((n, *shape), np.float32)
    if not fwhm:
        return fields
    for side in shape:
        kernel = gaussian_filter1d(np.eye(side, dtype=np.float32), fwhm / FWHM_PER_SD, axis=0)
        # Each product moves its axis to the end, so the last one restores their order.
        fields = np.tensordot(fields, kernel / np.linalg.norm(kernel, axis=0), (1, 0))
    return fields
