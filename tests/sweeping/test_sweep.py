import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import load_diabetes, make_blobs
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import cross_val_score

from boldproof import sweep
from boldproof.errors import InputError
from boldproof.injection import Array, Constant, GaussianNoise, Missing, Series
from boldproof.sweeping import Model, print_results, summarise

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


def test_workers_change_nothing():
    def run(n_jobs):
        models = {"trees": Model(ExtraTreesClassifier(), {"n_estimators": [1, 2, 3]})}
        table = sweep((X, y), NOISE, {"std": 5}, models, cv=2, n_jobs=n_jobs, progress=False)
        return table.filter(regex="^(?!time_)")

    pd.testing.assert_frame_equal(run(1), run(2))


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
    ],
)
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
