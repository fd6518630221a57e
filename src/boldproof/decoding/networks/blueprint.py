"""Everything that decides a network's graph, as a value that can key a cache."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from boldproof.decoding.fold import n_outputs
from boldproof.decoding.networks.options import OUTSIDE_GRAPH, NetworkOptions
from boldproof.decoding.networks.rules import activation_name


@dataclass(frozen=True)
class Blueprint:
    """Equal blueprints share one Keras model and its compiled functions."""

    options: NetworkOptions = field(compare=False)
    n_features: int
    n_classes: int
    """0 for a continuous target."""
    _graph_options: Hashable = field(init=False, repr=False)

    def __post_init__(self) -> None:
        names = {option.name for option in fields(self.options)} - OUTSIDE_GRAPH
        values = {name: getattr(self.options, name) for name in names}
        object.__setattr__(self, "_graph_options", _frozen(values))

    @property
    def n_outputs(self) -> int:
        return n_outputs(self.n_classes)

    @property
    def output_activation(self) -> Any:
        if not self.n_classes:
            return self.options.output_activation or "linear"
        if self.n_classes == 2:
            return "sigmoid"
        return activation_name(self.options.output_activation) or "softmax"


def _frozen(value: Any) -> Any:
    """A hashable stand-in that is equal for equal settings, also in copies of a Keras object."""
    if isinstance(value, Mapping):
        return tuple((key, _frozen(value[key])) for key in sorted(value, key=str))
    if isinstance(value, list | tuple):
        return tuple(map(_frozen, value))
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype.str, value.tobytes()
    if hasattr(value, "get_config"):
        return type(value), _frozen(value.get_config())
    return value
