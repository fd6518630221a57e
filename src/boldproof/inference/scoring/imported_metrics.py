"""scikit-learn's scorers and users' own, replayed on saved predictions."""

import inspect
import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import d2_log_loss_score, get_scorer, get_scorer_names, log_loss, make_scorer
from sklearn.utils.metaestimators import available_if

from boldproof.errors import InputError, suggest
from boldproof.imports import import_object, is_import_path
from boldproof.inference.scoring.held_out import HeldOut
from boldproof.inference.scoring.metrics import Metric, has_spread
from boldproof.types import AnyArray, Floats

Scorer = Callable[[Any, AnyArray, AnyArray], float]

LOSS_ENDINGS = ("_error", "_loss", "_deviance")
# scikit-learn's names for a function's second argument, where that is not the predicted class.
RESPONSES = {
    "y_score": ("decision_function", "predict"),  # A continuous target has only predictions.
    "pred_decision": "decision_function",
    "y_proba": "predict_proba",
    "y_prob": "predict_proba",
}


def imported_metric(name: str, built_in: Iterable[str]) -> Metric:
    """A scorer's name, or the import path of a scorer or of a `function(y_true, y_pred)`."""
    if name in get_scorer_names():
        return Metric(partial(_replay, name, get_scorer(name)), None)
    if not is_import_path(name):
        raise InputError(
            f"Unknown metric '{name}'. {suggest(name, [*built_in, *get_scorer_names()])}"
        )
    found = import_object(name)
    if not callable(found):
        raise InputError(f"The metric '{name}' is not a scorer or a function(y_true, y_pred).")
    positional = [
        parameter
        for parameter in inspect.signature(found).parameters.values()
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD)
    ]
    if sum(parameter.default is parameter.empty for parameter in positional) == 3:
        return Metric(partial(_replay, name, found), None)
    second = positional[1].name if len(positional) > 1 else ""
    if found in (log_loss, d2_log_loss_score):  # Older releases call their probabilities `y_pred`.
        second = "y_proba"
    scorer = make_scorer(found, response_method=RESPONSES.get(second, "predict"))
    # scikit-learn's own convention for the names of functions that are better when lower.
    is_loss = name.endswith(LOSS_ENDINGS)
    return Metric(partial(_replay, name, scorer), None, greater_is_better=not is_loss)


def _replay(name: str, scorer: Scorer, fold: HeldOut, n_classes: int) -> Floats:
    if n_classes == 2:
        fold = _first_class_positive(fold)
    rows = np.arange(fold.targets.shape[1])[:, None]
    scores = np.full(len(fold.targets), np.nan)
    for k, targets in enumerate(fold.targets):
        if not _can_be_scored(targets, n_classes):
            continue
        model = _Classifier(fold, k, n_classes) if n_classes else _Regressor(fold, k)
        try:
            with warnings.catch_warnings(action="ignore", category=UndefinedMetricWarning):
                scores[k] = scorer(model, rows, targets.astype(int if n_classes else float))
        except Exception as error:  # A user's function may raise anything.
            kind = f"{n_classes} classes" if n_classes else "a continuous target"
            raise InputError(
                f"The metric '{name}' cannot score this model on {kind}: {error} "
                "Choose another metric."
            ) from error
    return scores


def _can_be_scored(targets: AnyArray, n_classes: int) -> bool:
    if n_classes:
        return len(np.unique(targets)) == n_classes
    return bool(has_spread(targets))


def _first_class_positive(fold: HeldOut) -> HeldOut:
    """Scorers take class 1 for the positive one, and a study takes the first listed."""
    return replace(
        fold,
        targets=1 - fold.targets,
        predictions=1 - fold.predictions,
        decisions=-fold.decisions,
        probabilities=None if fold.probabilities is None else fold.probabilities[..., ::-1],
    )


class _Regressor(RegressorMixin, BaseEstimator):
    """Stands in for the fitted model. Its `X` holds row numbers."""

    def __init__(self, fold: HeldOut, labelling: int) -> None:
        self.fold = fold
        self.labelling = labelling

    def predict(self, X: AnyArray) -> AnyArray:
        return self.fold.predictions[self.labelling, X[:, 0]]


class _Classifier(ClassifierMixin, BaseEstimator):
    def __init__(self, fold: HeldOut, labelling: int, n_classes: int) -> None:
        self.fold = fold
        self.labelling = labelling
        self.n_classes = n_classes
        self.classes_ = np.arange(n_classes)

    def predict(self, X: AnyArray) -> AnyArray:
        return self.fold.predictions[self.labelling, X[:, 0]].astype(int)

    def decision_function(self, X: AnyArray) -> Floats:
        decisions = self.fold.decisions[self.labelling, X[:, 0]]
        return decisions[:, 0] if decisions.shape[1] == 1 else decisions

    @available_if(lambda self: self.fold.probabilities is not None)
    def predict_proba(self, X: AnyArray) -> Floats:
        return np.asarray(self.fold.probabilities)[self.labelling, X[:, 0]]
