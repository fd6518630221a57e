"""Each class's recall on clean data.

Folds and subjects are combined as for the balanced accuracy, which is so the mean of the recalls.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from boldproof.inference.scoring.averaging import mean_over_folds
from boldproof.inference.scoring.held_out import HeldOut
from boldproof.inference.scoring.intervals import Estimate, proportion
from boldproof.inference.scoring.jackknife import jackknife_interval, leave_each_out
from boldproof.inference.scoring.metrics import Metric
from boldproof.results.tables import RecallRow
from boldproof.stages.summarise.summary import Outcome, Summary
from boldproof.types import Floats


def recall_rows(
    classes: Sequence[str], clean: Outcome, members: Sequence[Summary]
) -> Iterator[RecallRow]:
    """Of a group's `members` if there are any, and else of the folds."""
    if members:
        yield from _of_group(classes, members)
    elif folds := [fold.real() for fitted in clean.open_fits() for fold in fitted.held_out]:
        yield from _of_folds(classes, folds)


def _of_folds(classes: Sequence[str], folds: Sequence[HeldOut]) -> Iterator[RecallRow]:
    n_classes = len(classes)
    for k, name in enumerate(classes):
        n = sum(int(np.sum(fold.targets == k)) for fold in folds if fold.repeat == 0)
        metric = Metric(partial(_recall, k), for_classes=True, interval=partial(_interval, n))
        per_fold = np.array([metric.score(fold, n_classes) for fold in folds])
        recall = float(mean_over_folds(metric, folds, per_fold, n_classes)[0])
        left_out = leave_each_out(metric, folds, per_fold[:, 0], n_classes)
        low, high = jackknife_interval(metric, folds, left_out, recall)
        yield RecallRow(class_=name, samples=n, recall=recall, ci_low=low, ci_high=high)


def _of_group(classes: Sequence[str], members: Sequence[Summary]) -> Iterator[RecallRow]:
    rows = [row for member in members for row in member.tables.get(RecallRow.table, ())]
    for name in classes:
        own = [row for row in rows if row["class"] == name and not np.isnan(row["recall"])]
        if not own:
            continue
        recalls, n = np.array([row["recall"] for row in own]), sum(row["samples"] for row in own)
        low, high = _interval(n, Estimate.of_mean(recalls)) if own[1:] else (np.nan, np.nan)
        yield RecallRow(class_=name, samples=n, recall=recalls.mean(), ci_low=low, ci_high=high)


def _recall(k: int, fold: HeldOut, n_classes: int) -> Floats:
    """NaN in a fold that lacks any class, which has no balanced accuracy either."""
    (targets,), (predictions,) = fold.targets, fold.predictions
    is_complete = len(np.unique(targets)) == n_classes
    return np.array([np.mean(predictions[targets == k] == k) if is_complete else np.nan])


def _interval(n_samples: int, estimate: Estimate) -> tuple[float, float]:
    """No narrower than the class's own number of samples allows."""
    return proportion(replace(estimate, samples=n_samples))
