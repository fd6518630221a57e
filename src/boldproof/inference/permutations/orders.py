"""Signs that the labels of a study were not shuffled into their order.

Each function takes one sequence per run, with one label per block.
"""

import math
from collections.abc import Sequence

import numpy as np

from boldproof.types import AnyArray, Floats

# Evidence against a shuffle. A false alarm costs little: the other nulls hold for shuffles too.
DEPENDENT_Z = 2.5
# A trend can cost a small study its p-value, so it takes more.
TRENDING_Z = 3.0
# Rotation breaks a sequence where its ends meet, which matters if it has few independent parts.
FEWEST_INDEPENDENT_PARTS = 10
# A coincidence less likely than this is taken for design.
COINCIDENCE = 0.01


def period(labels: Floats) -> int:
    """The smallest shift after which `labels` repeat in full at least once, or their length."""
    shifts = np.arange(1, len(labels) // 2 + 1)
    # A look at the first few labels rules out most shifts of a long sequence cheaply.
    for place in range(min(len(shifts), 64)):
        shifts = shifts[labels[shifts + place] == labels[place]]
    repeats = (int(k) for k in shifts if np.array_equal(labels[k:], labels[:-k]))
    return next(repeats, len(labels))


def log_orders(labels: AnyArray) -> float:
    """The log of the number of different orders that `labels` can be put in."""
    counts = np.unique(labels, return_counts=True)[1]
    return math.lgamma(len(labels) + 1) - sum(math.lgamma(count + 1) for count in counts)


def is_distinctive(labels: Floats, n_runs: int) -> bool:
    """Whether chance would hardly give any two of so many runs the same order of these labels."""
    return log_orders(labels) > math.log(max(math.comb(n_runs, 2), 1) / COINCIDENCE)


def neighbour_likeness(labels: Floats, is_classes: bool) -> float:
    """The correlation of each label with the next."""
    x = _centred_columns(labels, is_classes)
    return float(np.sum(x[1:] * x[:-1]))


def is_periodic(runs: Sequence[Floats]) -> bool:
    """Whether every run is a cycle, such as ABAB or BABA."""
    return all(period(labels) < len(labels) for labels in runs)


def is_same_everywhere(runs: Sequence[Floats]) -> bool:
    """Whether several runs all follow one order, though some may stop early."""
    longest = max(runs, key=len)
    return len(runs) > 1 and all(np.array_equal(labels, longest[: len(labels)]) for labels in runs)


def is_one_after_another(labels: Floats) -> bool:
    """Whether no label returns once another has followed it."""
    return np.count_nonzero(np.diff(labels)) == len(np.unique(labels)) - 1


def turns(labels: Floats) -> Floats:
    """One label for each stretch of equal ones."""
    return labels[np.r_[True, np.diff(labels) != 0]]


def is_balanced(labels: Floats) -> bool:
    """Whether the classes have equally many blocks, but for an unfinished cycle."""
    return bool(np.ptp(np.unique(labels, return_counts=True)[1]) <= 1)


def is_dependent(runs: Sequence[Floats], is_classes: bool) -> bool:
    """Whether neighbours are more or less alike than in a shuffle."""
    columns = [_centred_columns(labels, is_classes) for labels in runs]
    return abs(_neighbour_z(columns)) > DEPENDENT_Z


def is_trending(runs: Sequence[Floats], is_classes: bool) -> bool:
    """Whether the runs agree on which labels come early and which come late."""
    return _trend_z([_centred_columns(labels, is_classes) for labels in runs]) > TRENDING_Z


def is_drifting(runs: Sequence[Floats], is_classes: bool) -> bool:
    """Whether dependent labels trend, or wander too slowly for a run to see them come and go."""
    columns = [_centred_columns(labels, is_classes) for labels in runs]
    alike = max(float(np.mean([np.sum(x[1:] * x[:-1]) for x in columns])), 0)
    # Neighbours that are alike count as this many times fewer independent labels.
    redundancy = (1 + alike) / (1 - alike)
    parts = np.median([len(labels) for labels in runs]) / redundancy
    is_slow = _neighbour_z(columns) > DEPENDENT_Z and parts < FEWEST_INDEPENDENT_PARTS
    return bool(is_slow or _trend_z(columns, redundancy) > TRENDING_Z)


def _centred_columns(labels: Floats, is_classes: bool) -> Floats:
    """Blocks × columns of class indicators or of the value, with a total sum of squares of 1."""
    x = (labels[:, None] == np.unique(labels)).astype(float) if is_classes else labels[:, None]
    x = x - x.mean(axis=0)
    return x / np.linalg.norm(x)


def _neighbour_z(columns: Sequence[Floats]) -> float:
    """Moran's I of neighbours over all runs, against its exact mean and variance in shuffles."""
    excess = variance = 0.0
    for x in columns:
        n = len(x)
        if n < 4:
            continue
        squares, own = np.sum((x.T @ x) ** 2), np.sum(np.sum(x**2, axis=1) ** 2)
        # Mean products of two pairs' similarities: one pair, two sharing a block, two apart.
        same = (squares - own) / (n * (n - 1))
        touching = (2 * own - squares) / (n * (n - 1) * (n - 2))
        apart = (1 + 2 * squares - 6 * own) / (n * (n - 1) * (n - 2) * (n - 3))
        excess += np.sum(x[1:] * x[:-1]) + 1 / n
        variance += (n - 1) * same + 2 * (n - 2) * touching + (n - 2) * (n - 3) * apart - 1 / n**2
    return float(excess / np.sqrt(variance)) if variance > 1e-9 else 0.0


def _trend_z(columns: Sequence[Floats], redundancy: float = 1) -> float:
    """How far the runs agree on a slope, as a normal deviate that is large when they do."""
    width = max(x.shape[1] for x in columns)
    slopes = []
    for x in (x for x in columns if x.shape[1] == width):
        time = np.arange(len(x)) - (len(x) - 1) / 2
        slopes.append(time @ x * np.sqrt(len(x) - 1) / np.linalg.norm(time))
    mean_square = np.sum(np.sum(slopes, axis=0) ** 2) / len(slopes) / redundancy
    # Wilson and Hilferty's normal approximation to chi-squared.
    spread = 2 / (9 * max(width - 1, 1))
    return float((np.cbrt(mean_square) - 1 + spread) / np.sqrt(spread))
