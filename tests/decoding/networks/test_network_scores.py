import numpy as np
import pytest
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from boldproof.decoding.fold import Fold
from boldproof.decoding.models import Model
from boldproof.decoding.networks import CNNClassifier, CNNRegressor, MLPClassifier, MLPRegressor


@pytest.mark.parametrize("kind", [MLPClassifier, CNNClassifier])
def test_haxby_faces_against_houses_at_default_options(kind, haxby_faces_and_houses):
    X, y, runs, mask = haxby_faces_and_houses
    network = kind(mask=mask) if kind is CNNClassifier else kind()
    scores = cross_val_score(
        network, X, y, groups=runs, cv=LeaveOneGroupOut(), params={"groups": runs}
    )
    assert scores.mean() >= 0.85


def test_a_network_finds_an_interaction_that_the_elastic_net_misses():
    X = np.random.default_rng(0).standard_normal((2000, 20), np.float32)
    y = (X[:, 3] * X[:, 11] > 0) * 1
    train = np.arange(1500)
    fold = Fold(train, y[None, train], train // 300, np.full(1500, np.nan), X[1500:], seed=0)
    mlp = {"hidden_layer_sizes": [64], "activation": "relu", "learning_rate": 0.01}
    network, linear = (
        Model(kind, options, n_classes=2).fit(X, fold)
        for kind, options in [("mlp", mlp), ("elasticnet", {})]
    )
    assert np.mean(network.predictions[0] == y[1500:]) > 0.9
    assert np.mean(linear.predictions[0] == y[1500:]) < 0.57
    for method in ("shap", "integrated_gradients"):
        assert set(np.argsort(abs(network.maps[method][0]))[-2:]) == {3, 11}


@pytest.mark.parametrize("kind", [MLPClassifier, MLPRegressor, CNNClassifier, CNNRegressor])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_check_estimator(kind, small):
    network = small(kind, max_epochs=10, learning_rate=0.05)
    if "mask" in network.get_params():
        network.set_params(mask=None, filters=[8], batch_norm=False)
    check_estimator(network)
