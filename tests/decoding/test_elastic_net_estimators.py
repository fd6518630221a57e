import tracemalloc
from dataclasses import fields

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet, LogisticRegression, Ridge, RidgeCV
from sklearn.metrics import recall_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.utils.estimator_checks import check_estimator

from boldproof.decoding import ElasticNetClassifier, ElasticNetRegressor
from boldproof.decoding.linear.options import ElasticNetOptions

# The options that only the default heeds.
ADAPTIVE = {"adapt": False, "mask": np.ones((10, 5, 4), bool)}
CHANGES = {
    "l1_ratio": 0.5,
    "loss": "logistic",
    "lambda_max": 0.01,
    "lambda_min_ratio": 0.1,
    "n_lambdas": 4,
    "n_splits": 2,
    "criterion": "loss",
    "exact_tuning": True,
    "standardize": False,
    "max_samples": 60,
    "tol": 0.1,
    "max_iter": 1,
    "random_state": 1,
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [ElasticNetRegressor(), ElasticNetClassifier(), ElasticNetClassifier(loss="logistic")],
    ids=repr,
)
def test_scikit_learns_checks_pass(estimator):
    check_estimator(estimator)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [option.name for option in fields(ElasticNetOptions)])
def test_each_option_changes_the_result(simulate, name):
    data = simulate(shares=[0.3, 0.7])
    before = ElasticNetClassifier(max_samples=100, l1_ratio=None if name in ADAPTIVE else 0.01)
    before.fit(data.X, data.y, data.groups)
    decisions = before.decision_function(data.X)
    after = before.set_params(**{name: (CHANGES | ADAPTIVE)[name]}).fit(data.X, data.y, data.groups)
    assert np.abs(after.decision_function(data.X) - decisions).max() > 1e-4


@pytest.mark.parametrize("l1_ratio", [0, 0.001, 0.5])
@pytest.mark.filterwarnings("ignore:.*Objective did not converge", "ignore:Coordinate descent")
def test_a_fixed_penalty_is_the_plain_elastic_net_on_standardised_data(simulate, l1_ratio):
    data = simulate(n_classes=0)
    X, y = data.X * np.arange(1.0, 201), 10 * data.y + 3
    ours = ElasticNetRegressor(l1_ratio=l1_ratio, lambda_max=0.2, n_lambdas=1, tol=1e-10).fit(X, y)
    peer = ElasticNet(0.2, l1_ratio=l1_ratio, tol=1e-12, max_iter=10**4)
    peer.fit(X / X.std(axis=0), y / y.std())
    np.testing.assert_allclose(ours.coef_ * X.std(axis=0) / y.std(), peer.coef_, atol=1e-5)
    assert ours.intercept_ == pytest.approx(peer.intercept_ * y.std(), abs=1e-3)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_logistic_loss_weighs_classes_equally(simulate, n_classes):
    data = simulate(p=20, n_classes=n_classes, shares=[[0.2, 0.8], [0.1, 0.3, 0.6]][n_classes - 2])
    fixed = {"lambda_max": 0.1, "n_lambdas": 1, "standardize": False}
    ours = ElasticNetClassifier(loss="logistic", l1_ratio=0, tol=1e-6, **fixed).fit(data.X, data.y)
    peer = LogisticRegression(C=1 / 12, class_weight="balanced", tol=1e-8).fit(data.X, data.y)
    np.testing.assert_allclose(ours.coef_, peer.coef_, atol=2e-3)


@pytest.mark.parametrize("p", [20, 200])
@pytest.mark.parametrize(("l1_ratio", "tolerance"), [(0, 1e-6), (1e-9, 0.03)])
def test_the_inner_loss_is_that_of_whole_held_out_runs(simulate, p, l1_ratio, tolerance):
    data = simulate(p=p, n_classes=0)
    X, y = data.X.astype(float), data.y / data.y.std()
    options = {"n_splits": 6, "criterion": "loss", "standardize": False}
    model = ElasticNetRegressor(l1_ratio=l1_ratio, n_lambdas=100, **options).fit(X, y, data.groups)
    curve = model.diagnostics()
    for strength, found in list(zip(curve["lambdas"], curve["inner_mean"], strict=True))[::25]:
        peer = Ridge((100 if l1_ratio else 120) * strength)
        held_out = cross_val_predict(peer, X, y, groups=data.groups, cv=LeaveOneGroupOut())
        assert found == pytest.approx(np.mean((held_out - y) ** 2), rel=tolerance)
    assert model.lambda_ == curve["lambdas"][curve["inner_mean"].argmin()]


