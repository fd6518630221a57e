"""Training the MLP and the CNN, against Keras's `Model.fit` on the same layers.

Both sides standardise, train for the same epochs on the same batch size, validate after each
epoch and restore the best weights. The times are those of a second fit, so they leave out tracing
and compilation; each row also gives the ratio for the first fit, which includes them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks.harness import Row, timed
from boldproof.decoding.networks import CNNClassifier, MLPClassifier
from boldproof.decoding.networks.graph.backend import keras
from boldproof.decoding.networks.graph.layers import build_model
from boldproof.decoding.networks.network import Network

N_RUNS = 5
N_TEST = 500


@dataclass(frozen=True)
class Case:
    name: str
    network: Network
    n_samples: int
    n_features: int
    epochs: int


def mlp(name: str, n_samples: int, n_features: int, layers: list[int], epochs: int) -> Case:
    network = MLPClassifier(hidden_layer_sizes=layers)
    label = f"MLP {'-'.join(map(str, layers))}, {name} ({n_samples:,} × {n_features:,})"
    return Case(label, network, n_samples, n_features, epochs)


def cnn(name: str, n_samples: int, grid: tuple[int, int, int], epochs: int) -> Case:
    """The default CNN, on the ellipsoid that fills `grid` as a brain does."""
    mask = sum(((2 * i + 1) / n - 1) ** 2 for i, n in zip(np.indices(grid), grid, strict=True)) < 1
    label = f"CNN, {name} ({n_samples:,} × {mask.sum():,} in {'×'.join(map(str, grid))})"
    return Case(label, CNNClassifier(mask=mask), n_samples, int(mask.sum()), epochs)


def cases(quick: bool) -> list[Case]:
    small = [mlp("small", 200, 530, [1024, 1024], 15), cnn("small", 200, (40, 20, 1), 15)]
    if quick:
        return small
    return [
        small[0],
        mlp("wide", 1500, 40_000, [128, 128], 10),
        mlp("tall", 20_000, 200, [64, 64, 64], 5),
        small[1],
        cnn("wide", 1500, (42, 50, 36), 2),
        cnn("tall", 10_000, (6, 6, 6), 5),
    ]


def rows(quick: bool) -> Iterator[Row]:
    for case in cases(quick):
        yield compare(case)


def compare(case: Case) -> Row:
    X, y = planted(case.n_samples + N_TEST, case.n_features)
    (X, X_test), (y, y_test) = np.split(X, [case.n_samples]), np.split(y, [case.n_samples])
    runs = np.arange(len(y)) * N_RUNS // len(y)
    network = case.network.set_params(max_epochs=case.epochs, min_epochs=1, patience=case.epochs)

    def ours() -> Network:
        return network.fit(X, y, runs)

    our_first, _ = timed(ours, 1)
    our_second, _ = timed(ours, 1)
    theirs = keras_fit(network, X, y, held_out=runs == 0)
    their_first, _ = timed(theirs, 1)
    their_second, predict = timed(theirs, 1)
    return Row(
        f"{case.name}, {case.epochs} epochs, after compilation",
        "Keras `Model.fit`",
        our_second,
        their_second,
        f"test accuracy {network.score(X_test, y_test):.2f} against "
        f"{np.mean(predict(X_test) == y_test):.2f}; "
        f"{their_first / our_first:.1f}× with compilation",
    )


def planted(n_samples: int, n_features: int) -> tuple[np.ndarray, np.ndarray]:
    """Two classes that differ in a tenth of the features, each by less the more there are."""
    y = np.arange(n_samples) % 2
    X = np.random.default_rng(0).standard_normal((n_samples, n_features), np.float32)
    X[y == 1, : n_features // 10] += 2.2 * (n_features // 10) ** -0.33
    return X, y


def keras_fit(network: Network, X: np.ndarray, y: np.ndarray, held_out: np.ndarray) -> Callable:
    """A function that fits afresh, reusing its traced model as `network` does."""
    keras.utils.set_random_seed(0)
    model = build_model(network.blueprint_, portable=True)
    model.compile("adam", keras.losses.BinaryCrossentropy(from_logits=True))
    model.optimizer.build(model.trainable_variables)
    start = [(v, v.numpy()) for v in model.variables + model.optimizer.variables]

    def fit() -> Callable:
        for variable, value in start:
            variable.assign(value)
        train = X[~held_out]
        mean, sd = train.mean(axis=0), train.std(axis=0)
        model.fit(
            (train - mean) / sd,
            y[~held_out],
            validation_data=((X[held_out] - mean) / sd, y[held_out]),
            batch_size=network.batch_size,
            epochs=network.max_epochs,
            callbacks=[
                keras.callbacks.EarlyStopping(patience=network.patience, restore_best_weights=True)
            ],
            verbose=0,
        )
        return lambda test: model.predict((test - mean) / sd, verbose=0)[:, 0] > 0

    return fit
