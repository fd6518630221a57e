"""Error rates from the scores of a real map and its null maps."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from boldproof.errors import InputError
from boldproof.types import Floats, Ints


@dataclass(frozen=True)
class Rates:
    """What the null maps say about each threshold that the real map's scores offer."""

    real: Floats
    """The real map's scores."""
    false: Floats
    """For each of them, how many voxels of the average map score as high. The real map counts as
    one of the maps, as it does in p = (1 + b) / (1 + B)."""
    ranks: Ints
    """Per map, how many maps could claim as low a false discovery rate, were they the real one."""

    @classmethod
    def of(cls, scores: Floats, fdr: float) -> "Rates":
        """From voxels × maps, the real one first."""
        ordered = scores.T.copy()
        ordered.sort()
        pool, real = np.sort(ordered, axis=None), scores[:, 0].copy()
        # No threshold that more than this share of the pool passes could reach the rate.
        lowest = pool[int((1 - fdr) * len(pool))]
        tops = (row[np.searchsorted(row, lowest) :] for row in ordered)
        claims = [(count_from(pool, t) / count_from(t, t)).min(initial=np.inf) for t in tops]
        ranks = np.searchsorted(np.sort(claims), claims, "right")
        return cls(real, count_from(pool, real) / len(ordered), ranks)

    def q_values(self, more_false: Floats | float = 0.0) -> Floats:
        """For each voxel, the lowest false discovery rate of any threshold that it passes."""
        order = np.argsort(self.real)
        ascending = self.real[order]
        rates = (self.false + more_false)[order] / count_from(ascending, ascending)
        q = np.empty(len(order))
        q[order] = np.minimum.accumulate(rates)
        # Rounding lets a rate of exactly 1 in 20 count as 0.05.
        return q.clip(max=1).round(12)


def whole_map_p(readings: Sequence[Rates]) -> float:
    """The share of maps that rank as well as the real one in their best reading.

    It is exact if the maps are exchangeable. The other readings break ties.
    """
    ranks = np.sort([rates.ranks for rates in readings], axis=0).T.tolist()
    return float(np.mean([own <= ranks[0] for own in ranks]))


def fewest_nulls(fdr: float) -> int:
    """How many null maps it takes before p = 1 / (1 + nulls) can reach `fdr`."""
    if not 0 < fdr < 1:
        raise InputError(f"fdr is {fdr}; it must be a share between 0 and 1, such as 0.05.")
    return math.ceil(1 / fdr) - 1


def count_from(ordered: Floats, thresholds: Floats) -> Ints:
    """How many of the ascending values are at or above each threshold."""
    return len(ordered) - np.searchsorted(ordered, thresholds)
