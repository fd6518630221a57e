"""Error rates from the scores of a real map and its null maps. Row 0 is always the real map."""

import math

import numpy as np

from boldproof.errors import InputError
from boldproof.types import Floats, Ints


def fewest_nulls(fdr: float) -> int:
    """How many null maps it takes before p = 1 / (1 + nulls) can reach `fdr`."""
    if not 0 < fdr < 1:
        raise InputError(f"fdr is {fdr}; it must be a share between 0 and 1, such as 0.05.")
    return math.ceil(1 / fdr) - 1


def count_from(ordered: Floats, thresholds: Floats) -> Ints:
    """How many of the ascending values are at or above each threshold."""
    return len(ordered) - np.searchsorted(ordered, thresholds)


def any_signal_p(ordered: Floats, pool: Floats, fdr: float) -> float:
    """The p-value of the real map as a whole, exact if the maps are exchangeable.

    Each map in turn is treated as the real one and given the lowest false discovery rate that
    any threshold would claim for it. `ordered` is maps × ascending scores, and `pool` all of them.
    """
    # No threshold that more than this share of the pool passes could reach the rate.
    lowest = pool[int((1 - fdr) * len(pool))]
    claims = np.empty(len(ordered))
    for index, scores in enumerate(ordered):
        top = scores[np.searchsorted(scores, lowest) :]
        claims[index] = (count_from(pool, top) / count_from(top, top)).min(initial=np.inf)
    return float(np.mean(claims <= claims[0]))


def q_values(real: Floats, expected_false: Floats) -> Floats:
    """For each ascending score, the lowest false discovery rate of a threshold that it passes."""
    return np.minimum.accumulate(np.minimum(expected_false / count_from(real, real), 1))
