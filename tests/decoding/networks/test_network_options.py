import subprocess
import sys
from dataclasses import fields

import numpy as np
import pytest
from sklearn.base import clone

from boldproof.decoding.networks import (
    CNNClassifier,
    MLPClassifier,
    MLPRegressor,
    options,
    rules,
)
from boldproof.decoding.networks.graph import keras_objects
from boldproof.decoding.networks.graph.backend import keras
from boldproof.errors import InputError

SCHEDULE = {"name": "cosine_decay", "initial_learning_rate": 0.02, "decay_steps": 20}
LAYER_CHANGES = {"activation": "elu", "use_bias": False, "dropout": 0.4, "l1": 0.01, "l2": 0.01}
MLP_CHANGES = LAYER_CHANGES | {
    "hidden_layer_sizes": [8, 4],
    "output_activation": "sigmoid",
    "batch_norm": True,
    "optimizer": "rmsprop",
    "learning_rate": SCHEDULE,
    "loss": "categorical_hinge",
    "batch_size": 32,
    "max_epochs": 6,
    "validation_fraction": 0.5,
    "max_samples": 150,
    "random_state": 1,
}
CNN_CHANGES = LAYER_CHANGES | {
    "mask": np.ones((6, 4, 1), bool),
    "filters": [4, 4],
    "kernel_size": 1,
    "dense_units": 0,
    "batch_norm": False,
}
TESTED_IN_TRAINING = {"min_epochs", "patience", "verbose", "jit_compile"}


def decisions(network, study, n_classes=3):
    X, y, runs = study(network, n_classes)
    return network.fit(X, y, runs).decision_function(X)


def test_every_option_has_a_test():
    declared = {field.name for kind in (MLPClassifier, CNNClassifier) for field in fields(kind)}
    assert declared == {*MLP_CHANGES, *CNN_CHANGES, *TESTED_IN_TRAINING}


@pytest.mark.parametrize(
    ("kind", "name"),
    [(MLPClassifier, name) for name in MLP_CHANGES]
    + [(CNNClassifier, name) for name in CNN_CHANGES],
)
def test_option_changes_the_result(kind, name, small, study):
    value = (MLP_CHANGES if kind is MLPClassifier else CNN_CHANGES)[name]
    changed = decisions(small(kind, **{name: value}), study)
    assert abs(changed - decisions(small(kind), study)).max() > 0.01


def test_keras_objects_train_as_their_names_do(small, study):
    optimizer = keras.optimizers.SGD(momentum=0.9)
    objects = small(
        MLPClassifier,
        activation=keras.activations.relu,
        optimizer=optimizer,
        learning_rate=keras.optimizers.schedules.CosineDecay(0.02, 20),
        loss=keras.losses.CategoricalCrossentropy(from_logits=True),
    )
    typed = {"name": "SGD", "momentum": 0.9}
    names = small(MLPClassifier, activation="ReLU", optimizer=typed, learning_rate=SCHEDULE)
    np.testing.assert_allclose(decisions(clone(objects), study), decisions(names, study), atol=1e-4)
    assert not optimizer.built


def test_an_optimiser_keeps_its_own_learning_rate(small, study):
    own = small(MLPClassifier, optimizer=keras.optimizers.Adam(0.02), learning_rate=None)
    np.testing.assert_array_equal(decisions(own, study), decisions(small(MLPClassifier), study))


def test_a_function_may_give_the_learning_rate(small, study):
    called = decisions(small(MLPClassifier, learning_rate=lambda: 0.02), study)
    np.testing.assert_allclose(called, decisions(small(MLPClassifier), study), atol=1e-4)


def test_functions_of_one_name_do_not_share_a_graph(small, study):
    def leaky(slope):
        return lambda x: keras.activations.leaky_relu(x, slope)

    first, second = (decisions(small(MLPClassifier, activation=leaky(a)), study) for a in (0, 0.5))
    assert abs(first - second).max() > 0.01


