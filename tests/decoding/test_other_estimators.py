import sys
from dataclasses import replace
from types import ModuleType

import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import BaggingRegressor, HistGradientBoostingRegressor
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import has_fit_parameter

from boldproof.decoding.models import Model
from boldproof.errors import InputError


class Recorder(RegressorMixin, BaseEstimator):
    def __init__(self, answer=0.0):
        self.answer = answer

    def fit(self, X, y, groups=None, times=None):
        self.seen_ = groups, times
        return self

    def predict(self, X):
        return np.full(len(X), self.answer)

    def explain(self, X):
        return {"shap": X[:1]}

    def diagnostics(self):
        return {"epochs": np.arange(3)}


@pytest.fixture
def published(monkeypatch):
    """The import path of an object, as if it were in a user's module."""
    monkeypatch.setitem(sys.modules, "my_models", module := ModuleType("my_models"))

    def published(found):
        module.model = found
        return "my_models.model"

    return published


@pytest.fixture
def data(simulate):
    return simulate(p=10, n_classes=0)


def test_a_users_class_gets_the_groups_and_gives_its_extras(data, fit_fold, published):
    fit = fit_fold(data, published(Recorder), answer=2.0)
    assert (fit.predictions == 2).all()
    np.testing.assert_array_equal(fit.model.seen_[0], data.groups[20:])
    np.testing.assert_array_equal(fit.maps["shap"], data.X[:1])
    assert len(fit.diagnostics["epochs"]) == 3


def test_a_pipelines_steps_get_their_options_and_the_groups(data, fit_fold, published):
    kind = published(make_pipeline(StandardScaler(), Recorder()))
    fit = fit_fold(data, kind, recorder__answer=3.0)
    assert (fit.predictions == 3).all()
    np.testing.assert_array_equal(fit.model[-1].seen_[0], data.groups[20:])


@pytest.mark.parametrize(
    ("estimator", "inner"),
    [
        (RidgeCV(), lambda model: model),
        (make_pipeline(StandardScaler(), RidgeCV(cv=3)), lambda model: model[-1]),
        (GridSearchCV(Ridge(), {"alpha": [1, 2]}, cv=KFold(shuffle=True)), lambda model: model),
    ],
)
def test_inner_splits_become_whole_runs(data, fit_fold, published, estimator, inner):
    splits, groups = inner(fit_fold(data, published(estimator)).model).cv, data.groups[20:]
    assert len(splits) >= 3
    assert not any(set(groups[train]) & set(groups[held]) for train, held in splits)


@pytest.mark.skipif(
    not has_fit_parameter(HistGradientBoostingRegressor, "X_val"), reason="needs scikit-learn 1.7"
)
def test_early_stopping_watches_a_whole_run(data, fit_fold, published):
    class Watched(HistGradientBoostingRegressor):
        def fit(self, X, y, X_val=None, y_val=None):
            self.watched_ = y_val
            return super().fit(X, y, X_val=X_val, y_val=y_val)

    fit = fit_fold(data, published(Watched), early_stopping=True, max_iter=2)
    np.testing.assert_array_equal(fit.model.watched_, data.y[data.groups == 5])


def test_splits_that_cannot_be_replaced_are_refused(published):
    with pytest.raises(InputError, match="RidgeCV cross-validates inside BaggingRegressor"):
        Model(published(BaggingRegressor(RidgeCV())), {}, 0).check()
    with pytest.raises(InputError, match="Turn `early_stopping` off"):
        Model("sklearn.linear_model.SGDRegressor", {"early_stopping": True}, 0).check()
    with pytest.raises(InputError, match="Turn `n_iter_no_change` off"):
        Model("sklearn.ensemble.GradientBoostingRegressor", {"n_iter_no_change": 2}, 0).check()


def test_the_folds_seed_decides_a_random_model(data, make_fold, fit_fold):
    def predictions(seed, **options):
        fold = replace(make_fold(data), seed=seed)
        return fit_fold(data, "sklearn.tree.ExtraTreeRegressor", fold, **options).predictions

    assert (predictions(0) != predictions(1)).any()
    np.testing.assert_array_equal(predictions(0, random_state=1), predictions(1))


def test_weights_are_traced_through_selection_but_not_rotation(data, fit_fold, published):
    data.X = data.X[:, ::-1]
    selecting = published(lambda: make_pipeline(SelectKBest(f_regression, k=5), Ridge()))
    assert list(np.flatnonzero(fit_fold(data, selecting).maps["weights"])) == [5, 6, 7, 8, 9]
    assert not fit_fold(data, published(make_pipeline(PCA(), Ridge()))).maps


def test_pairwise_weights_are_not_passed_off_as_a_classs(simulate, fit_fold):
    assert not fit_fold(simulate(p=10, n_classes=3), "sklearn.svm.SVC", kernel="linear").maps


@pytest.mark.parametrize("n_classes", [3, 4])
def test_a_class_missing_from_training_has_weights_of_zero(simulate, fit_fold, n_classes):
    data = simulate(p=10, n_classes=n_classes, effect=3)
    data.y[20:][data.y[20:] == 1] = 0
    fit = fit_fold(data, "sklearn.linear_model.LogisticRegression")
    weights = fit.maps["weights"]
    assert weights.shape == (n_classes, 10)
    assert not weights[1].any()
    np.testing.assert_allclose(weights[-1], fit.model.coef_[-1], rtol=1e-6)


def test_class_limits_drop_whole_groups(simulate, make_fold, fit_fold, published):
    class Counter(DummyClassifier):
        def fit(self, X, y, groups=None):
            self.groups_ = groups
            return super().fit(X, y)

    data = simulate(p=10)
    data.y = data.groups % 2
    fold = replace(make_fold(data), class_limits=np.array([[40, 40]]))
    model = fit_fold(data, published(Counter), fold).model
    assert model.class_prior_.tolist() == [0.5, 0.5]
    assert np.unique(model.groups_, return_counts=True)[1].tolist() == [20] * 4


def test_failures_are_named(data, fit_fold, published):
    fit = fit_fold(data, "sklearn.linear_model.Lasso", alpha=1e-4, max_iter=1)
    assert "did not converge" in fit.warnings[0]
    with pytest.raises(InputError, match="diverged"):
        fit_fold(data, published(Recorder), answer=np.nan)
