"""The share of a population in whom a subject's test would find an effect (Ince et al., 2021).

With a prevalence g, a subject is significant with probability alpha + (1 - alpha) g. Under a
uniform prior on g, the posterior of that probability is a beta distribution, cut off below alpha.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from boldproof.inference.scoring.intervals import CONFIDENCE

_STEPS = 2000


@dataclass(frozen=True)
class Prevalence:
    estimate: float
    """The posterior's mode."""
    ci_low: float
    ci_high: float
    """The shortest interval that holds 95% of the posterior."""
    lower_bound: float
    """95% of the posterior lies above it."""


def attainable_alpha(alpha: float, permutations: int) -> float:
    """How often p ≤ `alpha` arises by chance, given that p is a multiple of 1 / (1 + B)."""
    return math.floor(alpha * (1 + permutations)) / (1 + permutations)


@cache  # Hundreds of parcels have few different counts.
def estimate_prevalence(significant: int, subjects: int, alpha: float) -> Prevalence:
    from scipy.special import betainc, betaincinv  # Slow, and most jobs only import this module.

    # In terms of the chance of a miss, which stays accurate where little lies above alpha.
    shape = subjects - significant + 1, significant + 1
    whole = betainc(*shape, 1 - alpha)

    def with_above(share: np.ndarray | float) -> np.ndarray:
        return np.clip(1 - betaincinv(*shape, share * whole) / (1 - alpha), 0, 1)

    tails = np.linspace(0, 1 - CONFIDENCE, _STEPS + 1)
    lows, highs = with_above(tails + CONFIDENCE), with_above(tails)
    shortest = np.argmin(highs - lows)
    return Prevalence(
        estimate=max(significant / subjects - alpha, 0) / (1 - alpha),
        ci_low=float(lows[shortest]) if shortest < _STEPS else 0.0,
        ci_high=float(highs[shortest]),
        lower_bound=float(with_above(CONFIDENCE)),
    )
