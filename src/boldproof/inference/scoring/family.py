"""P-values that allow for having tested many ROIs or lags."""

from collections.abc import Sequence

import numpy as np

from boldproof.inference.scoring.evaluation import Evaluation, nulls_by_kind
from boldproof.types import Floats

# In standard deviations. Scores that are equal but for rounding tie.
_TIE = 1e-5


def corrected_p_values(family: Sequence[Evaluation]) -> Floats:
    """Family-wise p-values by the maximum statistic, for scores that share their relabellings.

    Each is standardised over all its labellings first, the real one included, so that a noisy ROI
    does not hide a steady one. A score that has no p-value gets none.
    """
    corrected = np.full(len(family), np.nan)
    tested = [k for k, score in enumerate(family) if not np.isnan(score.p_value)]
    if not tested:
        return corrected
    own = [family[k] for k in tested]
    sign = 1 if own[0].greater_is_better else -1
    # Each kind by itself: only within one are the ROIs' relabellings the same.
    shares = [_shares(sign * _side_by_side(own, nulls)) for nulls in nulls_by_kind(own)]
    corrected[tested] = np.maximum([score.p_value for score in own], np.max(shares, axis=0))
    return corrected


def _side_by_side(family: Sequence[Evaluation], nulls: Sequence[Floats]) -> Floats:
    n = min(map(len, nulls))
    return np.column_stack([[score.mean for score in family], [null[:n] for null in nulls]])


def _shares(scores: Floats) -> Floats:
    """For each row, the share of labellings whose greatest z reaches that of its first."""
    spread = np.nanstd(scores, axis=1, keepdims=True)
    # A score that never changes has only rounding error to be divided by.
    varies = spread > 1e-9 * np.nanmax(np.abs(scores), axis=1, keepdims=True)
    z = (scores - np.nanmean(scores, axis=1, keepdims=True)) / np.where(varies, spread, np.inf)
    # As in `p_value`, a relabelling with no score counts against the result.
    greatest = np.where(np.isnan(z), np.inf, z).max(axis=0)
    return np.mean(greatest >= z[:, :1] - _TIE, axis=1)