def test_keras_knows_every_listed_name():
    for name in rules.ACTIVATION.names:
        assert callable(keras_objects.activation_function(name))
    for name in rules.LOSS.names:
        assert callable(keras_objects.loss_function(name))
    for name in rules.OPTIMIZER.names:
        assert type(keras_objects.new_optimizer(MLPClassifier(optimizer=name))).__name__ == name
    assert set(rules.LEARNING_RATE.names) <= set(dir(keras.optimizers.schedules))


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (MLPClassifier(activation="rellu"), "Did you mean 'relu'"),
        (MLPClassifier(optimizer={"momentum": 0.9}), "needs a name"),
        (MLPClassifier(learning_rate=0), "above 0"),
        (MLPClassifier(learning_rate={"name": "cosine"}), "CosineDecay"),
        (MLPClassifier(dropout=1), "`dropout` is 1"),
        (MLPClassifier(hidden_layer_sizes=[8, 0]), "each 1 or more"),
        (MLPClassifier(hidden_layer_sizes="8, 8"), "a list of whole numbers"),
        (MLPClassifier(output_activation="tanh"), "probabilities"),
        (MLPRegressor(output_activation="softmax"), "always 1"),
        (CNNClassifier(kernel_size=[3, 3]), "2 widths for 3 layers"),
        (CNNClassifier(filters=[]), "empty"),
        (CNNClassifier(mask=np.ones((3, 3), bool)), "3-D"),
    ],
)
def test_bad_option_is_named(network, message):
    with pytest.raises(InputError, match=message):
        network.check_options()


@pytest.mark.parametrize(
    ("kind", "option", "message"),
    [
        (MLPClassifier, {"loss": "categorical_crossentropy"}, "does not favour right answers"),
        (MLPClassifier, {"loss": "kl_divergence"}, "does not favour right answers"),
        (MLPRegressor, {"loss": lambda y, z: keras.ops.mean(y - z)}, "one value per sample"),
        (MLPRegressor, {"loss": "poisson"}, "does not favour right answers"),
        (MLPRegressor, {"loss": "bce"}, "does not favour right answers"),
        (MLPRegressor, {"output_activation": "sigmoid"}, "only reaches from 0 to 1"),
        (MLPClassifier, {"optimizer": {"name": "sgd", "momentun": 0.9}}, "momentun"),
        (MLPClassifier, {"optimizer": {"name": "sgd", "learning_rate": 0.1}}, "of its own"),
        (CNNClassifier, {"mask": np.ones((5, 5, 1), bool)}, "25 voxels but .* 24 features"),
    ],
)
@pytest.mark.filterwarnings("ignore:In loss categorical_crossentropy")
def test_option_that_does_not_suit_the_data_is_refused(kind, option, message, small, study):
    network = small(kind, **option)
    with pytest.raises(InputError, match=message):
        network.fit(*study(network))


@pytest.mark.parametrize("loss", ["hinge", "mse", {"name": "bce", "label_smoothing": 0.1}])
def test_other_losses_put_the_threshold_in_the_right_place(loss, small, study):
    network = small(MLPClassifier, loss=loss)
    X, y, _ = study(network, seed=1)
    assert network.fit(*study(network)).score(X, y) > 0.9


@pytest.mark.parametrize(
    ("option", "target"),
    [
        ({"output_activation": "sigmoid", "loss": "bce"}, lambda x: 1 / (1 + np.exp(-2 * x))),
        ({"output_activation": "softplus", "loss": "poisson"}, lambda x: 900 * np.logaddexp(0, x)),
        ({"loss": "huber"}, lambda x: 900 * x),
    ],
)
def test_output_activation_acts_in_the_targets_units(option, target, small, study):
    network = small(MLPRegressor, max_epochs=40, **option)
    X, _, runs = study(network)
    assert network.fit(X, target(X[:, 0]), runs).score(X, target(X[:, 0])) > 0.9


def test_missing_tensorflow_gives_the_install_command(monkeypatch):
    monkeypatch.setattr(options, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r'pip install "\.\[networks\]"'):
        MLPClassifier().check_options()


def test_options_are_checked_without_importing_tensorflow():
    program = (
        "import sys; from boldproof.decoding.networks import CNNRegressor;"
        "CNNRegressor(optimizer='sgd').check_options();"
        "sys.exit(bool({'tensorflow', 'keras'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
