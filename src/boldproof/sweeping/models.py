"""The models of a sweep: scikit-learn estimators and plain functions."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn import metrics
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.utils import check_array
from sklearn.utils.multiclass import unique_labels

from boldproof.decoding.generic.leaks import check_inner_splits, fit_without_leaks
from boldproof.decoding.generic.seeding import seeded_clone
from boldproof.errors import InputError
from boldproof.inference.scoring.held_out import HeldOut
from boldproof.inference.scoring.metrics import METRICS
from boldproof.sweeping.samples import features_and_labels
from boldproof.sweeping.table import Row
from boldproof.types import AnyArray, Ints

Grid = Mapping[str, Any] | Sequence[Mapping[str, Any]]

CLUSTER_METRICS = {"ari": metrics.adjusted_rand_score, "ami": metrics.adjusted_mutual_info_score}


@dataclass(frozen=True)
class Model:
    """A model with the settings to try."""

    model: Any
    """A scikit-learn estimator, or `function(train, test, **settings)`, which returns a score or
    a dict of columns."""
    settings: Grid = field(default_factory=dict)
    """Lists of values, all of whose combinations are tried, or a list of dicts."""
    clean_train: bool = False
    """Train on data without errors."""
    scoring: str | Sequence[str] | Mapping[str, Any] | None = None
    """scikit-learn scorers for an estimator, besides the usual ones for its kind."""

    @property
    def is_estimator(self) -> bool:
        return hasattr(self.model, "fit")

    @property
    def is_classifier(self) -> bool:
        return self.is_estimator and is_classifier(self.model)

    @property
    def is_supervised(self) -> bool:
        return self.is_classifier or (self.is_estimator and is_regressor(self.model))

    def check(self, name: str, has_train: bool, has_labels: bool) -> None:
        if isinstance(self.model, type) or not (self.is_estimator or callable(self.model)):
            raise InputError(
                f"Model '{name}' is {self.model!r}. Give an estimator, such as SVC(), or a "
                "function(train, test, **settings)."
            )
        if self.is_supervised and not (has_train and has_labels):
            raise InputError(
                f"Model '{name}' learns from labels. Give the data as (X, y), and either `train`, "
                "or `cv` or `groups` to hold samples out."
            )

    def run(
        self, train: Any, test: Any, settings: Row, groups: Ints | None, seed: int
    ) -> Mapping[str, Any]:
        """The columns of one row. Without training data, an estimator learns from the test's X."""
        if not self.is_estimator:
            result = self.model(train, test, **settings)
            return result if isinstance(result, Mapping) else {"score": result}
        estimator, X = self._estimator(settings, seed), features_and_labels(test)[0]
        if hasattr(estimator, "fit_predict") and (
            train is None or not hasattr(estimator, "predict")
        ):
            return self._columns(estimator, test, estimator.fit_predict(X))
        self._fit(estimator, (X, None) if train is None else train, groups)
        return self.score(estimator, test)

    def fit(self, train: Any, settings: Row, groups: Ints | None, seed: int) -> Any:
        """A fitted estimator, for `score`."""
        estimator = self._estimator(settings, seed)
        self._fit(estimator, train, groups)
        return estimator

    def score(self, estimator: Any, test: Any) -> Row:
        """The columns of one row, from a fitted estimator."""
        X = features_and_labels(test)[0]
        predicted = estimator.predict(X) if hasattr(estimator, "predict") else None
        return self._columns(estimator, test, predicted)

    def _estimator(self, settings: Row, seed: int) -> Any:
        return seeded_clone(clone(self.model).set_params(**settings), seed)

    def _fit(self, estimator: Any, train: Any, groups: Ints | None) -> None:
        X, y = features_and_labels(train)
        if groups is None or y is None or not self.is_supervised:
            estimator.fit(X, y)
        else:
            check_inner_splits(estimator)
            fit_without_leaks(estimator, X, y, groups, np.full(len(groups), np.nan))

    def _columns(self, estimator: Any, test: Any, predicted: Any) -> Row:
        X, y = features_and_labels(test)
        if predicted is None or y is None:
            scores = {"score": estimator.score(X, y)} if hasattr(estimator, "score") else {}
        else:
            scores = self._scores(y, predicted)
        if self.scoring:
            several = [self.scoring] if isinstance(self.scoring, str) else self.scoring
            scores |= metrics.check_scoring(estimator, several)(estimator, X, y)
        return {**scores, "y_true": y, "y_pred": predicted}

    def _scores(self, y: Any, predicted: Any) -> Row:
        if not self.is_supervised:
            return {name: metric(y, predicted) for name, metric in CLUSTER_METRICS.items()}
        # The workflow's metrics take one row per labelling. Here a row is one column of `y`.
        true, predicted = (np.reshape(np.asarray(v), (len(y), -1)).T for v in (y, predicted))
        if self.is_classifier:
            unique_labels(true.ravel(), predicted.ravel())  # Refuses NaN and continuous values.
            classes, true, predicted = _numbered(true, predicted)
            names, n_classes = ("balanced_accuracy", "accuracy"), len(classes)
        else:
            true, predicted = check_array(true), check_array(predicted)
            names, n_classes = ("r2", "mse"), 0
        fold = HeldOut(0, 0, true, predicted, predicted[..., None], None, np.zeros(len(y)))
        return {name: float(METRICS[name].score(fold, n_classes).mean()) for name in names}


def _numbered(true: AnyArray, predicted: AnyArray) -> tuple[AnyArray, Ints, Ints]:
    """The classes in `true`, and both arrays by their numbers; -1 is any other class."""
    classes = np.unique(true)
    numbers = np.where(np.isin(predicted, classes), classes.searchsorted(predicted), -1)
    return classes, classes.searchsorted(true), numbers


def combinations(grid: Grid, what: str) -> list[dict[str, Any]]:
    if isinstance(grid, Mapping):
        lists = [v if _is_list(v) else [v] for v in grid.values()]
        grid = [dict(zip(grid, values, strict=True)) for values in itertools.product(*lists)]
    if not grid or not all(isinstance(one, Mapping) for one in grid):
        raise InputError(f"{what} must be lists of values, as in {{'p': [0, 0.1]}}, or list dicts.")
    return [dict(one) for one in grid]


def _is_list(values: Any) -> bool:
    return isinstance(values, Iterable) and not isinstance(values, str | Mapping)
