"""The training loop, with early stopping."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from boldproof.decoding.networks.graph.backend import tf
from boldproof.decoding.networks.graph.engine import SMALLEST_CAPACITY, Engine
from boldproof.decoding.networks.options import NetworkOptions
from boldproof.decoding.networks.preparation import balancing_weights
from boldproof.decoding.splits import Split
from boldproof.errors import InputError
from boldproof.types import Floats, Ints

_ALIGNMENT = 64


@dataclass(frozen=True)
class History:
    """Each epoch's mean loss, without penalties."""

    train_loss: Floats
    validation_loss: Floats
    """NaN where no samples were held out."""
    best_epoch: int
    """The epoch whose weights were kept, counting from 1."""


class Epochs:
    """A training set on the device, in shapes that do not depend on its exact size."""

    def __init__(
        self,
        features: Floats,
        targets: Floats,
        strata: Ints,
        split: Split,
        engine: Engine,
        batch_size: int,
    ) -> None:
        self._engine = engine
        self._train, self._validation = split
        self._weights = np.zeros(len(strata), np.float32)
        for rows in filter(len, split):
            self._weights[rows] = balancing_weights(strata[rows])
        # A batch larger than the set shrinks to a power of two, which folds of like size share.
        whole_set = max(SMALLEST_CAPACITY, 2 ** math.ceil(math.log2(len(self._train))))
        self._batch_size = min(batch_size, whole_set)
        capacity = engine.capacity_for(len(features))
        self._n_slots = capacity // self._batch_size + 2  # Either side may end in a part batch.
        self._data = _on_device(features, capacity), _on_device(targets, capacity)

    def run(self, rng: np.random.Generator) -> tuple[float, float]:
        """Train for one epoch, and return the training and validation losses."""
        parts = [self._batches(rng.permutation(self._train)), self._batches(self._validation)]
        rows, weights, sizes = map(np.concatenate, zip(*parts, strict=True))
        n_train, n_batches = len(parts[0][0]), len(rows)
        shape = self._n_slots, self._batch_size
        losses = self._engine.run_epoch(
            *self._data,
            np.resize(rows, shape),
            np.resize(weights, shape),
            np.int32(n_train),
            np.int32(n_batches),
        )
        totals = losses.numpy()[:n_batches] * sizes
        validation = (
            totals[n_train:].sum() / len(self._validation) if len(self._validation) else np.nan
        )
        return totals[:n_train].sum() / len(self._train), validation

    def _batches(self, rows: Ints) -> tuple[Ints, Floats, Ints]:
        """Rows, their shares of a batch's loss, and batch sizes. Weightless rows pad the last."""
        shape = math.ceil(len(rows) / self._batch_size), self._batch_size
        real = np.arange(np.prod(shape)).reshape(shape) < len(rows)
        batches, sizes = np.resize(rows, shape).astype(np.int32), real.sum(axis=1)
        weights = self._weights[batches] * real / sizes[:, None]
        return batches, weights.astype(np.float32), sizes


def _on_device(values: Floats, capacity: int) -> Any:
    """`values`, padded to `capacity` rows. A CPU shares the array, if aligned, without a copy."""
    n_bytes = capacity * values[0].nbytes
    memory = np.zeros(n_bytes + _ALIGNMENT, np.uint8)
    padded = memory[-memory.ctypes.data % _ALIGNMENT :][:n_bytes].view(np.float32)
    padded = padded.reshape(capacity, -1)
    padded[: len(values)] = values
    return tf.identity(tf.experimental.dlpack.from_dlpack(padded.__dlpack__()))


def train(
    engine: Engine, epochs: Epochs, options: NetworkOptions, rng: np.random.Generator
) -> History:
    """Train from new weights, and leave the best ones in the engine."""
    engine.restart(rng)
    losses: list[tuple[float, float]] = []
    best: list[Any] = []
    best_epoch, lowest = options.max_epochs, np.inf
    for epoch in range(1, options.max_epochs + 1):
        training, validation = epochs.run(rng)
        losses.append((training, validation))
        if options.verbose:
            print(f"epoch {epoch}: loss {training:.4g}, validation loss {validation:.4g}")
        if not np.isfinite(training):
            raise diverged(f"its loss became {training} in epoch {epoch}")
        if epoch >= options.min_epochs and validation < lowest:
            best, best_epoch, lowest = engine.snapshot(), epoch, validation
        if epoch - best_epoch >= options.patience:
            break
    if best:
        engine.load(best)
    train_loss, validation_loss = np.array(losses).T
    return History(train_loss, validation_loss, best_epoch)


def diverged(evidence: str) -> InputError:
    return InputError(
        f"The network diverged: {evidence}. Lower `learning_rate`, or clip the gradients, as in "
        "`optimizer: {name: adam, clipnorm: 1.0}`."
    )
