import os
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import load_diabetes, make_blobs
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_info, threadpool_limits

from boldproof import sweep
from boldproof.errors import InputError
from boldproof.injection import Array, Constant, GaussianNoise, Missing, Series
from boldproof.sweeping import Model, print_results, summarise, workers

X, y = make_blobs(120, 6, centers=3, cluster_std=3, random_state=0)
GROUPS = np.arange(120) // 30
NOISE = Series(Array(GaussianNoise(std="std")))
QUIET = {"n_jobs": 1, "progress": False}


def sides(train, test):
    return {"train": np.nan if train is None else train[0], "test": test[0]}


def test_clean_scores_are_scikit_learns():
    models = {
        "class": Model(RidgeClassifier(), {"alpha": [1, 1e5]}, scoring="f1_macro"),
        "value": Ridge(),
    }
    table = sweep((X, y), NOISE, {"std": [0, 20]}, models, groups=GROUPS, cv=4, draws=2, **QUIET)
    assert len(table) == 2 * 2 * 3 * 4
    clean = table.query("std == 0 and draw == 1")
    for rows, model, score in [
        (clean.query("param_alpha == 1e5"), RidgeClassifier(1e5), "f1_macro"),
        (clean.query("model == 'value'"), Ridge(), "r2"),
    ]:
        expected = cross_val_score(
            model, X, y, cv=[(k != GROUPS, k == GROUPS) for k in range(4)], scoring=score
        )
        np.testing.assert_allclose(sorted(rows[score]), sorted(expected))
    assert (table[["time_error", "time_model"]] > 0).all(axis=None)


@pytest.mark.parametrize("applies_to", ["both", "train", "test"])
def test_it_gives_the_workflows_numbers(applies_to, run_study, tmp_path):
    np.savez(tmp_path / "blobs.npz", X=X, y=y, groups=GROUPS)
    levels = {"std": [3, 9]}
    folder = run_study(
        dataset={"kind": "arrays", "path": tmp_path / "blobs.npz", "ordered": True},
        models=[
            {"name": "ridge", "kind": "sklearn.linear_model.RidgeClassifier"},
            {"name": "trees", "kind": "sklearn.ensemble.ExtraTreesClassifier", "n_estimators": 2},
        ],
        scenarios=[{"error": "gaussian_noise", "sweep": levels, "applies_to": applies_to}],
        metrics=["balanced_accuracy"],
        inference={"permutations": 0},
        draws=2,
        seed=5,
    )
    models = {"ridge": RidgeClassifier(), "trees": ExtraTreesClassifier(2)}
    same = {"name": "gaussian_noise", "seed": 5, "draws": 2, "applies_to": applies_to}
    table = sweep((X, y), NOISE, levels, models, groups=GROUPS, **same, **QUIET)
    scores = pd.read_csv(folder / "scores.tsv", sep="\t").query("metric == 'balanced_accuracy'")
    both = table.merge(scores.rename(columns={"level": "std"}), on=["model", "std", "draw", "fold"])
    assert len(both) == 32
    assert both["value"].nunique() > 15
    np.testing.assert_allclose(both["balanced_accuracy"], both["value"], atol=1e-5)


@pytest.mark.parametrize("cv", [None, 3])
def test_it_has_the_workflows_folds(cv, run_study, tmp_path):
    groups = np.arange(120) // 10
    np.savez(tmp_path / "blobs.npz", X=X, y=X.sum(axis=1) + y, groups=groups)
    folder = run_study(
        dataset={"kind": "arrays", "path": tmp_path / "blobs.npz"},
        models=["sklearn.linear_model.Ridge"],
        cv={"method": f"{cv}-fold" if cv else None},
        inference={"permutations": 0},
        seed=5,
    )
    data, same = (X, X.sum(axis=1) + y), {"groups": groups, "cv": cv, "seed": 5}
    table = sweep(data, NOISE, {"std": 0}, {"m": Ridge()}, **same, **QUIET)
    scores = pd.read_csv(folder / "scores.tsv", sep="\t").query("metric == 'mse'")
    np.testing.assert_allclose(table["mse"], scores.sort_values("fold")["value"], rtol=1e-3)


@pytest.mark.filterwarnings("ignore:y_pred contains classes not in y_true")
def test_scores_of_named_classes_and_several_outputs_are_scikit_learns():
    names = np.array(["b", "a", "c"])[y]
    for model, target, test, score in [
        (RidgeClassifier(), names, names != "a", "balanced_accuracy"),
        (Ridge(), np.column_stack([y, y**2]), GROUPS == 0, "r2"),
    ]:
        data = X[test] + 3, target[test]
        table = sweep(data, NOISE, {"std": 0}, {"m": model}, train=(X, target), **QUIET)
        assert table.loc[0, score] == pytest.approx(get_scorer(score)(model.fit(X, target), *data))


