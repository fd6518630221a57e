"""A fitted linear model, and how its decisions become predictions."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from boldproof.types import AnyArray, Floats


@dataclass(frozen=True)
class LinearModel:
    """For features in their own units. Classes are 0, 1, ..."""

    coef_: Floats
    """Outputs × features."""
    intercept_: Floats
    n_classes: int

    def decision_function(self, X: Floats) -> Floats:
        return X @ self.coef_.T + self.intercept_

    def predict(self, X: Floats) -> AnyArray:
        return predictions_from(self.decision_function(X), self.n_classes)


def predictions_from(decisions: Floats, n_classes: int) -> AnyArray:
    if not n_classes:
        return decisions[..., 0]
    return decisions.argmax(axis=-1) if n_classes > 2 else (decisions[..., 0] > 0).astype(int)


def probabilities_from(decisions: Floats) -> Floats:
    if decisions.shape[-1] > 1:
        return np.asarray(softmax(decisions, axis=-1))
    return np.asarray(expit(decisions * [-1, 1]))
