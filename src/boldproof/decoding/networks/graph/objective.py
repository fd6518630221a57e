"""From a network's raw scores to its outputs and its loss."""

from typing import Any

import numpy as np

from boldproof.decoding.networks.blueprint import Blueprint
from boldproof.decoding.networks.graph.backend import keras, tf
from boldproof.decoding.networks.graph.keras_objects import activation_function, loss_function
from boldproof.errors import InputError
from boldproof.types import Floats


class Objective:
    def __init__(self, blueprint: Blueprint) -> None:
        self._blueprint = blueprint
        self.activation = activation_function(blueprint.output_activation)
        option = blueprint.options.loss or self._default_loss()
        self._loss = loss_function(option)
        self._on_scores = blueprint.n_classes > 0 and _takes_scores(self._loss)
        if blueprint.options.loss:
            self._check_loss()

    def losses(self, targets: Any, scores: Any) -> Any:
        """One loss per sample."""
        outputs = scores if self._on_scores else self.activation(scores)
        losses = self._loss(targets, outputs)
        if losses.shape.num_elements() != scores.shape[0]:
            raise InputError(
                f"`loss` gave shape {losses.shape} for {scores.shape[0]} samples. It must give one "
                "value per sample: average over the last axis only."
            )
        return tf.reshape(losses, [-1])

    def outputs(self, scores: Any) -> Any:
        """What is predicted and explained. Classes keep their logits, which never saturate."""
        return scores if self._blueprint.n_classes else self.activation(scores)

    def output_range(self) -> tuple[float, float]:
        """The lowest and highest output; infinite where the activation has no bound."""
        outputs = np.asarray(self.activation(tf.constant([[-1e6], [-1], [0], [1], [1e6]])))
        outputs = np.where(abs(outputs) > 1e5, np.copysign(np.inf, outputs), outputs)
        return float(outputs.min()), float(outputs.max())

    def _default_loss(self) -> str:
        if not self._blueprint.n_classes:
            return "mse"
        joint = self.activation is keras.activations.softmax
        return "categorical_crossentropy" if joint else "binary_crossentropy"

    def _check_loss(self) -> None:
        """Keras trains without complaint on a loss that cannot tell right from wrong."""
        targets, right, wrong = map(tf.constant, self._examples())
        if not np.all(self.losses(targets, right) < self.losses(targets, wrong)):
            n_classes = self._blueprint.n_classes
            target = f"{n_classes} classes" if n_classes else "a standardised target"
            raise InputError(
                f"`loss` is {self._blueprint.options.loss!r}, which does not favour right answers "
                f"for {target}. Leave "
                f"it out to get {self._default_loss()}, or set an `output_activation` to suit it."
            )

    def _examples(self) -> tuple[Floats, Floats, Floats]:
        """Targets, scores that suit them, and scores that do not."""
        if self._blueprint.n_classes > 2:
            targets = np.eye(self._blueprint.n_classes, dtype=np.float32)
            return targets, 2 * targets - 1, 1 - 2 * targets
        scores = np.array([[-1], [1]], np.float32)
        if self._blueprint.n_classes:
            return (scores + 1) / 2, scores, -scores
        scores = np.array([[-1], [1]] if self.output_range()[0] < -1 else [[0.2], [1]], np.float32)
        targets = np.asarray(self.activation(tf.constant(scores)))
        return targets, scores, scores + np.array([[0.5], [-0.5]], np.float32)


def _takes_scores(loss: Any) -> bool:
    """Margins and `from_logits` losses are defined on scores, not on probabilities."""
    owner = getattr(loss, "__self__", None)
    name = type(owner).__name__ if owner else getattr(loss, "__name__", "")
    return "hinge" in name.lower() or getattr(owner, "from_logits", False)