def test_a_model_that_exits_costs_only_its_own_rows():
    with pytest.warns(UserWarning, match=r"1 of 2 rows failed.*sys.exit\(\) was called"):
        sweep(X, NOISE, {"std": 0}, {"a": lambda train, test: sys.exit(), "b": sides}, **QUIET)


def test_workers_change_nothing(monkeypatch):
    def run(n_jobs):
        models = {
            "trees": Model(ExtraTreesClassifier(), {"n_estimators": [1, 2, 3]}),
            "clean": Model(ExtraTreesClassifier(2), clean_train=True),
        }
        table = sweep((X, y), NOISE, {"std": 5}, models, cv=2, n_jobs=n_jobs, progress=False)
        return table.filter(regex="^(?!time_)")

    monkeypatch.setattr(workers, "START_UP_SECONDS", 0)
    monkeypatch.setattr(workers, "SHORTEST_SAMPLE_SECONDS", 0)
    for n_jobs in (2, "auto"):
        pd.testing.assert_frame_equal(run(1), run(n_jobs))


@pytest.mark.parametrize("n_jobs", [1, "auto"])
def test_a_model_has_one_thread_so_that_its_sums_round_alike(n_jobs):
    def most_threads(*sides):
        return max(pool["num_threads"] for pool in threadpool_info())

    with threadpool_limits(2):
        table = sweep(X, NOISE, {"std": 1}, {"m": most_threads}, n_jobs=n_jobs, progress=False)
        assert (set(table["score"]), most_threads()) == ({1}, 2)


@pytest.mark.skipif(joblib.cpu_count() < 2, reason="One core needs no workers.")
@pytest.mark.parametrize(("start_up", "done_here"), [(0, 1), (np.inf, 6)])
def test_workers_take_over_only_where_that_pays(monkeypatch, start_up, done_here):
    monkeypatch.setattr(workers, "START_UP_SECONDS", start_up)
    monkeypatch.setattr(workers, "SHORTEST_SAMPLE_SECONDS", 0)
    models = {"m": lambda train, test: os.getpid()}
    table = sweep(X, NOISE, {"std": [1, 2]}, models, cv=3, progress=False)
    assert len(table) == 6
    assert (table["score"] == os.getpid()).sum() == done_here


def test_a_model_of_clean_data_is_fitted_once_a_fold_and_scores_as_if_refitted():
    class Counted(RidgeClassifier):
        def fit(self, X, y):
            fits.append(self.alpha)
            return super().fit(X, y)

    fits, alphas = [], np.logspace(0, 5, 6)
    models = {"m": Model(Counted(), {"alpha": alphas})}
    options = {"cv": 3, "draws": 2, "applies_to": "test", "keep_data": True}
    table = sweep((X, y), NOISE, {"std": [4, 12]}, models, **options, **QUIET)
    assert fits == alphas.repeat(3).tolist()
    assert table["param_alpha"].tolist() == 4 * fits
    for row in table.itertuples():
        rest = np.delete(X, row.test_rows, axis=0), np.delete(y, row.test_rows)
        assert row.accuracy == RidgeClassifier(row.param_alpha).fit(*rest).score(*row.test_data)


def test_a_clean_fit_that_fails_says_why_in_each_row():
    models = {"m": Model(RidgeClassifier(), {"alpha": [-1, 1]}, clean_train=True)}
    with pytest.warns(UserWarning, match="2 of 4 rows failed.*alpha"):
        table = sweep((X, y), NOISE, {"std": [0, 1]}, models, train=(X, y), **QUIET)
    assert table["accuracy"].notna().tolist() == [False, True, False, True]


def test_the_seed_decides_shuffled_folds():
    cv = KFold(3, shuffle=True)
    first, again, other = (
        sweep(X, NOISE, {"std": 0}, {"m": sides}, cv=cv, seed=seed, **QUIET)["test_rows"][
            0
        ].tolist()
        for seed in (0, 0, 1)
    )
    assert first == again != other
    assert cv.random_state is None


def test_a_numpy_number_of_folds_keeps_groups_whole():
    groups = np.arange(120) % 4
    table = sweep(X, NOISE, {"std": 0}, {"m": sides}, cv=np.int64(4), groups=groups, **QUIET)
    assert [len(set(groups[rows])) for rows in table["test_rows"]] == [1] * 4


@pytest.mark.parametrize("cv", [None, 3])
@pytest.mark.parametrize("patients", [4, 10])
def test_guessing_scores_chance_where_each_group_has_one_class(patients, cv):
    subject = np.arange(120) // 6
    diagnosis = np.where(subject < patients, "patient", "control")
    models = {"guess": DummyClassifier()}
    table = sweep((X, diagnosis), NOISE, {"std": 0}, models, groups=subject, cv=cv, **QUIET)
    assert table["balanced_accuracy"].tolist() == [0.5] * (cv or patients)
    assert sum(len(set(subject[rows])) for rows in table["test_rows"]) == 20
    assert sorted(np.concatenate(table["test_rows"])) == list(range(120))


