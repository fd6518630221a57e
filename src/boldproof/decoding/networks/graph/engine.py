"""One Keras model and its compiled functions, lent to every fit of the same architecture."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any

import numpy as np

from boldproof.decoding.networks.blueprint import Blueprint
from boldproof.decoding.networks.graph.backend import HAS_GPU, tf
from boldproof.decoding.networks.graph.keras_objects import new_optimizer
from boldproof.decoding.networks.graph.layers import build_model
from boldproof.decoding.networks.graph.objective import Objective
from boldproof.decoding.networks.options import CNNOptions
from boldproof.types import Floats

PREDICTION_BATCH = 64
SMALLEST_CAPACITY = 256


class Engine:
    """Holds no fit's state between loans: `restart` and `load` overwrite every variable."""

    def __init__(self, blueprint: Blueprint) -> None:
        self.lock = threading.RLock()
        self.objective = Objective(blueprint)
        self.model = build_model(blueprint, portable=False)
        self.optimizer = new_optimizer(blueprint.options)
        self.optimizer.build(self.model.trainable_variables)
        self._weights = [weight.value for weight in self.model.weights]
        self._fresh = [
            (variable, variable.value.read_value())
            for variable in self.model.variables + self.optimizer.variables
            if variable.name not in ("kernel", "seed_generator_state")
        ]
        self._capacities: list[int] = []
        self.run_epoch = _graph(self._epoch, _jit(blueprint))
        self.weighted_gradients = _graph(self._weighted_gradients)
        self._scores = _graph(lambda features: self.model(features, training=False))

    def restart(self, rng: np.random.Generator) -> None:
        """Draw new weights and dropout seeds, and clear the optimiser."""
        for variable, value in self._fresh:
            variable.value.assign(value)
        for variable in self.model.variables:
            if variable.name == "kernel":
                variable.value.assign(_glorot_uniform(tuple(variable.shape), rng))
            elif variable.name == "seed_generator_state":
                variable.assign([rng.integers(2**30), 0])

    def snapshot(self) -> list[Any]:
        return [weight.read_value() for weight in self._weights]

    def load(self, weights: list[Any]) -> None:
        for variable, value in zip(self._weights, weights, strict=True):
            variable.assign(value)

    def capacity_for(self, n_samples: int) -> int:
        """Rows to pad a training set to, so that sets of similar size share one compilation."""
        needed = max(n_samples, SMALLEST_CAPACITY)
        for capacity in self._capacities:
            if needed <= capacity <= 2 * needed:
                return capacity
        self._capacities.append(needed + needed // 4)
        return self._capacities[-1]

    def scores(self, features: Floats) -> Floats:
        """Batches are padded to one size, so a sample's rounding never depends on the others."""
        batches = []
        for start in range(0, len(features), PREDICTION_BATCH):
            batch = features[start : start + PREDICTION_BATCH]
            padded = np.pad(batch, [(0, PREDICTION_BATCH - len(batch)), (0, 0)])
            batches.append(self._scores(padded).numpy()[: len(batch)])
        return np.concatenate(batches)

    def _epoch(
        self, features: Any, targets: Any, rows: Any, weights: Any, n_train: Any, n_batches: Any
    ) -> Any:
        """Train on the first `n_train` batches and validate on the rest; give each one's loss."""

        def loss(batch: Any, training: bool) -> Any:
            scores = self.model(tf.gather(features, rows[batch]), training=training)
            losses = self.objective.losses(tf.gather(targets, rows[batch]), scores)
            return tf.reduce_sum(losses * weights[batch])

        def train(batch: Any) -> Any:
            with tf.GradientTape() as tape:
                fit = loss(batch, training=True)
                penalised = sum(self.model.losses, fit)
            variables = self.model.trainable_variables
            self.optimizer.apply(tape.gradient(penalised, variables), variables)
            return fit

        losses = _fill(tf.zeros(rows.shape[0]), 0, n_train, train)
        return _fill(losses, n_train, n_batches, lambda batch: loss(batch, training=False))

    def _weighted_gradients(self, points: Any, factors: Any, readout: Any) -> Any:
        """The sum over `points` of `factors` times the gradient of the outputs along `readout`."""
        with tf.GradientTape() as tape:
            tape.watch(points)
            outputs = self.objective.outputs(self.model(points, training=False))
        return tf.reduce_sum(factors * tape.gradient(outputs, points, readout), axis=0)


@contextmanager
def borrow(blueprint: Blueprint, weights: list[Floats] | None = None) -> Iterator[Engine]:
    """The blueprint's engine, holding `weights`, and kept from other threads meanwhile."""
    engine = _engine(blueprint)
    with engine.lock:
        if weights is not None:
            engine.load(weights)
        yield engine


_engine = lru_cache(maxsize=4)(Engine)


def _jit(blueprint: Blueprint) -> bool:
    if blueprint.options.jit_compile is not None:
        return bool(blueprint.options.jit_compile)
    # On a CPU, XLA's convolutions are slower than TensorFlow's own.
    return HAS_GPU or not isinstance(blueprint.options, CNNOptions)


def _graph(function: Callable[..., Any], jit: bool = False) -> Callable[..., Any]:
    """`function`, traced on first use for each set of shapes."""
    trace = cache(tf.function(function, jit_compile=jit, autograph=False).get_concrete_function)

    def call(*arrays: Any) -> Any:
        tensors = [tf.convert_to_tensor(array) for array in arrays]
        return trace(*(tf.TensorSpec(tensor.shape, tensor.dtype) for tensor in tensors))(*tensors)

    return call


def _fill(values: Any, start: Any, stop: Any, value_at: Any) -> Any:
    """`values[start:stop]`, computed in order by a loop inside the graph."""

    def step(index: Any, values: Any) -> tuple[Any, Any]:
        return index + 1, tf.tensor_scatter_nd_update(values, [[index]], [value_at(index)])

    return tf.while_loop(
        lambda index, _: index < stop, step, (start, values), parallel_iterations=1
    )[1]


def _glorot_uniform(shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    """Keras's default for kernels, drawn from the fit's own generator."""
    limit = float(np.sqrt(6 / (np.prod(shape[:-2]) * (shape[-2] + shape[-1]))))
    return (rng.random(shape, np.float32) - 0.5) * (2 * limit)
