"""Activation patterns: what a decoder's output goes with, as against what it weighs."""

import numpy as np

from boldproof.types import Floats


def centre(X: Floats) -> tuple[Floats, Floats]:
    """Centre the columns of `X` in place. Returns their means and standard deviations.

    A constant column becomes exactly zero, whatever its value.
    """
    # Taking a sample off first keeps float32 sums accurate when the mean dwarfs the spread.
    first = X[0].copy()
    X -= first
    mean = X.mean(axis=0)
    X -= mean
    sd = np.sqrt(np.einsum("ij,ij->j", X, X) / len(X))
    return first.astype(np.float64) + mean, sd


def reciprocal(values: Floats) -> Floats:
    """1 / values, and 0 where they are 0."""
    return np.divide(1, values, out=np.zeros_like(values), where=values != 0)


def correlate(decisions: Floats, X: Floats, sd: Floats) -> Floats:
    """Each feature's correlation with `decisions` (... × samples); 0 where either is constant.

    `X` is centred, and `sd` holds its columns' standard deviations.
    """
    series = np.array(decisions.reshape(-1, len(X)).T, np.float64)
    series *= reciprocal(centre(series)[1]) / len(X)
    patterns = series.T.astype(X.dtype) @ X
    patterns *= reciprocal(sd)
    return patterns.reshape(*decisions.shape[:-1], X.shape[1])
