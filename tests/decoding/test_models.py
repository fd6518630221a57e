import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from boldproof.decoding.linear import training
from boldproof.decoding.linear.ridge import procedure
from boldproof.decoding.models import Model
from boldproof.errors import InputError

MODELS = [
    ("elasticnet", {}),
    ("elasticnet", {"l1_ratio": 0.001}),
    ("elasticnet", {"loss": "logistic"}),
    ("elasticnet", {"l1_ratio": 0.5, "n_lambdas": 10}),
    ("sklearn.linear_model.RidgeClassifierCV", {"alphas": [1, 100]}),
    ("sklearn.ensemble.ExtraTreesClassifier", {"n_estimators": 10}),
]
every_model = pytest.mark.parametrize(("kind", "options"), MODELS)


@every_model
@pytest.mark.parametrize("n_classes", [2, 3])
def test_results_have_the_promised_layout(simulate, make_fold, kind, options, n_classes):
    data = simulate(p=30, n_classes=n_classes, effect=3)
    fold, outputs = make_fold(data, n_permuted=2), n_classes if n_classes > 2 else 1
    fit = Model(kind, options, n_classes).fit(data.X, fold)
    assert fit.decisions.shape == (3, 20, outputs)
    assert fit.pattern.shape == (outputs, 30)
    assert (fit.predictions[0] == data.y[:20]).mean() >= 0.8
    decided = fit.decisions.argmax(axis=2) if n_classes > 2 else fit.decisions[..., 0] > 0
    np.testing.assert_array_equal(fit.predictions, decided)
    np.testing.assert_array_equal(fit.predictions[0], fit.model.predict(fold.X_test))
    if fit.probabilities is not None:
        np.testing.assert_array_equal(fit.predictions, fit.probabilities.argmax(axis=2))
    assert not fit.warnings


@every_model
def test_test_rows_do_not_reach_the_model(simulate, fit_fold, kind, options):
    data = simulate(p=130)
    before = fit_fold(data, kind, **options)
    data.X[:20] *= 50
    data.X[3, 7], data.y[:20] = np.nan, 0
    after = fit_fold(data, kind, **options)
    np.testing.assert_array_equal(after.pattern, before.pattern)
    np.testing.assert_equal(after.maps, before.maps)
    np.testing.assert_array_equal(
        after.model.predict(data.X[20:]), before.model.predict(data.X[20:])
    )


@every_model
def test_batching_folds_changes_no_bit(simulate, make_fold, kind, options):
    data = simulate(p=30)
    folds = [make_fold(data, run, n_permuted=1) for run in range(2)]
    model = Model(kind, options, 2)
    together = [model.fit(data.X, fold) for fold in folds][1]
    alone = Model(kind, options, 2).fit(data.X, folds[1])
    np.testing.assert_array_equal(together.decisions, alone.decisions)
    np.testing.assert_array_equal(together.pattern, alone.pattern)


@pytest.mark.parametrize("options", [{}, {"l1_ratio": 0.001}])
@pytest.mark.parametrize(("n_classes", "p"), [(0, 30), (0, 200), (2, 200), (3, 30)])
def test_a_permuted_labelling_is_treated_as_if_it_were_real(
    simulate, make_fold, fit_fold, monkeypatch, n_classes, p, options
):
    monkeypatch.setattr(training, "_BATCH_FLOOR", 2000)
    monkeypatch.setattr(procedure, "_BATCH", 400)
    data = simulate(p=p, n_classes=n_classes, shares=[0.3, 0.7] if n_classes == 2 else None)
    fold = make_fold(data, n_permuted=8)
    fold.targets[5] = fold.targets[0]  # One that finds the signal, in a later batch.
    together = fit_fold(data, fold=fold, **options)
    for row, labelling in enumerate(fold.targets):
        alone = fit_fold(data, fold=replace(fold, targets=labelling[None]), **options)
        np.testing.assert_allclose(alone.decisions[0], together.decisions[row], atol=1e-3)


@pytest.mark.parametrize("p", [30, 200])
@pytest.mark.parametrize("kind", ["elasticnet", "sklearn.linear_model.Ridge"])
def test_pattern_weights_and_predictions_are_one_model(simulate, fit_fold, kind, p):
    data = simulate(p=p, n_classes=0)
    fit = fit_fold(data, kind)
    outputs = data.X @ fit.maps["weights"][0]
    assert np.ptp(fit.predictions[0] - outputs[:20]) < 1e-4
    expected = np.corrcoef(outputs[20:], data.X[20:].T)[0, 1:]
    np.testing.assert_allclose(fit.pattern[0], expected, atol=1e-4)


def test_tuning_is_not_fooled_by_noise_that_a_run_shares(simulate, fit_fold):
    data, rng = simulate(effect=0), np.random.default_rng(1)
    data.X = 0.1 * data.X + rng.standard_normal((24, 200), np.float32).repeat(5, axis=0)
    data.y = np.tile([0, 1], 12).repeat(5)
    assert fit_fold(data).diagnostics["inner_mean"].max() < 0.4
    data.groups[20:] = 1 + np.arange(100) % 5
    assert fit_fold(data).diagnostics["inner_mean"].max() > 0.9


