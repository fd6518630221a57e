"""The elastic net against glmnet and adelie: single paths, and tuned fits.

Each side has one thread, as a job of the workflow does. The peers get the data in the column order
that they prefer, made outside the timer. Both solve the two paths, and the quicker one on the dense
path goes on to the tuned fits.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import adelie
import glmnet
import numpy as np
from scipy.ndimage import gaussian_filter1d
from threadpoolctl import threadpool_limits

from benchmarks.harness import Row, timed
from boldproof.decoding import ElasticNetClassifier, ElasticNetRegressor, elastic_net_path
from boldproof.decoding.splits import split_samples

FULL = {"small": (200, 530), "wide": (1_500, 40_000), "tall": (15_000, 1_000)}
QUICK = {"small": (200, 530), "wide": (400, 6_000), "tall": (3_000, 200)}
N_RUNS, N_TEST = 10, 1_000
# Above this many numbers, work is timed once, and a peer's tuning is scaled up from one path.
LARGE = 10**7


@dataclass(frozen=True)
class Data:
    X: np.ndarray
    by_column: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray

    @property
    def repeats(self):
        return 1 if self.X.size > LARGE else 3


def simulate(n, p):
    """Smooth features that share five networks; 50 of them make half the target's variance."""
    rng = np.random.default_rng(0)
    X = gaussian_filter1d(rng.standard_normal((n + N_TEST, p), np.float32), 1, axis=1)
    X += 0.1 * rng.standard_normal((len(X), 5), "f4") @ rng.standard_normal((5, p), "f4")
    signal = X[:, rng.choice(p, 50, replace=False)] @ rng.standard_normal(50)
    y = signal / signal.std() + rng.standard_normal(len(X))
    for values in (X, y):
        values -= values[:n].mean(axis=0)
        values /= values[:n].std(axis=0)
    return Data(X[:n], np.asfortranarray(X[:n]), y[:n], X[n:], y[n:])


def adelie_path(X, y, l1_ratio, lambdas):
    family = adelie.glm.binomial if y.dtype == bool else adelie.glm.gaussian
    state = adelie.grpnet(
        X,
        family(y.astype(X.dtype)),
        alpha=l1_ratio,
        lmda_path=lambdas.astype(X.dtype),
        early_exit=False,
        progress_bar=False,
    )
    return state.betas.toarray().T, state.intercepts


def glmnet_path(X, y, l1_ratio, lambdas):
    kind = glmnet.LogitNet if y.dtype == bool else glmnet.ElasticNet
    model = kind(alpha=l1_ratio, lambda_path=lambdas, standardize=False, n_splits=0).fit(X, y)
    return model.coef_path_.reshape(X.shape[1], -1), model.intercept_path_.ravel()


PEERS = {"adelie": adelie_path, "glmnet": glmnet_path}


def objectives(data, coefs, intercepts, l1_ratio, lambdas):
    errors = data.y[:, None] - data.X @ coefs.astype(np.float32) - intercepts
    coefs = coefs.astype(float)
    penalty = l1_ratio * np.abs(coefs).sum(axis=0) + (1 - l1_ratio) / 2 * (coefs**2).sum(axis=0)
    return (errors**2).mean(axis=0) / 2 + lambdas * penalty


def path_row(label, data, l1_ratio, ratio):
    """100 penalties, from the one that empties the model down to `ratio` of it."""
    lambdas = np.abs(data.y @ data.X).max() / len(data.y) / l1_ratio * np.geomspace(1, ratio, 100)
    work = partial(elastic_net_path, data.X, data.y, l1_ratio=l1_ratio, lambdas=lambdas)
    ours, path = timed(work, data.repeats)
    results = {
        name: timed(partial(solve, data.by_column, data.y, l1_ratio, lambdas), data.repeats)
        for name, solve in PEERS.items()
    }
    peer = min(results, key=lambda name: results[name][0])
    theirs, solution = results[peer]
    reached = objectives(data, path.coefs, path.intercepts, l1_ratio, lambdas)
    excess = reached / objectives(data, *solution, l1_ratio, lambdas) - 1
    accuracy = f"objective {excess.min():+.0e} to {excess.max():+.0e} of the peer's"
    return Row(f"Path, L1 share {l1_ratio}, {label}", peer, ours, theirs, accuracy)


def tuned_by_peer(solve, data, y, splits, l1_ratio, lambdas):
    """A path for each split and one for all samples; the latter, and the best held-out place."""
    score = np.zeros(len(lambdas))
    for train, held in splits:
        coefs, _ = solve(data.by_column.T.take(train, axis=1).T, y[train], l1_ratio, lambdas)
        score += correlations(data.X[held] @ coefs.astype(np.float32), y[held])
    return solve(data.by_column, y, l1_ratio, lambdas)[0], score.argmax()


def correlations(decisions, y):
    decisions, y = decisions - decisions.mean(axis=0), y - y.mean()
    return y @ decisions / np.linalg.norm(y) / (np.linalg.norm(decisions, axis=0) + 1e-30)


def tuned_row(label, data, peer, logistic):
    kind = partial(ElasticNetClassifier, loss="logistic") if logistic else ElasticNetRegressor
    model = kind(l1_ratio=0.001)
    y, y_test = (data.y > 0, data.y_test > 0) if logistic else (data.y, data.y_test)
    groups = np.arange(len(y)) * N_RUNS // len(y)
    ours, _ = timed(partial(model.fit, data.X, y, groups), data.repeats)
    splits = split_samples(len(y), model.n_splits, groups)
    grid = model.l1_ratio, model.diagnostics()["lambdas"]
    if data.X.size > LARGE:
        theirs, (coefs, _) = timed(partial(PEERS[peer], data.by_column, y, *grid), 1)
        theirs *= 1 + sum(len(train) for train, _ in splits) / len(y)
        peer += ", one path scaled to the samples of all six"
        best, how = correlations(data.X_test @ coefs, y_test).argmax(), "in hindsight"
    else:
        work, how = partial(tuned_by_peer, PEERS[peer], data, y, splits, *grid), "on held-out runs"
        theirs, (coefs, best) = timed(work, 1)
    same = np.abs(grid[1] - model.lambda_).argmin()
    weights = np.column_stack([model.coef_.ravel(), coefs[:, [same, best]]])
    accuracy = "test r {:.3f}; the peer's {:.3f} at that penalty, {:.3f} at the best {}".format(
        *correlations(data.X_test @ weights, y_test), how
    )
    return Row(f"Tuned fit{', logistic' * logistic}, {label}", peer, ours, theirs, accuracy)


def rows(quick: bool) -> Iterator[Row]:
    warnings.filterwarnings("ignore", module="glmnet")
    threadpool_limits(1)
    warm = simulate(50, 100)
    elastic_net_path(warm.X, warm.y, l1_ratio=0.5)  # Compiles the kernels, or loads them.
    for name, (n, p) in (QUICK if quick else FULL).items():
        label, data = f"{name} ({n:,} × {p:,})", simulate(n, p)
        yield (dense := path_row(label, data, l1_ratio=0.001, ratio=1e-4))
        yield path_row(label, data, l1_ratio=0.5, ratio=1e-2)
        yield tuned_row(label, data, dense.peer, logistic=False)
        yield tuned_row(label, data, dense.peer, logistic=True)
