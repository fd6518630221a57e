"""Studies of simulated runs: targets, sides of a fold, groups, and mistakes."""

import numpy as np
import pytest

from boldproof.config.study import parse_study
from boldproof.errors import InputError
from boldproof.planning.plan import plan_study
from boldproof.sources.kinds.simulated import SimulatedDataset
from boldproof.sources.simulation import truth
from boldproof.stages.fit import Fitted


def test_positive_is_the_class_listed_first(study, tiny):
    planted = truth(SimulatedDataset(**tiny))
    forward, back = (
        study(dataset=tiny, target={"classes": classes})
        for classes in (["face", "house"], ["house", "face"])
    )
    assert forward.map("pattern")[planted == 1].mean() > 0.1
    np.testing.assert_allclose(back.map("pattern"), -forward.map("pattern"), atol=1e-4)
    assert back.row("dice_truth")["mean"] == pytest.approx(forward.row("dice_truth")["mean"])


def test_a_continuous_target(study, tiny):
    dataset = tiny | {"design": "event", "effect_of": "value", "volumes": 160, "effect": 4}
    results = study(dataset=dataset, target={"column": "value"})
    assert results.row("r")["mean"] > 0.4
    assert results.row("r").p_value == 1 / 40
    assert results.row("dice_truth")["mean"] > 0.5


def test_the_control_is_scored_by_a_metric_of_probabilities(study, tiny):
    metric = "sklearn.metrics.log_loss"
    model = {"name": "enet", "loss": "logistic"}
    results = study(dataset=tiny, models=[model], metrics=[metric], inference={"permutations": 0})
    control = results.row(metric, "control")
    assert control.chance == pytest.approx(np.log(2), abs=0.01)
    assert results.row(metric)["mean"] < 0.5 < control["mean"]


def test_an_error_hits_the_side_that_it_is_given(study, tiny):
    """Labels that are all wrong on one side invert the score, and on both sides restore it."""
    swapped = {"error": "wrong_labels", "sweep": {"p": [1]}}
    sides = [{**swapped, "name": side, "applies_to": side} for side in ("train", "test", "both")]
    results = study(dataset=tiny, scenarios=sides, draws=1)
    clean = results.row()["mean"]
    assert clean > 0.8
    for side, expected in (("train", 1 - clean), ("test", 1 - clean), ("both", clean)):
        assert results.row(scenario=side)["mean"] == pytest.approx(expected)


def test_a_default_sweep_skips_and_lists_levels_that_the_data_exceeds(study, tiny):
    results = study(dataset=tiny | {"tsnr": 15}, scenarios=["thermal_noise"], draws=1)
    conditions = results.table("conditions", model="enet", scenario="thermal_noise")
    assert (conditions.skipped.notna() == (conditions.level > 15)).all()
    assert results.table("summary", scenario="thermal_noise").level.max() < 15


def test_a_default_sweep_skips_a_level_that_leaves_no_run(study, tiny):
    results = study(dataset=tiny | {"runs": 1, "volumes": 300}, scenarios=["fewer_runs"], draws=1)
    skipped = results.table("conditions", model="enet", scenario="fewer_runs").skipped
    assert skipped.str.contains("leaves subject 01 no run").tolist() == [True] * 3
    assert results.row()["mean"] > 0.7


def test_a_level_that_the_user_gave_is_never_skipped(study, tiny):
    scenario = {"name": "faint", "error": "thermal_noise", "sweep": {"tsnr": [500]}}
    with pytest.raises(InputError, match=r"'faint'.*500"):
        study(dataset=tiny, scenarios=[scenario], draws=1)


def test_a_level_that_earlier_errors_overshoot_is_not_plotted_as_reached(study, tiny):
    errors = [{"head_motion": {"fd": 3}}, "thermal_noise"]
    scenario = {"name": "both", "error": errors, "sweep": {"tsnr": [65]}}
    with pytest.raises(InputError, match=r"'both'.*already lower it"):
        study(dataset=tiny, scenarios=[scenario], draws=1)


def test_subjects_decoded_one_by_one_give_a_group(study, tiny):
    results = study(dataset=tiny | {"subjects": 7, "runs": 3}, inference={"permutations": 60})
    rows = results.table("summary", model="enet", metric="balanced_accuracy").set_index("subject")
    assert rows["mean"]["group"] == pytest.approx(rows["mean"].drop("group").mean())
    assert rows.p_value["group"] < 0.001
    assert results.row("dice_truth", subject="group")["mean"] > 0.6


