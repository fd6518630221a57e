"""How many relabellings differ by more than the classes' names, for each kind of null.

`runs` hold one label per block. Counts are summed as logarithms, since they soon overflow.
"""

import math
from collections.abc import Sequence

import numpy as np

from boldproof.inference.permutations.orders import log_orders, period
from boldproof.types import AnyArray, Floats

MOST_COUNTED = 10**9

Pool = dict[str, list[float]]
"""Runs or subjects that exchange labels, with the labels of each."""


def count_shuffles(runs: Sequence[AnyArray], n_classes: int) -> int:
    return _count(sum(map(log_orders, runs)) - _log_swaps(runs, n_classes))


def count_rotations(runs: Sequence[Floats]) -> int:
    return _count(sum(math.log(period(labels)) for labels in runs))


def count_renamings(runs: Sequence[Floats]) -> int:
    """One run's names can be held fixed, since renaming all runs alike changes no score."""
    namings = [log_orders(np.unique(labels)) for labels in runs]
    return _count(sum(namings) - min(namings))


def count_exchanges(pools: Sequence[Pool], n_classes: int) -> int:
    """An exchange shuffles whole sequences, which are classes only if each is a single label."""
    sequences = [np.unique(list(map(str, pool.values())), return_inverse=True)[1] for pool in pools]
    are_single = all(len(labels) == 1 for pool in pools for labels in pool.values())
    return count_shuffles(sequences, n_classes if are_single else 0)


def _log_swaps(runs: Sequence[AnyArray], n_classes: int) -> float:
    """Classes with equal counts in every run can swap names throughout, and score the same."""
    if not n_classes:
        return 0.0
    counts = np.array([np.bincount(labels.astype(int), minlength=n_classes) for labels in runs])
    alike = np.unique(counts[:, counts.any(axis=0)], axis=1, return_counts=True)[1]
    return sum(math.lgamma(count + 1) for count in alike)


def _count(log_count: float) -> int:
    return round(math.exp(min(log_count, math.log(MOST_COUNTED))))
