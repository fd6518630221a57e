"""Any scikit-learn estimator in a study, the networks included: one fresh fit per labelling."""

import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.dummy import DummyClassifier

from boldproof.decoding.fold import Fold, FoldFit
from boldproof.decoding.generic.leaks import check_inner_splits, fit_without_leaks
from boldproof.decoding.generic.outputs import decisions_of, probabilities_of, weights_of
from boldproof.decoding.generic.seeding import seeded_clone
from boldproof.decoding.models import Model
from boldproof.decoding.patterns import centre, correlate
from boldproof.errors import InputError
from boldproof.imports import import_object
from boldproof.types import AnyArray, Floats, Ints


class EstimatorDecoder:
    """Fits what the model's import path names. A built-in kind overrides `source`."""

    is_network = False
    cheap_permutations = False

    def __init__(self, model: Model) -> None:
        self._model = model
        with self._explaining_failure():
            self._estimator = self._build(self.source(model))
            self._check()
        self.options = self._estimator.get_params(deep=False)
        for supplied in {"mask", "random_state"} - set(model.options):
            self.options.pop(supplied, None)

    def fit(self, X: Floats, fold: Fold) -> FoldFit:
        n_classes = self._model.n_classes
        X.flags.writeable = False  # Every labelling needs it as it is.
        predictions, decisions, probabilities, fitted = [], [], [], []
        with self._explaining_failure(), warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            for labelling in range(len(fold.targets)):
                estimator = self._fit_one(X, fold, labelling)
                if labelling == 0:
                    real, maps = estimator, self._maps(estimator, fold.X_test)
                predictions.append(np.ravel(estimator.predict(fold.X_test)))
                decisions.append(decisions_of(estimator, fold.X_test, n_classes))
                if n_classes and hasattr(real, "predict_proba"):
                    probabilities.append(probabilities_of(estimator, fold.X_test, n_classes))
                if labelling == 0 or not n_classes:
                    fitted.append(decisions_of(estimator, X, n_classes))
                if not n_classes:
                    decisions[-1] = _less_mean(decisions[-1], fitted[-1])
        if not np.isfinite(decisions).all():
            raise InputError(
                f"'{self._model.kind}' gave missing or infinite decisions, so its fit diverged. "
                "Check its options and the scale of the features."
            )
        centred = X.copy()
        return FoldFit(
            predictions=np.array(predictions),
            decisions=np.array(decisions),
            pattern=correlate(fitted[0].T, centred, centre(centred)[1]).astype(np.float32),
            probabilities=np.array(probabilities) if probabilities else None,
            maps=maps,
            diagnostics=_diagnostics(real, fold),
            warnings=_sentences(caught),
            model=real,
        )

    def source(self, model: Model) -> Any:
        """An estimator, its class or a function that returns one."""
        return import_object(model.kind)

    def _build(self, source: Any) -> Any:
        model = self._model
        if isinstance(source, type) or (callable(source) and not hasattr(source, "fit")):
            parameters = inspect.signature(source).parameters
            if not any(known.kind is known.VAR_KEYWORD for known in parameters.values()):
                model.check_names(parameters)
            supplied = {"mask": model.mask, "random_state": None}
            supplied = {name: value for name, value in supplied.items() if name in parameters}
            return _require_estimator(source(**{**supplied, **model.options}), model.kind)
        model.check_names(_require_estimator(source, model.kind).get_params())
        return clone(source).set_params(**model.options)

    def _check(self) -> None:
        estimator, model = self._estimator, self._model
        if not (is_classifier if model.n_classes else is_regressor)(estimator):
            target = "has classes" if model.n_classes else "is continuous"
            needed = "classifier" if model.n_classes else "regressor"
            raise InputError(
                f"The target {target}, but '{model.kind}' is not a {needed}. Choose one, or derive "
                f"yours from sklearn.base.{needed.title()}Mixin and BaseEstimator."
            )
        if getattr(estimator, "decision_function_shape", None) == "ovo":
            raise InputError(
                "Maps need one decision per class. Leave `decision_function_shape` out."
            )
        if hasattr(estimator, "check_options"):
            estimator.check_options()
        elif hasattr(estimator, "_parameter_constraints"):
            estimator._validate_params()
        check_inner_splits(estimator)

    def _fit_one(self, X: Floats, fold: Fold, labelling: int) -> Any:
        rows = _training_rows(fold, labelling)
        X, y = X[rows], fold.targets[labelling, rows]
        if self._model.n_classes and not np.ptp(y):
            return DummyClassifier().fit(X, y)  # Only a permuted labelling gets this far.
        estimator = seeded_clone(self._estimator, fold.seed)
        fit_without_leaks(estimator, X, y, fold.groups[rows], fold.times[rows])
        return estimator

    def _maps(self, estimator: Any, X_test: Floats) -> dict[str, Floats]:
        maps = dict(estimator.explain(X_test)) if hasattr(estimator, "explain") else {}
        weights = weights_of(estimator, X_test.shape[1], self._model.n_classes)
        return maps if weights is None else {"weights": weights, **maps}

    @contextmanager
    def _explaining_failure(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (ValueError, TypeError) as error:
            raise InputError(f"'{self._model.kind}' cannot be used as given: {error}") from error


def _training_rows(fold: Fold, labelling: int) -> Ints | slice:
    """Those within the fold's class limits. The rest come from as few groups as can be."""
    if fold.class_limits is None:
        return slice(None)
    y, limits = fold.targets[labelling], fold.class_limits[labelling]
    names, group = np.unique(fold.groups, return_inverse=True)
    turns = np.random.default_rng(fold.seed).permutation(len(names))
    order = np.argsort(turns[group], kind="stable")
    kept = np.concatenate([order[y[order] == k][:limit] for k, limit in enumerate(limits)])
    return np.sort(kept) if len(kept) < len(y) else slice(None)  # A slice copies no features.


def _diagnostics(estimator: Any, fold: Fold) -> dict[str, AnyArray]:
    found = dict(estimator.diagnostics()) if hasattr(estimator, "diagnostics") else {}
    y = fold.targets[0]
    if n_cut := len(y) - len(y[_training_rows(fold, 0)]):
        found["samples_cut"] = np.array(n_cut)
    return found


def _less_mean(values: Floats, training: Floats) -> Floats:
    """Exactly 0 for a model that always predicts one value, whatever the rounding of a mean."""
    return values - training[0] - (training - training[0]).mean(axis=0)


def _require_estimator(found: Any, path: str) -> Any:
    needed = ("fit", "predict", "get_params", "__sklearn_tags__")
    if not all(hasattr(found, method) for method in needed):
        raise InputError(
            f"'{path}' is not a scikit-learn estimator. It needs `fit` and `predict`, and to "
            "derive from sklearn.base.BaseEstimator."
        )
    return found


def _sentences(caught: list[warnings.WarningMessage]) -> tuple[str, ...]:
    """The first line of each distinct warning, but for those addressed to programmers."""
    lines = (
        str(warning.message).strip().partition("\n")[0]
        for warning in caught
        if issubclass(warning.category, UserWarning | RuntimeWarning)
    )
    return tuple(dict.fromkeys(lines))
