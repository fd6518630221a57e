"""What any fitted scikit-learn estimator says, in the layout of a `FoldFit`."""

from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from boldproof.decoding.fold import NEVER, n_outputs
from boldproof.types import AnyArray, Floats


def decisions_of(estimator: Any, X: Floats, n_classes: int) -> Floats:
    """Samples × outputs, from the finest-grained answer that the estimator gives."""
    if not n_classes:
        return np.reshape(estimator.predict(X), (len(X), 1))
    scores = _class_scores(estimator, X)
    if n_classes == 2 and scores.shape[1] == 2:
        return (scores[:, 1:] - scores[:, :1]) / 2
    decisions = _by_class(scores, estimator, n_classes, NEVER)
    return decisions if n_classes > 2 else decisions[:, 1:]


def probabilities_of(estimator: Any, X: Floats, n_classes: int) -> Floats:
    return _by_class(estimator.predict_proba(X), estimator, n_classes, 0)


def weights_of(estimator: Any, n_features: int, n_classes: int) -> Floats | None:
    """Outputs × features, where `coef_` can be traced back to the features."""
    estimator = getattr(estimator, "best_estimator_", estimator)
    features: AnyArray | None = np.arange(n_features)
    if isinstance(estimator, Pipeline):
        features, estimator = _surviving_features(estimator, n_features), estimator[-1]
    if features is None or not hasattr(estimator, "coef_"):
        return None
    coefs = np.atleast_2d(estimator.coef_)
    if n_classes > 2:
        if hasattr(estimator, "decision_function_shape"):
            return None  # A support vector machine has a row for each pair of classes.
        coefs = _one_row_per_class(coefs, estimator, n_classes)
    if coefs.shape != (n_outputs(n_classes), len(features)):
        return None
    weights = np.zeros((len(coefs), n_features), np.float32)
    weights[:, features] = coefs
    return weights


def _one_row_per_class(coefs: Floats, estimator: Any, n_classes: int) -> Floats:
    """A class that training never saw gets weights of 0, so that all folds' maps are alike."""
    if len(coefs) == 1 and len(estimator.classes_) == 2:
        coefs = np.vstack([-coefs, coefs])
    if len(coefs) != len(estimator.classes_):
        return coefs
    return _by_class(coefs.T, estimator, n_classes, 0).T


def _class_scores(estimator: Any, X: Floats) -> Floats:
    """Samples × the classes that the estimator saw."""
    if hasattr(estimator, "decision_function"):
        scores = np.reshape(estimator.decision_function(X), (len(X), -1))
        return scores * [-1, 1] if scores.shape[1] == 1 else scores
    if hasattr(estimator, "predict_proba"):
        return np.asarray(estimator.predict_proba(X))
    return np.equal.outer(estimator.predict(X), estimator.classes_).astype(float)


def _by_class(values: Floats, estimator: Any, n_classes: int, absent: float) -> Floats:
    complete = np.full((len(values), n_classes), absent, float)
    complete[:, estimator.classes_] = values
    return complete


def _surviving_features(pipeline: Pipeline, n_features: int) -> AnyArray | None:
    """The features that reach the last step, if the other steps only scale and select."""
    if len(pipeline) == 1:
        return np.arange(n_features)
    numbers = {f"x{feature}": feature for feature in range(n_features)}
    try:
        return np.array([numbers[name] for name in pipeline[:-1].get_feature_names_out()])
    except (AttributeError, KeyError):
        return None
