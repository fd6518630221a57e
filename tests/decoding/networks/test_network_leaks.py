import numpy as np
import pytest
from sklearn.base import is_classifier

from boldproof.decoding.fold import Fold
from boldproof.decoding.models import Model
from boldproof.decoding.networks import CNNClassifier, CNNRegressor, MLPClassifier, MLPRegressor
from boldproof.decoding.networks.preparation import subsample, validation_split
from boldproof.decoding.splits import GAP_SECONDS

KINDS = {MLPClassifier: "mlp", MLPRegressor: "mlp", CNNClassifier: "cnn", CNNRegressor: "cnn"}


def assert_same_weights(first, second):
    for one, other in zip(first.weights_, second.weights_, strict=True):
        np.testing.assert_array_equal(one, other)


@pytest.mark.parametrize("kind", KINDS)
def test_test_data_leaves_a_folds_model_the_same(kind, small, study):
    network = small(kind)
    X, y, runs = study(network)
    options = network.get_params()
    mask = options.pop("mask", None)
    model = Model(KINDS[kind], options, 2 * is_classifier(network), mask)
    train = np.flatnonzero(runs < 4)

    def fit():
        fold = Fold(train, y[None, train], runs[train], np.full(160, np.nan), X[runs == 4], 0)
        return model.fit(X, fold)

    before = fit()
    X[runs == 4] = 5 - 9 * X[runs == 4]
    after = fit()
    assert not np.allclose(before.decisions, after.decisions)
    assert_same_weights(before.model, after.model)
    np.testing.assert_array_equal(before.pattern, after.pattern)


@pytest.mark.parametrize("kind", [MLPRegressor, CNNClassifier])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_exactly_one_whole_run_decides_when_to_stop_and_nothing_else(kind, small, study):
    X, y, runs = study(small(kind))

    def fit_with_changed(run):
        changed_X = np.where(runs[:, None] == run, 3 + 2 * X, X)
        changed_y = np.where(runs == run, y.max() - y, y)
        return small(kind, min_epochs=15).fit(changed_X, changed_y, runs)

    original = fit_with_changed(None)
    untrained_on = [
        network
        for network in map(fit_with_changed, range(5))
        if np.array_equal(network.attributions(X[:2]), original.attributions(X[:2]))
    ]
    assert len(untrained_on) == 1
    assert_same_weights(untrained_on[0], original)
    assert (untrained_on[0].history_.validation_loss != original.history_.validation_loss).all()


@pytest.mark.parametrize("seed", range(5))
def test_one_run_gives_a_stretch_with_a_gap(seed):
    times, classes = 2.0 * np.arange(300), np.arange(300) // 10 % 2
    train, held = validation_split(classes, 0.2, np.zeros(300), times, np.random.default_rng(seed))
    np.testing.assert_array_equal(held, held[0] + np.arange(60))
    assert abs(times[train, None] - times[held]).min() >= GAP_SECONDS


def test_times_reach_the_split(small, study):
    network = small(MLPClassifier)
    X, y, _ = study(network)
    with pytest.warns(UserWarning, match="No run or stretch"):
        network.fit(X, y, times=np.linspace(0, GAP_SECONDS / 2, len(y)))


@pytest.mark.parametrize("seed", range(5))
def test_a_class_in_one_run_stays_in_training(seed):
    runs, classes = np.repeat(np.arange(3), 10), np.r_[[2] * 10, [0, 1] * 10]
    train, held = validation_split(classes, 0.3, runs, None, np.random.default_rng(seed))
    assert set(classes[train]) == {0, 1, 2}
    assert set(runs[held]) in ({1}, {2})


def test_one_class_after_the_other_trains_without_early_stopping():
    with pytest.warns(UserWarning, match="trained for `max_epochs`"):
        train, held = validation_split(
            np.repeat([0, 1], 50), 0.25, None, None, np.random.default_rng(0)
        )
    assert (len(train), len(held)) == (100, 0)


def test_the_cap_keeps_each_classs_share():
    classes = np.repeat([0, 1, 2], [800, 199, 1])
    rows = subsample(classes, 100, np.random.default_rng(0))
    np.testing.assert_allclose(np.bincount(classes[rows]), [79.5, 19.5, 1], atol=0.5)
    assert (np.diff(rows) > 0).all()
