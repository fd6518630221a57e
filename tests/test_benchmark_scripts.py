"""The yardstick of speed must do the work that it stands for."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from benchmarks.scripts import numpy_ridge
from benchmarks.scripts.conditions import PENALTIES


@pytest.mark.parametrize(("n_voxels", "n_outputs"), [(100, 1), (10, 3)])
def test_the_closed_form_is_nested_cross_validation(n_voxels, n_outputs):
    rng, runs = np.random.default_rng(0), np.repeat(range(4), [8, 10, 12, 9])
    X = rng.standard_normal((len(runs), n_voxels), np.float32)
    X -= X.mean(axis=0)
    targets = rng.standard_normal((len(runs), 2, n_outputs), np.float32) + 1
    targets[:, 0] += 3 * X[:, :n_outputs]
    folds = [slice(*np.searchsorted(runs, [run, run + 1])) for run in range(4)]

    def refit(y, penalty, *left_out):
        train = ~np.isin(runs, left_out)
        return Ridge(penalty * n_voxels).fit(X[train], y[train]).predict(X).reshape(y.shape)

    for run, outputs in enumerate(numpy_ridge.fit(X @ X.T / n_voxels, targets, folds)):
        for labelling, y in enumerate(targets.swapaxes(0, 1)):
            inner = set(range(4)) - {run}
            errors = [
                sum(np.square(refit(y, penalty, run, k) - y)[runs == k].sum() for k in inner)
                for penalty in PENALTIES
            ]
            expected = refit(y, PENALTIES[np.argmin(errors)], run)
            assert outputs[:, labelling] == pytest.approx(expected, abs=1e-3)
