"""The networks' options: each one's type, rule, default and meaning."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Annotated, Any

import numpy as np

from boldproof.decoding.networks import rules
from boldproof.errors import InputError
from boldproof.rules import COUNT, FLAG, MASK, NON_NEGATIVE, SEED, WHOLE, check_fields
from boldproof.types import Bools

# These steer a fit from outside the compiled graph, so fits that differ in them share one.
OUTSIDE_GRAPH = frozenset(
    {"validation_fraction", "batch_size", "max_epochs", "min_epochs", "patience"}
    | {"max_samples", "verbose", "random_state"}
)


@dataclass(kw_only=True, eq=False, repr=False)
class NetworkOptions:
    """What the MLP and the CNN share."""

    activation: Annotated[Any, rules.ACTIVATION] = "sigmoid"
    """The hidden layers' activation: a Keras name or function."""
    output_activation: Annotated[Any | None, rules.ACTIVATION] = None
    """By default linear for a continuous target, sigmoid for two classes and softmax for more."""
    use_bias: Annotated[bool, FLAG] = True
    """Whether layers have a bias."""
    dropout: Annotated[float, rules.RATE] = 0.5
    """The share of each dense hidden layer's units dropped in a training step."""
    batch_norm: Annotated[bool, FLAG] = False
    """Whether to normalise each of the MLP's hidden layers, or each of the CNN's convolutions."""
    l1: Annotated[float, NON_NEGATIVE] = 0.0
    """The loss gains this times the sum of the absolute weights."""
    l2: Annotated[float, NON_NEGATIVE] = 0.0
    """The loss gains this times the sum of the squared weights."""
    optimizer: Annotated[Any, rules.OPTIMIZER] = "adam"
    """A Keras optimiser: its name, a mapping such as `{name: sgd, momentum: 0.9}`, or itself."""
    learning_rate: Annotated[Any | None, rules.LEARNING_RATE] = None
    """A number, or a Keras schedule as a mapping or itself. By default the optimiser's own,
    which is 0.001 for Adam."""
    loss: Annotated[Any | None, rules.LOSS] = None
    """A Keras loss: its name, a mapping or itself. By default squared error or cross-entropy."""
    batch_size: Annotated[int, COUNT] = 64
    """Samples per training step."""
    max_epochs: Annotated[int, COUNT] = 50
    """The most passes over the training samples."""
    min_epochs: Annotated[int, WHOLE] = 5
    """The first epoch whose weights early stopping may keep."""
    patience: Annotated[int, COUNT] = 10
    """Stop after this many epochs without a lower validation loss, and restore the best weights."""
    validation_fraction: Annotated[float, rules.UP_TO_HALF] = 0.2
    """This share of the runs, or of a single run, decides when to stop. It is rounded to a half, a
    third, a quarter and so on. 0 trains on every sample for `max_epochs`."""
    max_samples: Annotated[int | None, COUNT] = 30_000
    """Larger training sets are cut to this size at random, keeping the classes' shares."""
    jit_compile: Annotated[bool | None, FLAG] = None
    """Whether XLA compiles the training loop. By default it does, except for a CNN on a CPU."""
    verbose: Annotated[int, rules.LEVEL] = 0
    """1 prints each epoch's losses."""
    random_state: Annotated[Any | None, SEED] = 0
    """Seeds the first weights, the batches, dropout and the choice of validation samples."""

    def check_options(self) -> None:
        """Raise `InputError` for an option that cannot be used, or if TensorFlow is absent."""
        check_fields(self)
        if not (find_spec("tensorflow") and find_spec("keras")):
            raise InputError(
                "The MLP and the CNN need TensorFlow, which is not installed. "
                'In the boldproof folder, run: pip install ".[networks]"'
            )


@dataclass(kw_only=True, eq=False, repr=False)
class MLPOptions(NetworkOptions):
    """Dense layers, each followed by its activation, batch normalisation and dropout."""

    hidden_layer_sizes: Annotated[Sequence[int] | int, rules.COUNTS] = (1024, 1024)
    """Units in each hidden layer. With none, the network is linear."""


@dataclass(kw_only=True, eq=False, repr=False)
class CNNOptions(NetworkOptions):
    """Convolutions, each followed by its activation, 2 × 2 × 2 average pooling and batch
    normalisation; then a dense layer with dropout."""

    mask: Annotated[Bools | None, MASK] = None
    """x × y × z; features are its true voxels in C order. Without it they lie along one line."""
    filters: Annotated[Sequence[int] | int, rules.COUNTS] = (8, 16, 32)
    """Channels of each convolution."""
    kernel_size: Annotated[Sequence[int] | int, rules.COUNTS] = 3
    """The kernels' width in voxels: one for all convolutions, or one for each."""
    dense_units: Annotated[int, WHOLE] = 256
    """Units in the dense layer after the convolutions. 0 leaves it out."""
    activation: Annotated[Any, rules.ACTIVATION] = "relu"
    dropout: Annotated[float, rules.RATE] = 0.2
    batch_norm: Annotated[bool, FLAG] = True

    def check_options(self) -> None:
        super().check_options()
        n_layers = np.size(self.filters)
        if not n_layers:
            raise InputError("`filters` is empty. List at least one layer, or use the MLP.")
        if np.size(self.kernel_size) not in (1, n_layers):
            raise InputError(
                f"`kernel_size` lists {np.size(self.kernel_size)} widths for {n_layers} layers of "
                "`filters`. Give one width, or one for each layer."
            )
