from types import SimpleNamespace

import numpy as np
import pytest

from boldproof.decoding.fold import Fold
from boldproof.decoding.models import Model


@pytest.fixture(scope="session")
def simulate():
    """Six runs of correlated features, the first five of which carry the target."""

    def simulate(n=120, p=200, n_classes=2, effect=1.0, shares=None, seed=0):
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((n, p)) + 0.5 * rng.standard_normal((n, 1))
        if n_classes:
            y = rng.choice(n_classes, n, p=shares) if shares else np.arange(n) % n_classes
            means = np.eye(5)[:n_classes] * 2 if n_classes > 2 else np.outer([-1, 1], [0.5] * 5)
            X[:, :5] += effect * means[y]
        else:
            y = rng.standard_normal(n)
            X[:, :5] += effect * y[:, None]
        groups = np.arange(n) * 6 // n
        return SimpleNamespace(X=X.astype(np.float32), y=y, groups=groups, n_classes=n_classes)

    return simulate


@pytest.fixture(scope="session")
def make_fold():
    def make_fold(data, run=0, n_permuted=0, seed=0):
        train = np.flatnonzero(data.groups != run)
        rng = np.random.default_rng(run)
        targets = [data.y[train], *(rng.permutation(data.y[train]) for _ in range(n_permuted))]
        times, X_test = np.full(len(train), np.nan), data.X[data.groups == run]
        return Fold(train, np.array(targets), data.groups[train], times, X_test, seed)

    return make_fold


@pytest.fixture(scope="session")
def fit_fold(make_fold):
    """Fit a model with the first run held out."""

    def fit_fold(data, kind="elasticnet", fold=None, **options):
        fold = fold or make_fold(data)
        model = Model(kind, options, data.n_classes)
        return model.fit(data.X, fold)

    return fit_fold