@pytest.mark.parametrize(("p", "n_classes"), [(20, 2), (200, 2), (20, 3), (200, 3)])
def test_ridge_fits_score_logistic_penalties_as_exact_paths_do(simulate, p, n_classes):
    data = simulate(p=p, n_classes=n_classes)
    grid = {"loss": "logistic", "lambda_max": 3, "lambda_min_ratio": 1e-3, "criterion": "loss"}
    quick, exact = (
        ElasticNetClassifier(exact_tuning=exact, n_lambdas=12, **grid)
        .fit(data.X, data.y, data.groups)
        .diagnostics()["inner_mean"]
        for exact in (False, True)
    )
    np.testing.assert_allclose(quick, exact, rtol=0.05)


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_the_units_of_the_data_do_not_matter(simulate, scale, standardize):
    data = simulate(n_classes=0)
    model = ElasticNetRegressor(standardize=standardize, l1_ratio=0.001 * standardize)
    expected = model.fit(data.X, data.y, data.groups).predict(data.X)
    X = (data.X + 100) * np.float32(scale)
    if standardize:
        X *= np.geomspace(1e-3, 1e3, 200, dtype=np.float32)
    found = model.fit(X, data.y / scale, data.groups).predict(X) * scale
    np.testing.assert_allclose(found, expected, atol=2e-3)


def test_the_grid_grows_past_a_best_penalty_on_its_edge():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((200, 1)) + 0.003 * rng.standard_normal((200, 2))
    y = X[:, 0] - X[:, 1]
    model = ElasticNetRegressor(l1_ratio=1e-9, n_lambdas=100).fit(X, y)
    assert len(model.diagnostics()["lambdas"]) > model.n_lambdas
    assert model.lambda_ < model.diagnostics()["lambdas"][model.n_lambdas - 1]
    assert model.score(X, y) > 0.99
    assert ElasticNetRegressor().fit(X, y).score(X, y) > 0.99
    with pytest.warns(UserWarning, match="edge of the grid"):
        ElasticNetRegressor(l1_ratio=0, lambda_max=10).fit(X, y)


@pytest.mark.parametrize("loss", ["squared", "logistic"])
@pytest.mark.parametrize(("p", "effect"), [(20, 1.2), (600, 1.8)])
@pytest.mark.parametrize("shares", [[0.85, 0.15], [0.7, 0.2, 0.1]])
def test_a_small_class_is_found_as_often_as_a_large_one(simulate, loss, p, effect, shares):
    data = simulate(n=2300, p=p, n_classes=len(shares), effect=effect, shares=shares)
    model = ElasticNetClassifier(loss=loss).fit(data.X[:300], data.y[:300])
    recalls = recall_score(data.y[300:], model.predict(data.X[300:]), average=None)
    assert recalls.min() > 0.6
    assert np.ptp(recalls) < 0.2


def test_weak_continuous_signal_is_predicted_on_its_own_scale(simulate):
    data = simulate(n=2120, p=80, n_classes=0, effect=0.4)
    train, test = (data.X[:120], data.y[:120]), (data.X[120:], data.y[120:])
    peer = RidgeCV(np.logspace(-1, 4)).fit(*train)
    assert ElasticNetRegressor().fit(*train).score(*test) > peer.score(*test) - 0.1 > 0


def test_stopping_short_is_a_convergence_warning(simulate):
    data = simulate()
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        ElasticNetClassifier(l1_ratio=0.001, max_iter=1, tol=1e-7).fit(data.X, data.y)


def test_a_run_too_short_to_split_is_fitted_untuned(simulate):
    data = simulate(n=20, effect=3)
    with pytest.warns(UserWarning, match="not tuned"):
        model = ElasticNetClassifier().fit(data.X, data.y, times=np.arange(20.0))
    assert model.score(data.X, data.y) == 1


@pytest.mark.parametrize(("n", "p"), [(300, 15_000), (20_000, 200)])
def test_a_fit_peaks_below_three_times_its_data(simulate, n, p):
    data = simulate(n=n, p=p)
    tracemalloc.start()
    ElasticNetClassifier().fit(data.X, data.y, data.groups)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert data.X.nbytes + peak < 3 * data.X.nbytes


def test_ridge_fits_choose_as_good_a_penalty_as_exact_paths(simulate):
    scores = []
    for seed in range(4):
        data = simulate(n=1120, p=300, seed=seed)
        train, test = (data.X[:120], data.y[:120]), (data.X[120:], data.y[120:])
        models = (ElasticNetClassifier(l1_ratio=0.001, exact_tuning=e) for e in (False, True))
        scores.append([model.fit(*train).score(*test) for model in models])
    quick, exact = np.mean(scores, axis=0)
    assert quick > exact - 0.01 > 0.6
