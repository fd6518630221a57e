"""Studies in which a careless score lies far from chance."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from boldproof import open_results
from boldproof.inference.folds.stretches import isolate


def test_filtering_a_single_run_does_not_make_its_target_decodable(run_study):
    dataset = {"kind": "simulated", "runs": 1, "volumes": 300, "design": "event", "effect": 0}
    folder = run_study(
        dataset=dataset | {"shape": [18, 20, 18], "effect_of": "value"},
        target={"column": "value"},
        scenarios=[],
        inference={"permutations": 199},
    )
    scores = open_results(folder).details("01", "enet", "scores")["scores"]
    assert scores["r"]["null"].mean() == pytest.approx(0, abs=0.03)


def test_an_isolated_stretch_holds_nothing_of_the_rest_of_its_run(make_run):
    rng, rows = np.random.default_rng(0), np.arange(60)
    drift = np.cos(np.pi * np.outer(np.linspace(0, 1, 100), np.arange(4)))
    design, raw = replace(make_run(np.arange(100)), removed=drift), rng.standard_normal((100, 5))

    def isolated():
        cleaned = raw - drift @ np.linalg.lstsq(drift, raw)[0]
        X, targets = isolate(design, rows, cleaned, cleaned.T)
        return np.stack([X, targets.T])

    before = isolated()
    raw[60:] *= 10
    np.testing.assert_allclose(isolated(), before, atol=1e-8)
    assert before.std() > 0.8


@pytest.mark.parametrize("kind", ["elasticnet", "sklearn.svm.SVR", "sklearn.dummy.DummyRegressor"])
def test_leaving_one_value_out_does_not_anticorrelate_the_rest(run_study, tmp_path, kind):
    rng = np.random.default_rng(1)
    X, y = rng.standard_normal((30, 2_000)), rng.standard_normal(30)
    np.savez(tmp_path / "null.npz", X=X, y=y, groups=np.arange(30))
    folder = run_study(
        dataset={"kind": "arrays", "path": tmp_path / "null.npz"},
        cv={"method": "leave-one-run-out"},
        models=[{"name": "model", "kind": kind}],
        scenarios=[],
        inference={"permutations": 0},
    )
    summary = pd.read_csv(folder / "summary.tsv", sep="\t")
    assert summary.query("metric == 'r'")["mean"].item() == pytest.approx(0, abs=0.4)


@pytest.mark.parametrize(
    ("patients", "options"), [(20, {}), (20, {"class_weight": "balanced"}), (14, {})]
)
def test_class_counts_do_not_give_a_held_out_subject_away(run_study, tmp_path, patients, options):
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((40, 2_000)), rng.permutation(np.arange(40) < patients)
    np.savez(tmp_path / "null.npz", X=X, y=y, groups=np.arange(40))
    folder = run_study(
        dataset={"kind": "arrays", "path": tmp_path / "null.npz"},
        cv={"method": "leave-one-run-out"},
        models=[{"name": "svm", "kind": "sklearn.svm.SVC", **options}],
        scenarios=[],
        inference={"permutations": 9},
    )
    subject = pd.read_csv(folder / "summary.tsv", sep="\t", dtype=str)["subject"][0]
    scores = open_results(folder).details(subject, "svm", "scores")["scores"]
    for metric in ("balanced_accuracy", "auc"):
        labellings = [scores[metric]["mean"], *scores[metric]["null"]]
        assert np.mean(labellings) == pytest.approx(0.5, abs=0.1)
