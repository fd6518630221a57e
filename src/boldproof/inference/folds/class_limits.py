"""Class counts that are the same in every fold's training, so that they give nothing away.

Holding out one patient leaves one patient fewer to train on. An estimator that heeds the counts,
for or against the larger class, then knows the held-out label without looking at the features.
So each fold trains on only as many of each class as every other fold can.
"""

from collections.abc import Sequence

import numpy as np

from boldproof.core.design import RunDesign
from boldproof.inference.folds.plans import FoldPlan
from boldproof.types import Ints


def class_limits(
    plans: Sequence[FoldPlan], designs: Sequence[RunDesign], targets: Ints, n_classes: int
) -> Ints | None:
    """Labellings × classes: the most samples to train on, or None for a continuous target.

    A labelling with every class in every held-out set is not limited. It is scored within folds,
    where all classes meet the same model.
    """
    if not n_classes:
        return None
    totals = _counts(targets, n_classes)
    fewest, is_pooled = totals, np.zeros(len(targets), bool)
    for plan in plans:
        train, test = plan.split(designs)
        if len(train) and len(test):
            trained, tested = (_counts(targets[:, rows], n_classes) for rows in (train, test))
            # A class that one fold cannot learn at all is not taken from the others.
            fewest = np.minimum(fewest, np.where(trained > 0, trained, totals))
            is_pooled |= ((tested == 0) & (totals > 0)).any(axis=1)
    return np.where(is_pooled[:, None], fewest, totals)


def _counts(targets: Ints, n_classes: int) -> Ints:
    return np.stack([np.count_nonzero(targets == k, axis=1) for k in range(n_classes)], axis=1)
