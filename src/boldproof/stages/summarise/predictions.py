"""What a model made of the clean held-out samples: its confusions and ROC curves, or its values."""

from collections.abc import Sequence

import numpy as np

from boldproof.inference.scoring.held_out import HeldOut, pool
from boldproof.results.details import Predictions
from boldproof.stages.summarise.summary import Summary
from boldproof.types import Bools, Floats

FALSE_POSITIVE_RATES = np.linspace(0, 1, 201)


def describe_predictions(folds: Sequence[HeldOut], n_classes: int) -> Predictions:
    """From the first repeat, in which no sample is held out twice."""
    folds = [fold.real() for fold in folds if fold.repeat == 0]
    whole = pool(folds)
    true, predicted = whole.targets[0], whole.predictions[0]
    if not n_classes:
        return Predictions(true=true, predicted=predicted)
    confusion = np.zeros((n_classes, n_classes), int)
    np.add.at(confusion, (true.astype(int), predicted.astype(int)), 1)
    # As for the AUC, folds are pooled only if some of them lack a class.
    are_complete = all(len(np.unique(fold.targets)) == n_classes for fold in folds)
    curves = [_roc_curves(fold) for fold in (folds if are_complete else [whole])]
    return Predictions(confusion=confusion, roc=np.mean(curves, axis=0))


def combine_subjects(summaries: Sequence[Summary]) -> Predictions:
    subjects = [summary.predictions for summary in summaries]
    return Predictions(
        confusion=np.sum([subject.confusion for subject in subjects], axis=0),
        roc=np.mean([subject.roc for subject in subjects], axis=0),
        true=np.concatenate([subject.true for subject in subjects]),
        predicted=np.concatenate([subject.predicted for subject in subjects]),
    )


def _roc_curves(fold: HeldOut) -> Floats:
    """Each class against the rest or, of two, the first against the second."""
    true, decisions = fold.targets[0], fold.decisions[0].T
    if len(decisions) == 1:
        decisions = -decisions
    return np.array([_roc(true == k, values) for k, values in enumerate(decisions)])


def _roc(is_member: Bools, decisions: Floats) -> Floats:
    """The true positive rate at each of `FALSE_POSITIVE_RATES`."""
    if is_member.all() or not is_member.any():
        return np.full(len(FALSE_POSITIVE_RATES), np.nan)
    ranks = np.unique(-decisions, return_inverse=True)[1]
    false, true = (
        np.r_[0, np.bincount(ranks, side).cumsum()] / side.sum() for side in (~is_member, is_member)
    )
    return np.interp(FALSE_POSITIVE_RATES, false, true)
