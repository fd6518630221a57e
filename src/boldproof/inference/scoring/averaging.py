"""One score from many folds: their mean or, if a fold has none, that of their samples together."""

from collections.abc import Sequence

import numpy as np

from boldproof.inference.scoring.held_out import HeldOut, pool_repeats
from boldproof.inference.scoring.metrics import Metric
from boldproof.types import Floats


def mean_over_folds(
    metric: Metric, folds: Sequence[HeldOut], per_fold: Floats, n_classes: int
) -> Floats:
    """One score per labelling. Each is combined by the same rule, which keeps the test exact."""
    means = per_fold.mean(axis=0)
    if (undefined := np.isnan(means)).any():
        parts = [fold.select(labellings=undefined) for fold in folds]
        means[undefined] = mean_over_repeats(metric, pool_repeats(parts), n_classes)
    return means


def mean_over_repeats(metric: Metric, repeats: Sequence[HeldOut], n_classes: int) -> Floats:
    return np.mean([metric.score(repeat, n_classes) for repeat in repeats], axis=0)
