"""The Markov random field that scores each voxel, with its settings taken from the maps."""

from dataclasses import dataclass

import numpy as np

from boldproof.mrf.lattice import Lattice
from boldproof.mrf.potts import PottsBeliefs, potts_beliefs
from boldproof.types import Floats

# The share of pooled |z| below the effect that the likelihood looks for: 3 for Gaussian maps.
EFFECT_QUANTILE = 0.9973
COUPLING_IN_3D = 0.45
SAMPLED_VOXELS = 5000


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
        effect = float(np.quantile(np.abs(z[_sample(len(z))]), EFFECT_QUANTILE))
        smoothness = _smoothness(lattice, z)
        # A message is passed on to all neighbours but one. Equal totals keep a slice and a volume
        # equally far from the coupling at which labels would order by themselves.
        onward = max(2 * lattice.closeness.sum() - 1, 3)
        weight = 0.3 / (1 + smoothness**2 / 2)
        return cls(lattice, effect, weight, float(COUPLING_IN_3D * 5 / onward), smoothness)

    def beliefs(self, z: Floats) -> PottsBeliefs:
        slope = self.weight * self.effect
        log_odds = np.multiply.outer(np.array([slope, -slope], np.float32), z)
        log_odds -= slope * self.effect / 2
        return potts_beliefs(self.lattice, log_odds, self.coupling)


def _sample(count: int) -> slice:
    return slice(None, None, max(1, count // SAMPLED_VOXELS))


def _smoothness(lattice: Lattice, z: Floats) -> float:
    widths = []
    for direction in range(len(lattice.offsets)):
        earlier, later = (ends[_sample(len(ends))] for ends in lattice.edges(direction))
        correlation = np.clip(np.mean(z[earlier] * z[later], dtype=float), 1e-12, 0.99)
        widths.append(np.sqrt(-2 * np.log(2) / np.log(correlation)))
    return float(np.mean(widths)) if widths else 0.0
