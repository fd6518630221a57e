"""A score's interval, from leaving out each held-out run or subject in turn.

With Student's t this holds for a few runs, where a bootstrap is far too narrow.
"""

from collections.abc import Sequence

import numpy as np

from boldproof.inference.scoring.averaging import mean_over_repeats
from boldproof.inference.scoring.held_out import HeldOut, pool_repeats
from boldproof.inference.scoring.intervals import Estimate, Interval
from boldproof.inference.scoring.metrics import Metric
from boldproof.types import AnyArray, Floats

# More units than this are left out in this many groups, which costs a little precision.
MOST_GROUPS = 100


def leave_each_out(
    metric: Metric, folds: Sequence[HeldOut], per_fold: Floats, n_classes: int
) -> list[float]:
    """The score without each unit, in all repeats. Empty if any of those is undefined.

    `folds` hold the real labelling only, and `per_fold` their scores.
    """
    units = np.unique(np.concatenate([fold.units for fold in folds]))
    if len(units) < 2:
        return []
    groups = [units[k::MOST_GROUPS] for k in range(min(len(units), MOST_GROUPS))]
    repeats = pool_repeats(folds)
    left_out = [_mean_without(group, metric, folds, per_fold, n_classes) for group in groups]
    if np.isnan(left_out).any():
        left_out = [_pooled_without(group, metric, repeats, n_classes) for group in groups]
    return [] if np.isnan(left_out).any() else left_out


def jackknife_error(left_out: Floats) -> float:
    return float(np.sqrt((len(left_out) - 1) * np.var(left_out)))


def jackknife_interval(
    metric: Metric, folds: Sequence[HeldOut], left_out: list[float], mean: float
) -> Interval:
    if not left_out:
        return np.nan, np.nan
    samples = sum(len(fold.units) for fold in folds if fold.repeat == folds[0].repeat)
    error = jackknife_error(np.array(left_out))
    units = np.unique(np.concatenate([fold.units for fold in folds]))
    if len(units) == samples and len(folds) > 1 and not folds[0].is_transfer:
        # Two lone samples that are alike by chance each help to predict the other. The score has
        # that luck twice over, which doubles the variance that the jackknife sees.
        error *= np.sqrt(2)
    return metric.interval(Estimate(mean, error, len(left_out), samples))


def _mean_without(
    units: AnyArray, metric: Metric, folds: Sequence[HeldOut], per_fold: Floats, n_classes: int
) -> float:
    """NaN if any fold has no score, with these units or without them."""
    if np.isnan(per_fold).any():
        return np.nan
    scores = []
    for fold, score in zip(folds, per_fold, strict=True):
        kept = ~np.isin(fold.units, units)
        if kept.all():
            scores.append(score)
        elif kept.any():
            scores.append(metric.score(fold.select(samples=kept), n_classes)[0])
    return float(np.mean(scores))


def _pooled_without(
    units: AnyArray, metric: Metric, repeats: Sequence[HeldOut], n_classes: int
) -> float:
    rest = [repeat.select(samples=~np.isin(repeat.units, units)) for repeat in repeats]
    return float(mean_over_repeats(metric, rest, n_classes)[0])
