"""Tell a network that failed to train from data that hold no signal: both score at chance."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from boldproof.decoding.networks.graph.backend import tf
from boldproof.decoding.networks.graph.engine import Engine
from boldproof.decoding.networks.graph.training import diverged
from boldproof.decoding.networks.preparation import balancing_weights
from boldproof.types import Floats, Ints

N_CHECKED = 256
CONSTANT_SPREAD = 1e-4
DIVERGED_RATIO = 100
_UNDERTRAINED = "Raise `min_epochs` and `max_epochs`, lower `l1` or `l2`, or change `learning_rate`"


def check_learning(engine: Engine, features: Floats, targets: Floats, strata: Ints) -> None:
    """Raise or warn unless the network beats a constant on samples that it trained on."""
    scores = engine.scores(features)
    if not np.isfinite(scores).all():
        raise diverged("its outputs are not finite")
    weights = balancing_weights(strata)

    def loss(scores: Floats) -> float:
        losses = engine.objective.losses(tf.constant(targets), tf.constant(scores))
        return float(np.mean(losses.numpy() * weights))

    fitted, constant = loss(scores), loss(np.zeros_like(scores))
    if not np.isfinite(fitted) or fitted > DIVERGED_RATIO * abs(constant):
        raise diverged(f"its loss is {fitted:.3g}, where a constant's is {constant:.3g}")
    outputs = np.asarray(engine.objective.activation(tf.constant(scores)))
    classes = scores.argmax(axis=1) if scores.shape[1] > 1 else scores[:, 0] > 0
    if np.ptp(outputs, axis=0).max() < CONSTANT_SPREAD:
        _warn("predicts a constant", "Lower `l1`, `l2` or `learning_rate`, which can silence units")
    elif strata.any() and len(np.unique(classes)) == 1:
        _warn("gives all its training samples one class", _UNDERTRAINED)
    elif fitted >= constant:
        _warn("fits its own training samples no better than a constant", _UNDERTRAINED)


def _warn(finding: str, fix: str) -> None:
    warnings.warn(
        f"The network {finding}, so a chance score does not show that there is no signal. {fix}.",
        ConvergenceWarning,
        stacklevel=2,
    )