@every_model
def test_flawed_features_are_filled_in_and_named(simulate, fit_fold, kind, options):
    data = simulate(p=12, effect=3)
    data.X[:, 8], data.X[:, 9], data.X[::7, 0], data.X[30, 10] = 0.1, np.nan, np.nan, np.inf
    fit = fit_fold(data, kind, **options)
    assert (fit.predictions[0] == data.y[:20]).mean() >= 0.9
    assert not fit.pattern[..., 8:10].any()
    assert "3 of 12 features" in fit.warnings[0]


@every_model
@pytest.mark.parametrize("p", [5, 200])
def test_constant_features_are_named(simulate, fit_fold, kind, options, p):
    data = simulate(p=p)
    data.X[:] = 0.3
    fit = fit_fold(data, kind, **options)
    assert "Every feature is constant" in fit.warnings[0]
    assert np.isfinite(fit.decisions).all()


@every_model
def test_a_class_missing_from_training_is_named_and_never_predicted(
    simulate, fit_fold, kind, options
):
    data = simulate(p=12, n_classes=3, effect=3)
    data.y[20:][data.y[20:] == 1] = 0
    fit = fit_fold(data, kind, **options)
    assert "2 of the 3 classes" in fit.warnings[0]
    assert set(fit.predictions[0]) == set(fit.decisions[0].argmax(axis=1)) == {0, 2}


@every_model
@pytest.mark.parametrize("n_classes", [2, 3])
def test_one_class_stops_the_real_labelling_but_not_a_permuted_one(
    simulate, make_fold, fit_fold, kind, options, n_classes
):
    data = simulate(p=12, n_classes=n_classes)
    fold = make_fold(data, n_permuted=2)
    fold.targets[1], fold.targets[2] = 0, 1
    fit = fit_fold(data, kind, fold, **options)
    np.testing.assert_array_equal(fit.predictions[1:], [[0] * 20, [1] * 20])
    assert not fit.warnings
    with pytest.raises(InputError, match="only one class"):
        fit_fold(data, kind, replace(fold, targets=fold.targets[1:]), **options)


def test_a_fit_that_cannot_work_says_why(simulate, fit_fold):
    data = simulate()
    assert "did not converge" in fit_fold(data, l1_ratio=0.001, max_iter=1, tol=1e-7).warnings[0]
    empty = fit_fold(data, l1_ratio=0.001, lambda_max=1e4, n_lambdas=1)
    assert "every weight to zero" in empty.warnings[0]


@pytest.mark.parametrize(
    ("kind", "options", "n_classes", "message"),
    [
        ("elasticnt", {}, 2, "Did you mean 'elasticnet'"),
        ("elasticnet", {"l1_ration": 1}, 2, "Did you mean 'l1_ratio'"),
        ("elasticnet", {"n_splits": 1}, 2, "2 or more"),
        ("elasticnet", {"loss": "logistic"}, 0, "continuous"),
        ("elasticnet", {"adapt": True, "l1_ratio": 0.5}, 2, "needs `l1_ratio: 0`"),
        ("mlp", {"drop_out": 0.1}, 2, "Did you mean 'dropout'"),
        ("cnn", {"dropout": 2}, 0, "below 1"),
        ("sklearn.svm.SVR", {}, 2, "not a classifier"),
        ("sklearn.svm.SVC", {}, 0, "not a regressor"),
        ("sklearn.svm.SVC", {"C": -1}, 2, "'C' parameter"),
        ("sklearn.svm.SVC", {"kernal": "rbf"}, 2, "Did you mean 'kernel'"),
        ("sklearn.svm.Nothing", {}, 2, "Cannot import"),
        ("math.pi", {}, 2, "not a scikit-learn estimator"),
    ],
)
def test_check_names_the_fault(kind, options, n_classes, message):
    with pytest.raises(InputError, match=message):
        Model(kind, options, n_classes).check()


def test_resolved_options_are_json_with_defaults():
    options = Model("elasticnet", {"n_splits": 3}, 2).resolved_options()
    assert json.loads(json.dumps(options)).items() >= {"n_splits": 3, "l1_ratio": 0}.items()
    assert Model("elasticnet", {}, 2).cheap_permutations
    assert not Model("elasticnet", {"l1_ratio": 0.5}, 2).cheap_permutations


def test_heavy_libraries_load_only_where_needed():
    script = """
import sys, numpy as np
from boldproof.decoding.fold import Fold
from boldproof.decoding.models import Model
X, rows = np.random.default_rng(0).standard_normal((40, 60)), np.arange(40)
fold = Fold(rows, rows[None] % 2, rows // 10, rows * np.nan, X, 0)
Model("elasticnet", {}, 2).fit(X, fold)
print({"sklearn", "numba"} & set(sys.modules))
sys.modules["tensorflow"] = None
try:
    Model("mlp", {}, 2).check()
except ValueError as error:
    print(error)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stdout.startswith("set()")
    assert 'pip install ".[networks]"' in done.stdout
