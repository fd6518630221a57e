"""Blots of random size, painted row by row as spans of a flat array."""

from typing import Any

import numpy as np
from numpy.random import Generator

from boldproof.errors import InputError
from boldproof.rules import OneOf, check_option
from boldproof.types import Bools, Floats, Ints

DISTRIBUTIONS = OneOf(("fixed", "gaussian", "exponential"))
MOST_SPANS_PER_PLACE = 20


def centres(size: int, p: float, rng: Generator) -> Ints:
    """Places that each come up with probability `p`. A higher `p` adds more at the end."""
    chance = rng.random(size)
    hits = np.flatnonzero(chance < p)
    return hits[np.argsort(chance[hits])]


def radii(count: int, radius: float, distribution: Any, rng: Generator) -> Floats:
    """Radii with mean `radius`, or from a list of the probabilities of radius 0, 1, 2..."""
    if not isinstance(distribution, str):
        shares = np.asarray(distribution, float)
        if shares.ndim != 1 or (shares < 0).any() or not np.isclose(shares.sum(), 1):
            raise InputError(f"distribution is {distribution}, but must be shares that sum to 1.")
        return rng.choice(len(shares), count, p=shares / shares.sum()).astype(float)
    check_option("distribution", distribution, DISTRIBUTIONS)
    if distribution == "gaussian":
        return rng.normal(radius, radius / 3, count).clip(0)
    return np.full(count, radius) if distribution == "fixed" else rng.exponential(radius, count)


def ranges(first: Ints, last: Ints, size: int) -> tuple[Ints, Ints]:
    """Every number from each `first` to its `last`, and the index of the range that it is from."""
    counts = last - first + 1
    if counts.sum() > MOST_SPANS_PER_PLACE * size + 10**6:
        raise InputError("the blots would cover the data many times over. Lower p or the radius.")
    owner = np.repeat(np.arange(len(counts)), counts)
    return np.arange(len(owner)) + (last + 1 - np.cumsum(counts))[owner], owner


def paint(size: int, starts: Ints, stops: Ints) -> Bools:
    """Which of `size` places lie in at least one span."""
    edges = np.bincount(starts, minlength=size + 1) - np.bincount(stops, minlength=size + 1)
    return np.cumsum(edges[:size]) > 0
