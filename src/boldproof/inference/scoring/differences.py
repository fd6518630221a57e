"""Whether one score differs from another that was earned on the same samples and folds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from boldproof.inference.scoring.intervals import CONFIDENCE, Estimate, unbounded
from boldproof.inference.scoring.jackknife import jackknife_error
from boldproof.seeds import derive_seed
from boldproof.types import Bools, Floats

FEWEST_UNITS = 6
"""Five subjects' signs cannot give a two-sided p below 0.0625, and five runs' spread is a guess."""
MOST_FLIPS = 10_000
"""The real signs included. It is enough for every flip of up to 14 subjects."""
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Difference:
    """The first score minus the second, with its 95% interval and its two-sided p-value."""

    value: float
    ci_low: float = np.nan
    ci_high: float = np.nan
    p_value: float = np.nan


def sign_flip_test(differences: Floats, seed: int) -> Difference:
    """The mean of subjects' differences. The interval holds each value that the test would accept.

    Take a value from every difference, and flip some signs. The mean lies as far from zero as
    before just when that value is between the means of the flipped and the other subjects.
    """
    mean = float(np.mean(differences))
    flipped = _flips(len(differences), seed)
    means = np.array([side @ differences / side.sum(axis=1) for side in (flipped, ~flipped)])
    tie = _ROUNDING * np.abs(differences).max()
    means[np.abs(means) <= tie] = 0  # Or an interval could leave out 0 by a rounding error.
    lows, highs = np.sort(means.min(axis=0)), np.sort(means.max(axis=0))[::-1]
    as_far = np.count_nonzero((lows <= 0) & (highs >= 0))
    p = (1 + as_far) / (1 + len(flipped))
    # A value is accepted if this many flips, and the real signs, do as well.
    needed = int((1 - CONFIDENCE) * (1 + len(flipped)))
    if not needed or np.ptp(differences) <= tie:  # Subjects that all tie show no spread.
        return Difference(mean, p_value=p)
    return Difference(mean, float(lows[needed - 1]), float(highs[needed - 1]), p)


def _flips(n: int, seed: int) -> Bools:
    """Flips × subjects. The last subject keeps their sign, as flipping all changes nothing."""
    if 2 ** (n - 1) <= MOST_FLIPS:
        return (np.arange(1, 2 ** (n - 1))[:, None] >> np.arange(n)) % 2 == 1
    flips = np.random.default_rng(derive_seed(seed, "differences")).random((MOST_FLIPS - 1, n))
    flipped = flips < 0.5
    # The rare draw that flips nobody or everybody is the real one again.
    return flipped[flipped.any(axis=1) & ~flipped.all(axis=1)]


def corrected_t_test(value: float, left_out: Floats, test_to_train: float) -> Difference:
    """One decoder's difference, by the corrected t-test of Nadeau and Bengio (2003).

    Folds share training data, so the variance of a mean of k is (1 / k + n_test / n_train) s², and
    not s² / k. Here the jackknife gives s² / k. For folds of one run each the two are equal, and
    it also serves where folds are few or too small to score. Repeats add no units to it.

    Args:
        left_out: The difference without each held-out run or subject in turn.
        test_to_train: The samples that one repeat tests, over those that one fold trains on.
    """
    from scipy.special import stdtr  # Slow, and most jobs only import this module.

    error = jackknife_error(left_out) * np.sqrt(1 + test_to_train)
    if error <= _ROUNDING * abs(value):
        # All units differ alike, so there is no t. Their signs are all the evidence.
        return Difference(value, p_value=2.0 ** (1 - len(left_out)) if value else 1.0)
    p = float(2 * stdtr(len(left_out) - 1, -abs(value) / error))
    return Difference(value, *unbounded(Estimate(value, error, len(left_out))), p)


def holm(p_values: Sequence[float]) -> Floats:
    """Holm's (1979) family-wise p-values. NaN stands for no test, and does not count."""
    p = np.array(p_values, float)
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    p[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return p
