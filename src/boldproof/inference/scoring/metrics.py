"""The built-in scores, each computed for all labellings of a fold at once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from boldproof.inference.scoring import intervals
from boldproof.inference.scoring.held_out import HeldOut
from boldproof.types import Bools, Floats, Ints

# Below this, r is little more than a sign and r² has no finite variance.
FEWEST_FOR_SPREAD = 6


@dataclass(frozen=True)
class Metric:
    score: Callable[[HeldOut, int], Floats]
    """From a fold and the number of classes to one score per labelling, NaN where undefined."""
    for_classes: bool | None
    """None if it is not known which kind of target the metric takes."""
    interval: Callable[[intervals.Estimate], intervals.Interval] = intervals.unbounded
    chance: Callable[[int], float] | None = None
    """From the number of classes, where chance does not depend on the targets."""
    greater_is_better: bool = True


def accuracy(fold: HeldOut, n_classes: int) -> Floats:
    return np.mean(fold.targets == fold.predictions, axis=1)


def balanced_accuracy(fold: HeldOut, n_classes: int) -> Floats:
    is_right = fold.targets == fold.predictions
    members = (fold.targets == k for k in range(n_classes))
    return np.mean([_ratio((is_right & m).sum(axis=1), m.sum(axis=1)) for m in members], axis=0)


def auc(fold: HeldOut, n_classes: int) -> Floats:
    """With more than two classes, the mean of each against the rest."""
    if fold.decisions.shape[2] == 1:
        return _auc(fold.targets == 1, fold.decisions[..., 0])
    return np.mean([_auc(fold.targets == k, fold.decisions[..., k]) for k in range(n_classes)], 0)


def r(fold: HeldOut, n_classes: int) -> Floats:
    """A constant prediction says nothing of the target, and scores 0.

    Within a fold, decisions and predictions correlate alike. Across pooled folds, predictions
    also hold the training mean, which is low wherever the held-out values are high.
    """
    decisions = fold.decisions[..., 0]
    target, prediction = _centred(fold.targets), _centred(decisions)
    norms = np.linalg.norm(target, axis=1) * np.linalg.norm(prediction, axis=1)
    value = np.clip(_ratio(np.sum(target * prediction, axis=1), norms), -1, 1)
    value[np.ptp(decisions, axis=1) == 0] = 0
    return np.where(has_spread(fold.targets), value, np.nan)


def r2(fold: HeldOut, n_classes: int) -> Floats:
    value = 1 - _ratio(mse(fold, n_classes), np.var(fold.targets, axis=1, dtype=float))
    return np.where(has_spread(fold.targets), value, np.nan)


def mse(fold: HeldOut, n_classes: int) -> Floats:
    return np.mean(np.subtract(fold.targets, fold.predictions, dtype=float) ** 2, axis=1)


def has_spread(targets: Floats) -> Bools:
    """Whether continuous targets, along the last axis, are enough for a fold's own score."""
    return (np.ptp(targets, axis=-1) > 0) & (targets.shape[-1] >= FEWEST_FOR_SPREAD)


METRICS = {
    "balanced_accuracy": Metric(balanced_accuracy, True, intervals.proportion, lambda n: 1 / n),
    "accuracy": Metric(accuracy, True, intervals.proportion),
    "auc": Metric(auc, True, intervals.proportion, lambda n: 0.5),
    "r": Metric(r, False, intervals.correlation, lambda n: 0.0),
    "r2": Metric(r2, False, intervals.below_one),
    "mse": Metric(mse, False, intervals.positive, greater_is_better=False),
}


def _auc(is_positive: Bools, decisions: Floats) -> Floats:
    """The share of pairs in the right order. Ties are broken once each way, so count half."""
    positives = is_positive.sum(axis=1)
    pairs = positives * (is_positive.shape[1] - positives)
    order = decisions.argsort(axis=1)
    wins = _wins(is_positive, order)
    tied = ~(np.diff(np.take_along_axis(decisions, order, axis=1)) > 0).all(axis=1)
    if tied.any():  # Sorting by two keys takes several times as long.
        members, values = is_positive[tied], decisions[tied]
        wins[tied] = (
            sum(_wins(members, np.lexsort((key, values))) for key in (members, ~members)) / 2
        )
    return _ratio(wins, pairs)


def _wins(is_positive: Bools, order: Ints) -> Floats:
    ranked = np.take_along_axis(is_positive, order, axis=1)
    return np.sum(np.cumsum(~ranked, axis=1) * ranked, axis=1, dtype=float)


def _centred(values: Floats) -> Floats:
    return values - values.mean(axis=1, keepdims=True, dtype=float)


def _ratio(above: Floats, below: Floats) -> Floats:
    return np.divide(above, below, out=np.full(len(above), np.nan), where=below != 0)
