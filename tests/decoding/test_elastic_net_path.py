import numpy as np
import pytest
from scipy.special import logsumexp
from sklearn.linear_model import ElasticNet, LogisticRegression, Ridge

from boldproof.decoding import elastic_net_path
from boldproof.decoding.linear import solvers
from boldproof.errors import InputError

SHAPES = [(40, 90), (60, 50), (200, 12)]


def problem(n, p, dtype=np.float32, seed=0):
    """Correlated features with unequal means and scales, one constant and one repeated."""
    rng = np.random.default_rng(seed)
    X = (rng.standard_normal((n, p)) + rng.standard_normal((n, 1))) * rng.uniform(0.5, 2, p) + 3
    X[:, -1], X[:, -2] = 0.1, X[:, 0]
    return X.astype(dtype), 5 + X[:, :3] @ [1, -2, 1] + rng.standard_normal(n)


def penalty(coefs, strength, l1_ratio):
    return strength * (l1_ratio * np.abs(coefs).sum() + (1 - l1_ratio) * np.square(coefs).sum() / 2)


def squared_objective(X, y, coefs, intercept, strength, l1_ratio):
    coefs = coefs.astype(float)
    return np.mean((y - X @ coefs - intercept) ** 2) / 2 + penalty(coefs, strength, l1_ratio)


def assert_optimal(X, y, path, l1_ratio, tol=1e-4):
    assert path.converged.all()
    for k, strength in enumerate(path.lambdas):
        peer = ElasticNet(strength, l1_ratio=l1_ratio, tol=1e-11, max_iter=10**6)
        peer.fit(X.astype(float), y)
        best = squared_objective(X, y, peer.coef_, peer.intercept_, strength, l1_ratio)
        ours = squared_objective(X, y, path.coefs[:, k], path.intercepts[k], strength, l1_ratio)
        assert ours == pytest.approx(best, rel=tol)
        assert ours - best <= (path.gaps[k] + 2e-6) * ours


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("l1_ratio", [0.001, 0.01, 0.5, 1])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_squared_loss_reaches_scikit_learns_optimum(shape, l1_ratio, dtype):
    X, y = problem(*shape, dtype)
    path = elastic_net_path(X, y, l1_ratio=l1_ratio, lambdas=[0.3, 5000, 0.03, 3, 100])
    assert path.coefs.shape == (shape[1], 5)
    assert_optimal(X, y, path, l1_ratio)


@pytest.mark.parametrize("shape", SHAPES)
def test_ridge_matches_its_closed_form(shape):
    X, y = problem(*shape, np.float64)
    path = elastic_net_path(X, y, l1_ratio=0, lambdas=0.5)
    np.testing.assert_allclose(path.coefs[:, 0], Ridge(0.5 * len(y)).fit(X, y).coef_, atol=1e-9)


@pytest.mark.parametrize("shape", SHAPES)
def test_coordinate_descent_finishes_what_the_spectrum_leaves(shape, monkeypatch):
    monkeypatch.setattr(solvers, "_SPECTRAL_ITERATIONS", 1)
    X, y = problem(*shape, np.float64)
    path = elastic_net_path(X, y, l1_ratio=0.01, lambdas=[100, 10, 0.1], tol=1e-8)
    assert path.n_iter.max() > 1
    assert_optimal(X, y, path, 0.01, tol=1e-8)


@pytest.mark.parametrize("shape", SHAPES[::2])
@pytest.mark.parametrize("l1_ratio", [0.001, 0.5, 1])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_logistic_loss_reaches_scikit_learns_optimum(shape, l1_ratio, n_classes):
    X, y = problem(*shape)
    X -= 3
    y = np.digitize(y, np.quantile(y, [0.3, 0.6][: n_classes - 1]))
    path = elastic_net_path(X, y, l1_ratio=l1_ratio, lambdas=[1, 0.05], loss="logistic")
    peer = LogisticRegression(
        C=1 / (0.05 * len(y)), l1_ratio=l1_ratio, solver="saga", tol=1e-7, max_iter=10**5
    ).fit(X.astype(float), y)

    def objective(coefs, intercepts):
        logits = X @ np.atleast_2d(coefs).T.astype(float) + intercepts
        logits = np.pad(logits, ((0, 0), (n_classes - logits.shape[1], 0)))
        losses = logsumexp(logits, axis=1) - logits[np.arange(len(y)), y]
        return losses.mean() + penalty(coefs, 0.05, l1_ratio)

    assert path.converged.all()
    ours = objective(path.coefs[..., 1], path.intercepts[..., 1])
    assert ours == pytest.approx(objective(peer.coef_, peer.intercept_), rel=1e-4)


@pytest.mark.parametrize("l1_ratio", [0.01, 0.5])
def test_stopping_short_is_reported(l1_ratio):
    with pytest.warns(UserWarning, match="did not converge"):
        path = elastic_net_path(*problem(40, 90), l1_ratio=l1_ratio, lambdas=[0.1], max_iter=1)
    assert not path.converged[0]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("l1_ratio", [0.001, 1])
def test_constant_data_gives_the_mean(shape, l1_ratio):
    X, y = problem(*shape)
    for features, target in ((X * 0 + 2, y), (X, y * 0 + 2)):
        path = elastic_net_path(features, target, l1_ratio=l1_ratio)
        assert not path.coefs.any()
        np.testing.assert_allclose(path.intercepts, target.mean(), rtol=1e-5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"lambdas": [1, 0]}, "above 0"),
        ({"l1_ratio": 2}, "from 0 to 1"),
        ({"loss": "logistc"}, "Did you mean 'logistic'"),
        ({"loss": "logistic"}, "two or more classes"),
        ({"y": np.zeros(3)}, "one value for each sample"),
        ({"X": np.full((40, 2), np.nan)}, "missing or infinite"),
    ],
)
def test_bad_arguments_are_named(change, message):
    X, y = problem(40, 5)
    with pytest.raises(InputError, match=message):
        elastic_net_path(**{"X": X, "y": y} | change)
