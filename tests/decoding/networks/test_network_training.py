import hashlib
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import log_loss

from boldproof.decoding.networks import CNNClassifier, MLPClassifier, MLPRegressor
from boldproof.decoding.networks.blueprint import Blueprint
from boldproof.decoding.networks.graph import engine
from boldproof.decoding.networks.graph.backend import keras
from boldproof.decoding.networks.graph.layers import build_model
from boldproof.decoding.networks.graph.training import Epochs
from boldproof.errors import InputError


class Unshuffled:
    permutation = staticmethod(np.asarray)


@pytest.mark.parametrize("jit_compile", [False, True])
def test_epochs_match_keras_fit(jit_compile, small, study):
    network = small(MLPRegressor, dropout=0, l1=0.001, l2=0.01, jit_compile=jit_compile)
    X = study(network)[0].astype(np.float32)
    y = X[:, :1] - X[:, 1:2]
    blueprint = Blueprint(network, n_features=24, n_classes=0)
    peer = build_model(blueprint, portable=True)
    peer.compile(keras.optimizers.Adam(0.02), "mse", metrics=["mse"])
    with engine.borrow(blueprint) as ours:
        ours.restart(np.random.default_rng(0))
        peer.set_weights(ours.model.get_weights())
        split = np.arange(150), np.arange(150, 200)
        epochs = Epochs(X, y, np.zeros(200, int), split, ours, batch_size=64)
        losses = np.array([epochs.run(Unshuffled) for _ in range(3)])
        weights = ours.model.get_weights()
    held_out = X[150:], y[150:]
    history = peer.fit(X[:150], y[:150], 64, 3, 0, validation_data=held_out, shuffle=False).history
    np.testing.assert_allclose(losses.T, [history["mse"], history["val_mse"]], rtol=1e-4)
    for mine, theirs in zip(weights, peer.get_weights(), strict=True):
        np.testing.assert_allclose(mine, theirs, atol=1e-4)


@pytest.mark.parametrize(("min_epochs", "patience"), [(1, 3), (1, 6), (12, 3)])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_early_stopping_restores_the_best_weights(min_epochs, patience, small, study):
    network = small(MLPClassifier, max_epochs=50, min_epochs=min_epochs, patience=patience)
    X, y, runs = study(network)
    X[:, :2] = 0  # With only noise left, the validation loss soon rises.
    curves = network.fit(X, y, runs).diagnostics()
    best, losses = curves["best_epoch"], curves["validation_loss"]
    assert best == min_epochs + losses[min_epochs - 1 :].argmin()
    assert len(losses) == len(curves["train_loss"]) == best + patience
    by_run = [log_loss(y[runs == run], network.predict_proba(X[runs == run])) for run in range(5)]
    assert np.isclose(by_run, losses[best - 1], rtol=1e-5).sum() == 1


def test_without_validation_every_epoch_runs(small, study):
    network = small(MLPClassifier, validation_fraction=0, patience=1)
    curves = network.fit(*study(network)).diagnostics()
    assert curves["best_epoch"] == len(curves["train_loss"]) == 15
    assert np.isnan(curves["validation_loss"]).all()


@pytest.mark.parametrize(("verbose", "n_lines"), [(0, 0), (1, 15)])
def test_verbose_prints_each_epoch(verbose, n_lines, small, study, capsys):
    network = small(MLPClassifier, verbose=verbose)
    network.fit(*study(network))
    assert capsys.readouterr().out.count("validation loss") == n_lines


@pytest.mark.parametrize(
    ("kind", "options"),
    [(MLPClassifier, {"jit_compile": True, "batch_norm": True}), (CNNClassifier, {})],
)
def test_fits_share_one_trace_and_leave_nothing_behind(kind, options, small, study, monkeypatch):
    traces, trace = [], engine.Engine._epoch
    monkeypatch.setattr(engine.Engine, "_epoch", lambda *a: traces.append(a[0]) or trace(*a))
    network = small(kind, **options)
    X, y, runs = study(network, n_samples=400)

    def fit(n_samples, seed):
        rows = slice(n_samples)
        return clone(network).set_params(random_state=seed).fit(X[rows], y[rows], runs[rows])

    engine._engine.cache_clear()
    first = fit(300, seed=0)
    expected = first.decision_function(X)
    engine._engine.cache_clear()
    with ThreadPoolExecutor(3) as pool:
        fit(400, seed=1)  # This one pads the data further than the first did.
        again, *_ = pool.map(fit, [300, 333, 390], [0, 2, 3])
    np.testing.assert_array_equal(again.decision_function(X), expected)
    np.testing.assert_array_equal(first.decision_function(X), expected)
    assert len(traces) == 2


