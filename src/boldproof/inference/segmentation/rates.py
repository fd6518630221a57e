"""Error rates from the scores of a real map and its null maps.

A tally is thresholds × maps, the real map first: how many voxels score at least that high. Its
last row is zero, and stands for every higher threshold.
"""

import math

import numpy as np

from boldproof.errors import InputError
from boldproof.types import AnyArray, Floats, Ints

# A region passes when its `p_cluster` is at most this.
CLUSTER_ALPHA = 0.05


def q_values(tally: Ints, more_false: Floats | float = 0.0) -> Floats:
    """For each score, the lowest false discovery rate of any threshold that it passes.

    The rate is the average map's count over the real map's. The real map counts as one of the
    maps, as it does in p = (1 + b) / (1 + B).
    """
    rates = (tally.mean(axis=1) + more_false) / np.maximum(tally[:, 0], 1)
    rates[0] = 1  # A score of 0 has no sign.
    # Rounding lets a rate of exactly 1 in 20 count as 0.05.
    return np.minimum.accumulate(rates).round(12)


def claims(tally: Ints, fdr: float) -> Floats:
    """Per map, the greatest share of all maps' voxels above a threshold that are its own.

    The higher it is, the lower the false discovery rate that the map could claim as the real one.
    """
    pool = tally.sum(axis=1)
    # No threshold that more than this share of the pool passes could reach the rate.
    is_high = pool <= max(fdr * pool[0], 1)
    is_high[np.argmax(is_high) - 1] = True
    return (tally[is_high] / np.maximum(pool[is_high, None], 1)).max(axis=0)


def p_values(observed: AnyArray, maps: AnyArray) -> Floats:
    """The share of maps that rank as well in their best reading as each observed value does.

    Both are readings × values, and higher is better. `maps` includes the real one, so the share is
    exact if the maps are exchangeable. The other readings break ties.
    """
    ordered = np.sort(maps, axis=1)

    def ranks(values: AnyArray) -> Ints:
        above = [len(row) - row.searchsorted(own) for row, own in zip(ordered, values, strict=True)]
        return np.ravel_multi_index(tuple(np.sort(above, axis=0)), [maps.shape[1] + 1] * len(maps))

    return np.sort(ranks(maps)).searchsorted(ranks(observed), "right") / maps.shape[1]


def fewest_nulls(fdr: float) -> int:
    """How many null maps it takes before p = 1 / (1 + nulls) can reach `fdr`."""
    if not 0 < fdr < 1:
        raise InputError(f"fdr is {fdr}; it must be a share between 0 and 1, such as 0.05.")
    return math.ceil(1 / fdr) - 1
