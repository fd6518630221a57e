"""The estimators: two kinds of target, for each of two kinds of network."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit, softmax
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets

from boldproof.decoding.networks import rules
from boldproof.decoding.networks.network import Network
from boldproof.decoding.networks.options import CNNOptions, MLPOptions
from boldproof.decoding.networks.preparation import Scaling
from boldproof.errors import InputError
from boldproof.types import AnyArray, Floats, Ints

if TYPE_CHECKING:
    from boldproof.decoding.networks.graph.engine import Engine


class NetworkClassifier(ClassifierMixin, Network):
    """Every class counts equally in the loss, whatever its size."""

    def check_options(self) -> None:
        super().check_options()
        chosen = self.output_activation
        if chosen and rules.activation_name(chosen) not in ("sigmoid", "softmax"):
            raise InputError(
                f"`output_activation` is {chosen!r}, but a classifier's outputs are probabilities. "
                "Leave it out, or choose softmax or sigmoid (each class against the rest)."
            )

    def decision_function(self, X: ArrayLike) -> Floats:
        """The log-odds of `classes_[1]`; with more classes, each one's logit less their mean."""
        logits = self._outputs(X)
        return logits[:, 0] if logits.shape[1] == 1 else logits - logits.mean(1, keepdims=True)

    def predict(self, X: ArrayLike) -> AnyArray:
        decisions = self.decision_function(X)
        chosen = decisions.argmax(axis=1) if decisions.ndim > 1 else (decisions > 0).astype(int)
        return self.classes_[chosen]

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Samples × classes, were the classes equally common."""
        logits = self._outputs(X).astype(np.float64)
        if logits.shape[1] == 1:
            return expit(np.hstack([-logits, logits]))
        joint = self.blueprint_.output_activation == "softmax"
        return softmax(logits if joint else log_expit(logits), axis=1)

    def _strata(self, y: AnyArray) -> Ints:
        check_classification_targets(y)
        self.classes_, strata = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError(
                f"The training samples hold one class, '{self.classes_[0]}'; a classifier needs "
                "two or more. Choose folds that leave every class in training."
            )
        if self.max_samples and self.max_samples < len(self.classes_):
            raise InputError(
                f"`max_samples` is {self.max_samples}, fewer than the {len(self.classes_)} classes."
            )
        return strata

    def _targets(self, y: AnyArray, train: Ints, engine: "Engine") -> Floats:
        return (y[:, None] == self.classes_[-self.blueprint_.n_outputs :]).astype(np.float32)

    def _readout(self) -> Floats:
        n_outputs = self.blueprint_.n_outputs
        return np.eye(n_outputs) - (1 / n_outputs if n_outputs > 1 else 0)


class NetworkRegressor(RegressorMixin, Network):
    """The target is standardised for training, and predictions are in its own units."""

    def check_options(self) -> None:
        super().check_options()
        if rules.activation_name(self.output_activation) == "softmax":
            raise InputError(
                "`output_activation` is softmax, which is always 1 for a single output. "
                "Leave it out, or choose sigmoid."
            )

    def predict(self, X: ArrayLike) -> Floats:
        outputs = self._outputs(X)[:, 0].astype(np.float64)
        return outputs / self.target_scaling_.factor + self.target_scaling_.centre

    def _strata(self, y: AnyArray) -> Ints:
        return np.zeros(len(y), int)

    def _targets(self, y: AnyArray, train: Ints, engine: "Engine") -> Floats:
        values = y.astype(np.float64)[:, None]
        self.target_scaling_ = _target_scaling(values[train], *engine.objective.output_range())
        return self.target_scaling_(values)

    def _readout(self) -> Floats:
        return 1 / self.target_scaling_.factor[None]


def _target_scaling(values: Floats, lowest: float, highest: float) -> Scaling:
    """As much of standardising as leaves the output activation's bounds in the target's units."""
    standard = Scaling.standardising(values, np.arange(len(values)))
    if not standard.factor.all():
        raise InputError(
            f"The target is {values[0, 0]:g} in every training sample, so there is nothing to "
            "learn. Check the target, or choose other folds."
        )
    if values.min() < lowest or values.max() > highest:
        raise InputError(
            f"The target runs from {values.min():g} to {values.max():g}, but `output_activation` "
            f"only reaches from {lowest:g} to {highest:g}. Leave it out, or choose another."
        )
    bounds = {bound for bound in (lowest, highest) if np.isfinite(bound)}
    if not bounds:
        return standard
    factor = 1 / np.sqrt(np.mean(values**2, axis=0)) if bounds == {0} else np.ones(1)
    return Scaling(np.zeros(1), factor)


class MLPClassifier(NetworkClassifier, MLPOptions):
    """A multi-layer perceptron for two or more classes."""


class MLPRegressor(NetworkRegressor, MLPOptions):
    """A multi-layer perceptron for a continuous target."""


class CNNClassifier(NetworkClassifier, CNNOptions):
    """A 3-D convolutional network for two or more classes."""


class CNNRegressor(NetworkRegressor, CNNOptions):
    """A 3-D convolutional network for a continuous target."""