def test_a_fresh_process_is_silent_keeps_to_its_threads_and_agrees(small, study):
    program = """if True:
        import hashlib, pickle, sys
        network, X, y, runs = pickle.load(sys.stdin.buffer)
        decisions = network.fit(X, y, runs).decision_function(X)
        import tensorflow as tf
        print(tf.config.threading.get_intra_op_parallelism_threads())
        print(hashlib.sha256(decisions).hexdigest())
    """
    network = small(MLPClassifier)
    X, y, runs = study(network)
    environment = {name: value for name, value in os.environ.items() if name[:3] != "TF_"}
    done = subprocess.run(
        [sys.executable, "-c", program],
        input=pickle.dumps((network, X, y, runs)),
        capture_output=True,
        env=environment | {"OMP_NUM_THREADS": "1"},
    )
    assert done.stderr == b""
    decisions = network.fit(X, y, runs).decision_function(X)
    assert done.stdout.decode().split() == ["1", hashlib.sha256(decisions).hexdigest()]


@pytest.mark.parametrize(
    ("dtype", "scale", "offset"),
    [("f4", 1e-25, 0), ("f4", 1e25, 0), ("f4", 10, 1e4), ("f8", 1e-60, 0), ("f8", 1, 1e9)],
)
def test_units_do_not_matter(dtype, scale, offset, small, study):
    network = small(MLPRegressor)
    X, y, runs = study(network)
    expected = network.fit(X, y, runs).predict(X)
    X, y = ((values * scale + offset).astype(dtype) for values in (X, y))
    found = (network.fit(X, y, runs).predict(X) - offset) / scale
    np.testing.assert_allclose(found, expected, atol=0.05)


def test_a_feature_constant_in_training_has_no_say(small, study):
    network = small(MLPClassifier)
    X, y, runs = study(network)
    X[:, 5] = 0.1
    expected = network.fit(X, y, runs).decision_function(X)
    X[:, 5] = 1e6
    np.testing.assert_array_equal(network.decision_function(X), expected)


def test_a_rare_class_is_found_as_often_as_a_common_one(small):
    rng = np.random.default_rng(0)
    y = (np.arange(6000) % 10 == 0) * 1
    X = rng.standard_normal((6000, 24))
    X[:, 0] += 1.5 * y
    hit = small(MLPClassifier).fit(X[:3000], y[:3000]).predict(X[3000:]) == y[3000:]
    recalls = [hit[y[3000:] == label].mean() for label in (0, 1)]
    # The best rule with equal priors finds 77% of each; an unweighted one 30% of the rare class.
    np.testing.assert_allclose(recalls, 0.77, atol=0.1)


@pytest.mark.parametrize(("optimizer", "rate"), [("sgd", 1000), ("adam", 100)])
def test_divergence_is_an_error(optimizer, rate, small, study):
    network = small(MLPRegressor)
    X, y, runs = study(network)
    network.fit(X, y, runs).set_params(activation="linear", optimizer=optimizer, learning_rate=rate)
    with pytest.raises(InputError, match=r"diverged.*Lower `learning_rate`"):
        network.fit(X, y, runs)
    with pytest.raises(NotFittedError):
        network.predict(X)


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        (MLPRegressor, {"l2": 10, "optimizer": "sgd"}, "predicts a constant"),
        (MLPClassifier, {"l1": 10}, "The network"),
        (MLPRegressor, {"learning_rate": 1e-9}, "no better than a constant"),
    ],
)
def test_learning_nothing_is_a_warning(kind, options, message, small, study):
    network = small(kind, **options)
    with pytest.warns(ConvergenceWarning, match=message):
        network.fit(*study(network))


@pytest.mark.parametrize(
    ("kind", "constant", "message"),
    [
        (MLPClassifier, 1, "one class"),
        (MLPRegressor, 1, "nothing to learn"),
        (MLPClassifier, 0, "Every feature is constant"),
    ],
)
def test_constant_data_is_an_error(kind, constant, message, small, study):
    network = small(kind)
    data = study(network)
    data[constant][:] = 1
    with pytest.raises(InputError, match=message):
        network.fit(*data)
