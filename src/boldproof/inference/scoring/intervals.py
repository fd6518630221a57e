"""95% intervals from an estimate and its standard error, each on the scale that suits a score."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from boldproof.types import Floats

CONFIDENCE = 0.95

Interval = tuple[float, float]


@dataclass(frozen=True)
class Estimate:
    value: float
    error: float
    """The standard error."""
    units: int
    """How many independent runs, subjects or draws the error was estimated from."""
    samples: float = np.inf

    @classmethod
    def of_mean(cls, values: Floats) -> Self:
        error = np.std(values, ddof=1) / np.sqrt(len(values))
        return cls(float(np.mean(values)), float(error), len(values))

    @property
    def quantile(self) -> float:
        return t_quantile(self.units)


def t_quantile(units: int) -> float:
    from scipy.special import stdtrit  # Slow, and most jobs only import this module.

    return float(stdtrit(units - 1, (1 + CONFIDENCE) / 2))


def mean_interval(values: Floats) -> Interval:
    """Student's interval for the mean of independent values. One value has none."""
    if len(values) < 2:
        return np.nan, np.nan
    return unbounded(Estimate.of_mean(values))


def unbounded(estimate: Estimate) -> Interval:
    margin = estimate.quantile * estimate.error
    return estimate.value - margin, estimate.value + margin


def proportion(estimate: Estimate) -> Interval:
    """Wilson's interval, for as many independent samples as would give this standard error.

    That number is never above the real one, so units that happen to agree still leave a doubt.
    """
    p, n = estimate.value, estimate.samples
    if estimate.error > 0:
        n = min(n, p * (1 - p) / estimate.error**2)
    k = estimate.quantile**2 / n
    centre, margin = p + k / 2, np.sqrt(k * p * (1 - p) + k**2 / 4)
    low, high = (centre - margin) / (1 + k), (centre + margin) / (1 + k)
    return float(np.clip(low, 0, p)), float(np.clip(high, p, 1))


def correlation(estimate: Estimate) -> Interval:
    """Symmetric in Fisher's z."""
    r = np.clip(estimate.value, -1 + 1e-12, 1 - 1e-12)
    margin = estimate.quantile * estimate.error / (1 - r**2)
    return float(np.tanh(np.arctanh(r) - margin)), float(np.tanh(np.arctanh(r) + margin))


def positive(estimate: Estimate) -> Interval:
    """Symmetric in the logarithm."""
    if not estimate.value:
        return 0.0, 0.0
    factor = float(np.exp(estimate.quantile * estimate.error / estimate.value))
    return estimate.value / factor, estimate.value * factor


def below_one(estimate: Estimate) -> Interval:
    """Symmetric in the logarithm of the distance from 1."""
    low, high = positive(Estimate(1 - estimate.value, estimate.error, estimate.units))
    return 1 - high, 1 - low
