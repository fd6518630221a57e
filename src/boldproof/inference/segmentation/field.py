"""The Markov random field that scores each voxel, with its settings taken from the maps.

The constants were tuned on spheres, a box, a slab and lines. They decide the power. The error
rate does not rest on them, because null maps are scored with the same settings.
"""

from dataclasses import dataclass

import numpy as np

from boldproof.mrf.lattice import Lattice
from boldproof.mrf.potts import LANES, potts_beliefs
from boldproof.types import Bools, Floats

# The share of pooled values below the effect that the likelihood looks for: |z| = 3 if Gaussian.
EFFECT_QUANTILE = 0.9973
# A voxel speaks to its neighbours with at most this |z|, so that strong effects leak no further.
LARGEST_Z = 4.0
# Together these bring every score within about 0.03 of its limit, in about nine sweeps.
TOLERANCE, OVERSHOOT = 3e-3, 0.3
SAMPLED_VOXELS = 5000


@dataclass(frozen=True)
class Posterior:
    """What the field believes about voxels × maps."""

    log_odds: Floats
    """Positive against negative. Unlike the odds against none, it has no bias at a mask's edge."""
    converged: Bools
    history: Floats
    """The change in each sweep over the first map."""


@dataclass(frozen=True)
class Field:
    """Labels none, positive and negative, with means 0, `effect` and -`effect`."""

    lattice: Lattice
    effect: float
    weight: float
    """What the log-likelihood is multiplied by, since smooth noise repeats its evidence."""
    coupling: float
    smoothness: float
    """FWHM in voxels of the Gaussian kernel that would correlate neighbours as much."""

    @classmethod
    def fit(cls, lattice: Lattice, z: Floats) -> "Field":
        """Settings for voxels × maps of z. No map is treated differently from the others."""
        smoothness = _smoothness(lattice, z)
        roughness = 1 / (1 + smoothness)
        coupling = _coupling(lattice, criticality=0.885 - 0.06 * roughness)
        return cls(lattice, upper_size(z), 0.05 * roughness, coupling, smoothness)

    def infer(self, z: Floats) -> Posterior:
        """Run belief propagation on voxels × maps of z, a batch at a time to bound the memory."""
        slope = self.weight * self.effect
        log_odds = np.empty_like(z)
        converged, histories = [], []
        for start in range(0, z.shape[1], LANES):
            batch = np.s_[:, start : start + LANES]
            evidence = np.multiply.outer(
                np.array([slope, -slope], np.float32), z[batch].clip(-LARGEST_Z, LARGEST_Z)
            )
            evidence -= slope * self.effect / 2
            beliefs = potts_beliefs(
                self.lattice, evidence, self.coupling, tolerance=TOLERANCE, overshoot=OVERSHOOT
            )
            log_odds[batch] = beliefs.log_odds[0] - beliefs.log_odds[1]
            converged.append(beliefs.converged)
            histories.append(beliefs.history[:, 0])
        return Posterior(log_odds, np.concatenate(converged), histories[0])


def noise_level_of(z: Floats) -> Floats:
    """Per map, how many times wider it is than the typical map, or 1 if it is narrower."""
    spreads = np.median(np.abs(z[_sample(len(z))]), axis=0)
    return np.maximum(spreads / (np.median(spreads) or 1), 1)


def upper_size(values: Floats) -> float:
    """A large but not extreme absolute value of voxels × maps."""
    return float(np.quantile(np.abs(values[_sample(len(values))]), EFFECT_QUANTILE))


def kernel_width(correlation: Floats) -> Floats:
    """The FWHM of the Gaussian kernel that gives white noise this correlation at distance 1."""
    return np.sqrt(-2 * np.log(2) / np.log(np.clip(correlation, 1e-12, 0.99)))


def _sample(count: int) -> slice:
    return slice(None, None, max(1, count // SAMPLED_VOXELS))


def _smoothness(lattice: Lattice, z: Floats) -> float:
    correlations = []
    for direction in range(len(lattice.offsets)):
        earlier, later = (ends[_sample(len(ends))] for ends in lattice.edges(direction))
        correlations.append(np.mean(z[earlier] * z[later], dtype=float))
    return float(kernel_width(np.array(correlations)).mean()) if correlations else 0.0


def _coupling(lattice: Lattice, criticality: float) -> float:
    """The coupling that is this far towards the one at which labels would order by themselves.

    Uniform messages turn unstable where the sum below reaches 1. Holding it fixed gives a slice, a
    volume and unequal voxels the same reach.
    """
    if not len(lattice.offsets):
        return 0.0
    couplings = np.linspace(0, 2.5, 251)
    gains = np.exp(np.outer(couplings, lattice.closeness))
    return float(np.interp(criticality, 2 * ((gains - 1) / (2 * gains + 1)).sum(axis=1), couplings))