def test_early_stopping_across_groups_is_explained():
    models = {"m": MLPClassifier(early_stopping=True)}
    with pytest.warns(UserWarning, match="Turn `early_stopping` off"):
        sweep((X, y), NOISE, {"std": 0}, models, groups=GROUPS, **QUIET)


@pytest.mark.parametrize(
    ("options", "clean_train", "expected"),
    [
        ({"train": [1]}, False, [9, 9]),
        ({"train": [1]}, True, [1, 9]),
        ({"train": [1], "applies_to": "train"}, False, [9, 2]),
        ({"train": [1], "applies_to": "test"}, False, [1, 9]),
        ({}, False, [np.nan, 9]),
    ],
)
def test_errors_reach_the_side_that_was_asked_for(options, clean_train, expected):
    models = {"m": Model(sides, clean_train=clean_train)}
    table = sweep([2], Array(Constant("v")), {"v": [9]}, models, **options, **QUIET)
    np.testing.assert_array_equal(table.loc[0, ["train", "test"]].tolist(), expected)


def test_training_and_test_data_have_their_own_noise():
    row = sweep([0], NOISE, {"std": 1}, {"m": sides}, train=[0], **QUIET).iloc[0]
    assert row["train"] != row["test"]


def test_clusterers_need_no_training_data():
    tight = make_blobs(60, 4, centers=3, cluster_std=0.1, random_state=0)
    pictures = tight[0].reshape(60, 2, 2), tight[1]
    table = sweep(pictures, NOISE, {"std": [0, 99]}, {"m": AgglomerativeClustering(3)}, **QUIET)
    assert table["ari"].tolist() == pytest.approx([1, 0], abs=0.1)


def test_other_estimators_score_themselves_and_none_is_a_setting():
    models = {"m": Model(PCA(), [{"n_components": 2}, {"n_components": None}, {"whiten": True}])}
    table = summarise(sweep(X, NOISE, {"std": 0}, models, **QUIET))
    assert table["settings"].tolist() == ["n_components=2", "n_components=None", "whiten=True"]
    assert table.loc[0, "score"] == pytest.approx(PCA(2).fit(X).score(X))


def test_a_preprocessor_adds_columns_and_no_model_changes_anothers_data():
    def fill(train, test):
        return train, np.nan_to_num(test), {"n_missing": np.isnan(test).sum()}

    def vandal(train, test):
        test += 5
        return test.sum()

    models = {"a": vandal, "b": vandal}
    table = sweep(
        np.ones(4),
        Array(Missing("p")),
        [{"p": 1}],
        models,
        preprocessor=fill,
        keep_data=True,
        **QUIET,
    )
    assert table[["n_missing", "score"]].to_numpy().tolist() == [[4, 20], [4, 20]]
    assert np.isnan(table.loc[1, "test_data"]).all()


def test_a_failing_model_costs_only_its_own_rows(capsys):
    models = {"ridge": RidgeClassifier(), "mean": lambda train, test: np.isnan(test[0]).mean()}
    with pytest.warns(UserWarning, match="2 of 8 rows failed.*'ridge'"):
        table = sweep((X, y), Array(Missing("p")), {"p": [0, 1]}, models, cv=2, **QUIET)
    assert table["failure"].notna().tolist() == [False] * 4 + [True, True, False, False]
    assert summarise(table)["failed"].tolist() == [0, 0, 2, 0]
    print_results(table)
    printed = capsys.readouterr().out.split("\n\n")
    assert printed[1].split() == ["mean", "p", "score", "0", "0", "1", "1"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"errors": {"sd": [1]}}, "looked up as 'std'"),
        ({"errors": {"std": [1], "mean": [1]}}, "No filter looks up 'mean'"),
        ({"errors": {"std": []}}, "lists of values"),
        ({"models": {"m": RidgeClassifier()}}, "learns from labels"),
        ({"models": {"m": RidgeClassifier}}, "Give an estimator"),
        ({"cv": 3, "train": (X, y)}, "Leave `train` out"),
        ({"applies_to": "train"}, "no training data"),
        ({"groups": y, "models": {"m": RidgeClassifier()}}, "one class has only 1"),
        ({"cv": KFold(3), "groups": GROUPS}, "trains and tests on samples of one group"),
    ],
)
@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
def test_mistakes_are_refused_before_any_work(changes, message):
    given = {"data": (X, y), "tree": NOISE, "errors": {"std": [1]}, "models": {"m": sides}}
    with pytest.raises(InputError, match=message):
        sweep(**given | changes)


@pytest.mark.parametrize(
    ("data", "model", "score"),
    [(load_diabetes(return_X_y=True), Ridge(), "r2"), ((X, y), RidgeClassifier(), "accuracy")],
)
def test_a_number_of_folds_means_what_it_does_in_scikit_learn(data, model, score):
    table = sweep(data, NOISE, {"std": 0}, {"m": model}, cv=5, **QUIET)
    np.testing.assert_allclose(table[score], cross_val_score(model, *data, cv=5))
