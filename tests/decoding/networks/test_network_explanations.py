import numpy as np
import pytest
from sklearn.base import is_classifier

from boldproof.decoding.networks import CNNClassifier, MLPClassifier, MLPRegressor
from boldproof.errors import InputError

CASES = [(MLPClassifier, 2), (MLPClassifier, 3), (MLPRegressor, 0), (CNNClassifier, 3)]


def decisions(network, X):
    decide = network.decision_function if is_classifier(network) else network.predict
    return decide(X).reshape(len(X), -1)


def baselines(network, method):
    if method == "shap":
        return network.background_ / network.scaling_.factor + network.scaling_.centre
    return network.scaling_.centre[None]


@pytest.mark.parametrize(("method", "tolerance"), [("integrated_gradients", 0.01), ("shap", 0.1)])
@pytest.mark.parametrize(("kind", "n_classes"), CASES)
def test_attributions_add_up_to_the_decision(kind, n_classes, method, tolerance, small, study):
    network = small(kind)
    network.fit(*study(network, n_classes))
    X = study(network, n_classes, n_samples=6, seed=1)[0]
    change = decisions(network, X) - decisions(network, baselines(network, method)).mean(axis=0)
    parts = network.attributions(X, method, n_steps=1024 if method == "shap" else 256)
    np.testing.assert_allclose(parts.sum(axis=2), change, atol=tolerance * change.std())


@pytest.mark.parametrize(("kind", "n_classes"), CASES[:3])
def test_a_linear_network_gets_its_exact_shapley_values(kind, n_classes, small, study):
    network = small(kind, hidden_layer_sizes=[])
    X, y, runs = study(network, n_classes)
    X = 7 + X * np.arange(1, 25)
    network.fit(X, y, runs)
    slopes = (
        decisions(network, 7 + 100 * np.eye(24)) - decisions(network, np.full((1, 24), 7))
    ).T / 100
    maps = network.explain(X[:2])
    for method in ("shap", "integrated_gradients"):
        distance = X[:2] - baselines(network, method).mean(axis=0)
        found = network.attributions(X[:2], method)
        np.testing.assert_allclose(found, slopes * distance[:, None], atol=1e-3)
        np.testing.assert_allclose(maps[method], slopes * abs(distance).mean(axis=0), atol=1e-3)


@pytest.mark.parametrize(("kind", "n_classes"), CASES)
def test_maps_point_at_the_planted_features(kind, n_classes, small, study):
    network = small(kind)
    network.fit(*study(network, n_classes))
    maps = network.explain(study(network, n_classes, n_samples=30, seed=1)[0])
    assert set(maps) == {"shap", "integrated_gradients"}
    for found in maps.values():
        if n_classes > 2:
            assert found.argmax(axis=1).tolist() == [0, 1, 2]
        else:
            assert found.shape == (1, 24)
            assert (found.argmin(), found.argmax()) == (0, 1)


def test_unknown_method_is_named(small, study):
    network = small(MLPClassifier)
    X, y, runs = study(network)
    with pytest.raises(InputError, match="Did you mean 'integrated_gradients'"):
        network.fit(X, y, runs).attributions(X, "integrated")
