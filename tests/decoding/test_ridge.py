"""Ridge in closed form, and the adaptive default."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from sklearn.linear_model import LinearRegression, Ridge

from boldproof.decoding import ElasticNetClassifier, ElasticNetRegressor
from boldproof.decoding.fold import Fold
from boldproof.decoding.linear.ridge import focal, peaks
from boldproof.decoding.linear.ridge.views import Filters, FoldView, View
from boldproof.decoding.models import Model
from boldproof.decoding.splits import split_samples
from boldproof.errors import InputError

MASK = np.ones((8, 5, 5), bool)


def labellings(data, n=6):
    rng = np.random.default_rng(0)
    return np.array([data.y, *(rng.permutation(data.y) for _ in range(n))])


def folds_of(data, targets, X_test=None, times=None):
    groups = data.groups if times is None else 0 * data.groups
    seconds = np.full(len(groups), np.nan) if times is None else times
    for train, test in split_samples(len(groups), 6, groups, times):
        rows, X = (test, data.X) if X_test is None else (None, X_test)
        yield Fold(train, targets[:, train], groups[train], seconds[train], X[test], 0, test=rows)


def together(model, data, targets, folds):
    """Fails unless every fold does share the work."""
    folds = list(folds)
    assert len(model._decoder.fit_together(data.X, targets, folds)) == len(folds)
    return list(model.fit_folds(data.X, targets, folds))


@pytest.mark.parametrize("times", [None, 4.0 * np.arange(120)], ids=["runs", "stretches"])
def test_every_fold_and_inner_split_is_scikit_learns_refit(simulate, times):
    data = simulate(n_classes=0)
    targets = labellings(data, 2)
    folds = list(folds_of(data, targets, times=times))
    options = {"lambda_max": 3, "n_lambdas": 1, "criterion": "loss"}
    fits = together(Model("elasticnet", options, 0), data, targets, folds)
    for fold, fit in zip(folds, fits, strict=True):
        X, y, peer = data.X[fold.train], fold.targets.T, Ridge(3 * len(fold.train))
        np.testing.assert_allclose(
            fit.predictions.T, peer.fit(X, y).predict(fold.X_test), atol=1e-4
        )
        np.testing.assert_allclose(fit.maps["weights"][0], peer.coef_[0], atol=1e-5)
        errors = [
            peer.fit(X[train], y[train, 0]).predict(X[held]) - y[held, 0]
            for train, held in split_samples(len(X), 5, fold.groups, fold.times)
        ]
        loss = np.mean(np.concatenate(errors) ** 2) / y[:, 0].var()
        assert fit.diagnostics["inner_mean"] == pytest.approx([loss], rel=1e-4)


@pytest.mark.parametrize("other_side", [False, True])
@pytest.mark.parametrize("options", [{}, {"adapt": False}])
@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_folds_together_equal_folds_that_never_saw_the_rest(
    simulate, n_classes, options, other_side
):
    data = simulate(n_classes=n_classes, effect=0.9)
    targets, model = labellings(data), Model("elasticnet", options, n_classes, MASK)
    folds = list(folds_of(data, targets, simulate(seed=1).X if other_side else None))
    for fold, fit in zip(folds, together(model, data, targets, folds), strict=True):
        alone = model.fit(data.X[fold.train], replace(fold, train=np.arange(len(fold.train))))
        np.testing.assert_allclose(fit.decisions, alone.decisions, atol=2e-3)
        np.testing.assert_allclose(fit.pattern, alone.pattern, atol=1e-3)
        np.testing.assert_allclose(fit.model.predict(fold.X_test), fit.predictions[0], atol=1e-4)
        if n_classes:
            decisions = fit.model.decision_function(fold.X_test)
            np.testing.assert_allclose(decisions, fit.decisions[0], atol=1e-3)


@pytest.mark.parametrize("spoil", [3, 1e6, np.nan])
def test_held_out_rows_and_labels_do_not_reach_a_fold(simulate, spoil):
    data = simulate()
    targets, model = labellings(data), Model("elasticnet", {}, 2, MASK)
    before = next(model.fit_folds(data.X, targets, folds_of(data, targets)))
    data.X[:20, ::2] *= spoil
    targets[:, :20] = 1
    after = next(model.fit_folds(data.X, targets, folds_of(data, targets)))
    assert "focal" in before.diagnostics["candidates"]
    np.testing.assert_allclose(after.model.coef_, before.model.coef_, atol=1e-4)
    np.testing.assert_allclose(after.model.intercept_, before.model.intercept_, atol=1e-4)


def test_dividing_the_folds_among_jobs_changes_no_bit(simulate):
    data = simulate(n_classes=3, effect=0.9)
    targets, model = labellings(data, 40), Model("elasticnet", {}, 3, MASK)
    folds = list(folds_of(data, targets))
    for fold, fit in zip(folds, together(model, data, targets, folds), strict=True):
        [apart] = model.fit_folds(data.X, targets, [fold])
        np.testing.assert_array_equal(apart.decisions, fit.decisions)
        np.testing.assert_array_equal(apart.pattern, fit.pattern)


def test_features_of_unequal_scales_are_standardised_in_each_fold(simulate):
    data = simulate()
    targets, model = labellings(data), Model("elasticnet", {"adapt": False}, 2)
    data.X *= np.geomspace(1e-3, 1e3, 200, dtype=np.float32)
    folds = list(folds_of(data, targets))
    expected = Model("elasticnet", {"adapt": False, "standardize": True}, 2).fit(data.X, folds[0])
    found = next(model.fit_folds(data.X, targets, folds))
    np.testing.assert_array_equal(found.decisions, expected.decisions)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize(("signal", "smoothness"), [("fine", 1.0), ("smooth", 0.0)])
def test_the_default_beats_ridge_on_a_focal_or_a_smooth_signal(n_classes, signal, smoothness):
    rng, mask = np.random.default_rng(0), np.ones((14, 14, 14), bool)
    noise = gaussian_filter(rng.standard_normal((520, *mask.shape)), (0, *[smoothness] * 3))
    y = np.arange(520) % n_classes if n_classes else rng.standard_normal(520)
    maps = rng.standard_normal((max(n_classes, 1), *mask.shape))
    if signal == "fine":
        maps *= np.pad(np.ones((3, 3, 3)), [(4, 7)] * 3)
    else:
        maps = gaussian_filter(maps, (0, 3, 3, 3), mode="wrap")
    maps *= 2 / np.linalg.norm(maps[:, mask], axis=1)[:, None, None, None]
    X = (noise / noise.std())[:, mask] + (np.eye(n_classes)[y] if n_classes else y[:, None]) @ maps[
        :, mask
    ]
    kind = ElasticNetClassifier if n_classes else ElasticNetRegressor
    default, plain = (
        model.fit(X[:120], y[:120], np.arange(120) // 24).score(X[120:], y[120:])
        for model in (kind(mask=mask), kind(adapt=False))
    )
    assert default > plain + 0.1


def test_few_labellings_of_autocorrelated_noise_try_the_focal_fits(monkeypatch):
    rng, entered = np.random.default_rng(0), []
    X = gaussian_filter(rng.standard_normal((240, 200)), (1.5, 0))
    targets = rng.permuted(np.tile([0, 1], (400, 20)), axis=1).repeat(6, axis=1)
    monkeypatch.setattr(focal.Focal, "fit", lambda _, Y, has: entered.extend(has.any(1)) or ())
    rows = np.arange(240)
    Model("elasticnet", {}, 2, MASK).fit(X, Fold(rows, targets, rows // 60, rows * np.nan, X, 0))
    assert 0 < sum(entered) < 0.08 * len(targets)


def test_among_many_features_a_slow_target_gets_p_values_that_hold():
    rng, rows = np.random.default_rng(0), np.arange(300)
    Z = gaussian_filter(rng.standard_normal((2048, 300)), (0, 1.5))
    Y = gaussian_filter(rng.standard_normal((300, 2000, 1)), (2, 0, 0))
    part = FoldView(View(Z - Z.mean(axis=1, keepdims=True)), rows, rows[:0], rows[:0])
    any_features = np.array([np.arange(2000), np.zeros(2000, int)])
    p_values = peaks.p_values_among_features(part, any_features, Y)
    assert np.quantile(p_values, [0.05, 0.5]) == pytest.approx([0.05, 0.5], rel=0.2)


@pytest.mark.parametrize("block", [1, 10])
def test_a_peak_is_the_feature_that_correlates_most_in_training(simulate, block):
    X, rng = simulate(p=700).X, np.random.default_rng(0)
    Y = rng.integers(2, size=(120 // block, 600, 1)).repeat(block, axis=0).astype(np.float32)
    train, rest = np.arange(25, 120), np.arange(25)
    part = FoldView(View((X - X.mean(axis=0)).T), train, rest, rest)
    [(found, _)] = peaks.find_peaks([part], Y, [Y[train].mean(axis=0)])
    varies = Y[train, :, 0].std(axis=0) > 0
    r = np.corrcoef(X[train].T, Y[train, :, 0].T[varies])[700:, :700]
    np.testing.assert_array_equal(found[varies], np.abs(r).argmax(axis=1))
    for y in (Y[:, :3, 0], Y[:, :3, 0] * np.isin(np.arange(120), train)[:, None]):
        np.testing.assert_allclose(peaks.Sums(X.T, Y).of(y), X.T @ y, atol=1e-4)


def test_splits_that_can_learn_nothing_do_not_magnify_the_predictions():
    X, y = np.random.default_rng(0).standard_normal((4, 30)), np.array([1.0, 1, 3, 3])
    predictions = ElasticNetRegressor().fit(X, y, groups=[0, 0, 1, 1]).predict(X)
    assert (np.abs(predictions - 2) <= 1).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_vanishing_penalty_gives_least_squares(simulate, dtype):
    data = simulate(p=64, n_classes=0)
    data.X, targets = data.X.astype(dtype), data.y[None]
    folds = list(folds_of(data, targets))
    model = Model("elasticnet", {"lambda_max": 1e-13, "n_lambdas": 1}, 0)
    for fold, fit in zip(folds, together(model, data, targets, folds), strict=True):
        peer = LinearRegression().fit(data.X[fold.train], fold.targets[0])
        np.testing.assert_allclose(fit.predictions[0], peer.predict(fold.X_test), atol=0.05)


def test_filters_keep_within_the_mask():
    mask = np.ones((7, 4, 3), bool)
    mask[3] = False
    left, filters = np.nonzero(mask)[0] < 3, Filters.of(mask)
    np.testing.assert_allclose(filters.sharpen @ left, 0, atol=1e-6)
    np.testing.assert_allclose(filters.smooth @ np.ones(len(left)), 1, atol=1e-6)


def test_a_mask_of_other_features_is_refused(simulate):
    data = simulate(p=30)
    with pytest.raises(InputError, match="200 voxels, but the data has 30 features"):
        ElasticNetClassifier(mask=MASK).fit(data.X, data.y)


@pytest.mark.parametrize(
    "options", [{"l1_ratio": 0}, {"n_lambdas": 1}, {"loss": "logistic"}, {"exact_tuning": True}]
)
def test_options_that_name_a_model_get_that_model(options):
    assert not Model("elasticnet", options, 2).resolved_options()["adapt"]
