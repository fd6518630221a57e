import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge

from boldproof.decoding.adjustment import Adjustment
from boldproof.decoding.fold import Fold
from boldproof.decoding.linear.ridge.closed_forms import Problem, solve
from boldproof.decoding.linear.ridge.views import FoldView, View
from boldproof.decoding.models import Model

TRAIN, TEST = np.arange(40), np.arange(40, 50)
CATEGORIES = np.array([-1, 0, 0, 0])


@pytest.fixture
def data():
    """Features, an age with three sites' indicators, and a target that goes with the age."""
    rng = np.random.default_rng(0)
    C = np.c_[rng.normal(size=50), np.eye(3)[np.arange(50) % 3]]
    X = 100 + rng.normal(size=(50, 70)) + 3 * C @ rng.normal(size=(4, 70))
    return X, C, C[:, 0] + rng.normal(size=50)


def by_hand(X, C, train):
    return X - LinearRegression().fit(C[train], X[train]).predict(C) + X[train].mean(axis=0)


def fold_of(X, C, y):
    adjustment = Adjustment.of(C[TRAIN], C[TEST], CATEGORIES)
    times = np.full(len(TRAIN), np.nan)
    return Fold(TRAIN, y[None, TRAIN], TRAIN, times, X[TEST], 0, test=TEST, adjustment=adjustment)


def test_a_model_sees_the_residuals_of_a_regression_in_training(data):
    X, C, y = data
    y, adjusted = (y > 0).astype(int), by_hand(X, C, TRAIN)
    options = {"tol": 1e-10, "max_iter": 5000, "fit_intercept": False}
    model = Model("sklearn.linear_model.LogisticRegression", options, 2)
    (fit,) = model.fit_folds(X, y[None], [fold_of(X, C, y)])
    expected = LogisticRegression(**options).fit(adjusted[TRAIN], y[TRAIN])
    assert fit.decisions[0, :, 0] == pytest.approx(
        expected.decision_function(adjusted[TEST]), abs=1e-3
    )


def test_ridge_is_scikit_learns_on_those_residuals(data):
    X, C, y = data
    options = {"adapt": False, "n_lambdas": 1, "lambda_max": 0.5, "standardize": False}
    (fit,) = Model("elasticnet", options, 0).fit_folds(X, y[None], [fold_of(X, C, y)])
    adjusted = by_hand(X, C, TRAIN)
    expected = Ridge(0.5 * len(TRAIN)).fit(adjusted[TRAIN], y[TRAIN]).predict(adjusted[TEST])
    assert fit.predictions[0] == pytest.approx(expected, abs=1e-6)


def test_each_inner_split_removes_the_covariates_anew(data):
    X, C, y = data
    rows, basis = np.arange(50), Adjustment.of(C, C[:0], CATEGORIES).train
    Z, Y = ((own - LinearRegression().fit(C, own).predict(C)) for own in (X, y[:, None]))
    part = FoldView(View(Z.T.copy(), removed=basis), rows, rows[:0], Z[:1].T)
    train = TRAIN[:-3]  # The rest lie in a gap.
    ((_, candidate),) = solve([Problem(part, [(train, TEST)], np.array([7.0]))], Y, 1)
    adjusted = by_hand(X, C, train)
    ridge = Ridge(7.0).fit(adjusted[train], y[train])
    expected = ridge.predict(adjusted[TEST]) - y[train].mean()
    assert next(iter(candidate.held_out))[:, 0] == pytest.approx(expected, abs=1e-6)


def test_a_site_that_training_lacks_is_adjusted_for_age_alone(data):
    X, C, _ = data
    train, test = np.flatnonzero(C[:, 1] == 0), np.flatnonzero(C[:, 1])
    X_test = X[test]
    Adjustment.of(C[train], C[test], CATEGORIES).remove(X[train], X_test)
    slopes = LinearRegression().fit(C[train], X[train]).coef_[:, 0]
    assert X_test == pytest.approx(X[test] - np.outer(C[test, 0] - C[train, 0].mean(), slopes))


def test_a_feature_that_is_a_covariate_becomes_constant(data):
    X, C, _ = data
    X = np.c_[40 + 10 * C[:, 0], X].astype(np.float32)
    X_train, X_test = X[TRAIN], X[TEST]
    Adjustment.of(C[TRAIN], C[TEST], CATEGORIES).remove(X_train, X_test)
    assert np.ptp(np.r_[X_train[:, 0], X_test[:, 0]]) == 0
