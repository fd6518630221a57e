"""Rules for the networks' options, Keras's names among them, checked without importing Keras."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from boldproof.errors import suggest
from boldproof.rules import COUNT, POSITIVE, Rule, is_number, is_whole


@dataclass(frozen=True)
class KerasName:
    """One of `names`, or a Keras object; with `settings`, also `{name: ..., setting: ...}`."""

    names: tuple[str, ...]
    settings: bool = True
    otherwise: Rule | None = None

    def find(self, name: object) -> str | None:
        """Keras's spelling of a name typed in any letter case, with or without underscores."""
        return {_plain(known): known for known in self.names}.get(_plain(name))

    def complaint(self, value: Any) -> str | None:
        if callable(value) or hasattr(value, "get_config"):
            return None
        if self.settings and isinstance(value, Mapping):
            if "name" not in value:
                return f"It needs a name, as in {{name: {self.names[0]}, ...}}."
            value = value["name"]
        elif self.otherwise:
            return self.otherwise.complaint(value)
        return None if self.find(value) else suggest(value, self.names)


def activation_name(option: Any) -> str | None:
    return ACTIVATION.find(getattr(option, "__name__", option))


def _plain(name: object) -> str:
    return str(name).lower().replace("_", "")


def _are_counts(value: Any) -> bool:
    listed = isinstance(value, list | tuple | np.ndarray)
    return all(map(COUNT.accepts, value)) if listed else COUNT.accepts(value)


COUNTS = Rule("a list of whole numbers, each 1 or more", _are_counts)
RATE = Rule("at least 0 and below 1", lambda value: is_number(value) and 0 <= value < 1)
UP_TO_HALF = Rule("from 0 to 0.5", lambda value: is_number(value) and 0 <= value <= 0.5)
LEVEL = Rule("0 or 1", lambda value: isinstance(value, bool) or is_whole(value))

# fmt: off
ACTIVATION = KerasName(
    ("celu", "elu", "exponential", "gelu", "hard_sigmoid", "hard_silu", "hard_tanh", "leaky_relu",
     "linear", "log_sigmoid", "mish", "relu", "relu6", "selu", "sigmoid", "silu", "softmax",
     "softplus", "softsign", "swish", "tanh"),
    settings=False,
)
OPTIMIZER = KerasName(
    ("Adam", "Adadelta", "Adafactor", "Adagrad", "Adamax", "AdamW", "Ftrl", "Lamb", "Lion",
     "Nadam", "RMSprop", "SGD"),
)
LOSS_ABBREVIATIONS = {
    "bce": "BinaryCrossentropy", "mae": "MeanAbsoluteError", "mse": "MeanSquaredError",
    "mape": "MeanAbsolutePercentageError", "msle": "MeanSquaredLogarithmicError",
}
LOSS = KerasName(
    ("Huber", "BinaryFocalCrossentropy", "CategoricalCrossentropy", "CategoricalFocalCrossentropy",
     "CategoricalHinge", "Hinge", "KLDivergence", "LogCosh", "Poisson", "SquaredHinge",
     *LOSS_ABBREVIATIONS, *LOSS_ABBREVIATIONS.values()),
)
LEARNING_RATE = KerasName(
    ("CosineDecay", "CosineDecayRestarts", "ExponentialDecay", "InverseTimeDecay",
     "PiecewiseConstantDecay", "PolynomialDecay"),
    otherwise=Rule(
        "a number above 0, or a schedule such as "
        "{name: cosine_decay, initial_learning_rate: 0.001, decay_steps: 500}",
        POSITIVE.accepts,
    ),
)
# fmt: on