def test_one_decoder_across_subjects(study, tiny):
    # In runs of four blocks, the filter would remove much of the effect.
    dataset, unfiltered = tiny | {"subjects": 4, "runs": 2}, {"high_pass": None}
    results = study(dataset=dataset, preprocess=unfiltered, cv={"method": "2-lnso"})
    folds = results.table("scores", model="enet", metric="balanced_accuracy")
    # So small a study repeats its folds, and four subjects can be paired in three ways.
    assert (folds.subject.tolist(), folds.fold.tolist()) == (["group"] * 6, [1, 2] * 3)
    assert results.row()["mean"] > 0.8


def test_a_costly_model_is_permuted_on_clean_data_only_yet_has_regions_throughout(study, tiny):
    model = {"name": "ridge", "kind": "sklearn.linear_model.RidgeClassifier"}
    noise = {"name": "noise", "error": "thermal_noise", "sweep": {"tsnr": [30]}}
    results = study(dataset=tiny, models=[model], scenarios=[noise], draws=1, metrics=["f1_macro"])
    assert results.row("f1_macro", "ridge").p_value == 1 / 20
    assert results.map("dseg", model="ridge").any()
    noisy = results.table("summary", model="ridge", scenario="noise")
    assert noisy.metric.tolist() == ["f1_macro", "map_r", "dice_clean", "dice_truth"]
    assert noisy.p_value.isna().all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"dataset": {"path": "nowhere"}}, "nowhere"),
        ({"target": {"classes": ["face", "hose"]}}, "hose.*house"),
        ({"cv": {"method": "5-fold"}}, "only 4 runs"),
        ({"cv": {"method": "1-lnso"}}, "needs two or more"),
        ({"metrics": ["r2"]}, "metrics: .*does not score classes"),
        ({"models": [{"name": "a", "l1_ration": 1}]}, "Model 'a': .*'l1_ratio'"),
        ({"models": [{"name": "a", "kind": "sklearn.svm.SVC", "save": True}]}, "'a': .*linear"),
        ({"metrics": ["nope"], "models": ["nada"]}, "(?s)nope.*nada"),
    ],
)
def test_mistakes_stop_the_study_before_any_job(tiny, tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        plan_study(parse_study({"dataset": tiny, "output": tmp_path, **change}))


WATCHER = """
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

class Watcher(ClassifierMixin, BaseEstimator):
    def fit(self, X, y, times):
        self.classes_, self.times_ = np.unique(y), times
        return self

    def predict(self, X):
        return np.zeros(len(X), int)

    def diagnostics(self):
        return {"trained_on": self.times_}
"""


def test_a_shift_of_the_test_side_keeps_the_gap_in_a_single_run(study, tiny, tmp_path, monkeypatch):
    (tmp_path / "watcher.py").write_text(WATCHER)
    monkeypatch.syspath_prepend(tmp_path)
    shift = {"error": "onset_shift", "sweep": {"seconds": [16]}, "applies_to": "test"}
    folder = study(
        dataset=tiny | {"runs": 1, "volumes": 400},
        models=[{"name": "watcher", "kind": "watcher.Watcher", "permutations": 0}],
        scenarios=[shift],
    )
    fits = map(Fitted.at, folder.path.glob("work/fit/Fit-*"))
    (shifted,) = (
        fitted
        for fitted in fits
        if "trained_on" in fitted.details[0].diagnostics and fitted.details[0].times[0] > 20
    )
    gaps = [
        np.abs(fold.times[:, None] - fold.diagnostics["trained_on"]).min()
        for fold in shifted.details
    ]
    assert min(gaps) == 30


def test_a_fold_that_cannot_be_fitted_skips_its_level_however_folds_share_jobs(study, tiny):
    """Three runs have enough neighbours, so only the fold of the dropped run can be fitted."""
    model = {"kind": "sklearn.neighbors.KNeighborsClassifier", "n_neighbors": 120}
    fewer = {"error": "fewer_runs", "sweep": {"share": [0.25]}, "applies_to": "train"}
    settings = {"models": [model], "scenarios": [fewer], "inference": {"permutations": 0}}
    whole, apart = (study(dataset=tiny, folds_per_job=n, **settings) for n in (4, 1))
    conditions = apart.table("conditions", model="KNeighborsClassifier", scenario="fewer_runs")
    assert conditions.skipped.str.contains("n_neighbors").tolist() == [True] * 3
    assert apart.contents() == whole.contents()
