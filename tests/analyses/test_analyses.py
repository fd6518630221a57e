"""Several analyses in one study."""

import re

import pandas as pd
import pytest
import yaml

from boldproof.cli.checking.overview import check_study
from boldproof.config.study import parse_study
from boldproof.errors import InputError
from boldproof.planning.layers import Origin
from boldproof.planning.plan import plan_study, run_in_process, run_plan

STUDY = {
    "dataset": {"path": "data"},
    "target": {"column": "kind", "classes": ["a", "b", "c"], "lag": 4},
    "preprocess": {"smoothing": 6, "confounds": "motion", "mask": {"brain": "computed"}},
    "models": ["elasticnet", "mlp"],
    "rois": {"one": "one.nii", "two": "two.nii"},
    "scenarios": ["thermal_noise"],
}
NOISE = {"error": "thermal_noise", "sweep": {"tsnr": [10]}}
SCORES = ["subject", "model", "scenario", "level", "metric", "mean", "ci_low", "p_value"]


def alone(**changes):
    return parse_study(STUDY | {"analyses": [{"name": "x", **changes}]}).each_analysis()["x"]


def test_mappings_merge_and_lists_replace():
    study = alone(
        target={"classes": ["b", "a"]},
        preprocess={"mask": {"min_coverage": 0.5}},
        models=["mlp"],
        rois={"three": "three.nii"},
    )
    assert (study.target.column, study.target.classes, study.target.lag) == ("kind", ("b", "a"), 4)
    assert (study.preprocess.smoothing, study.preprocess.mask.brain) == (6, "computed")
    assert [model.name for model in study.models] == ["mlp"]
    assert list(study.kinds["rois"].rois) == ["three"]


def test_null_takes_a_setting_back():
    study = alone(
        preprocess={"smoothing": None, "confounds": None, "high_pass": None}, models=None, rois=None
    )
    assert (study.preprocess.smoothing, study.preprocess.confounds) == (None, "auto")
    assert study.preprocess.high_pass is None  # as in a study, where it turns the filter off
    assert ([model.name for model in study.models], study.kinds) == (["enet"], {})


def test_another_source_of_values_clears_the_classes():
    target = alone(target={"function": "own.value"}).target
    assert (target.column, target.classes, target.lag) == (None, None, 4)


@pytest.mark.parametrize("costly", [{"lags": [0, 2]}, {"rois": "atlas"}])
def test_lags_and_parcels_have_only_the_scenarios_that_they_list(costly):
    assert len(alone().scenarios) == 1
    assert alone(**costly).scenarios == ()
    assert len(alone(**costly, scenarios=["head_motion"]).scenarios) == 1


@pytest.mark.parametrize(
    ("analyses", "message"),
    [
        ([{"name": "x", "seed": 1}], "'seed' is the same for all analyses"),
        ([{"name": "x"}, {"name": "X"}], "two analyses are called 'x'"),
        ([{"lags": [1]}], r"analyses\[1\].name: this key is required"),
        ([{"name": "x", "roi": {}}], "(?s)Analysis 'x'.*unknown key 'roi'.*rois"),
        ([{"name": "x", "comparisons": []}], "Move it to the top level"),
        ([{"name": "x", "lags": [1, 99]}], r"lags\[2\]: must be at most 30"),
        ([{"name": "x", "rois": ["a.nii"]}], "rois: name each ROI"),
        ([{"name": "x", "rois": {"a": {"labels": 1}}}], "rois.a.region: this key is required"),
    ],
)
def test_a_mistake_is_named(analyses, message):
    with pytest.raises(InputError, match=message):
        parse_study(STUDY | {"analyses": analyses})


def test_each_analysis_scores_as_a_study_of_its_own(run, scans):
    common = {"dataset": scans, "scenarios": [NOISE], "draws": 1}
    changes = {
        "raw": {"preprocess": {"confounds": "none"}},
        "blocks": {"target": {"samples": "block"}, "scenarios": []},
    }
    together = run(**common, analyses=[{"name": name, **own} for name, own in changes.items()])
    for name, own in changes.items():
        apart = run(**common | own)
        rows = together.summary.query("analysis == @name").reset_index()
        pd.testing.assert_frame_equal(rows[SCORES], apart.summary[SCORES])
        assert (together.map(analysis=name).get_fdata() == apart.map().get_fdata()).all()
        assert f"analysis-{name}" in together.find_map(analysis=name).name
        assert "analysis" not in apart.find_map().name


def test_adding_or_renaming_an_analysis_refits_nothing_else(maps, tmp_path):
    def fits(*analyses):
        given = maps.study | {"output": tmp_path / "out", "analyses": analyses}
        study = parse_study(given | {"inference": {"permutations": 5, "null_maps": 1}})
        plan = plan_study(study, Origin(tmp_path / "study.yaml"))
        due = [step.label for step in plan.pending() if step.job.rule in ("fit", "segment")]
        run_plan(plan, report=False)
        return {re.search("analysis-([a-z]+)", label)[1] for label in due}

    front = maps.save("front.nii", maps.parcels == 1)
    assert fits() == {"main"}
    assert fits({"name": "a"}) == set()
    assert fits({"name": "b", "rois": {"x": front}}, {"name": "a"}) == {"b"}
    assert fits({"name": "c"}, {"name": "d", "rois": {"y": front}}) == set()


def test_a_second_study_may_add_analyses_but_not_drop_them(maps, tmp_path):
    def study(*analyses):
        quick = {"output": tmp_path / "out", "inference": {"permutations": 0, "null_maps": 1}}
        return parse_study(maps.study | quick | {"analyses": analyses})

    rois = {"name": "b", "rois": {"x": maps.save("x.nii", maps.parcels == 1)}}
    run_in_process(study({"name": "a"}, rois), report=False)
    second = Origin(tmp_path / "second.yaml")
    plan_study(study(rois, {"name": "c"}, {"name": "d", "cv": {"method": "2-fold"}}), second)
    with pytest.raises(InputError, match="an analysis that this study lacks"):
        plan_study(study({"name": "a"}), second)


def test_check_lists_each_analysis(scans, tmp_path):
    analyses = [{"name": "first"}, {"name": "late", "lags": [4, 8], "cv": {"method": "2-fold"}}]
    given = {"dataset": scans, "output": str(tmp_path / "out"), "analyses": analyses}
    (file := tmp_path / "study.yaml").write_text(yaml.safe_dump(given))
    text = check_study(file)
    assert re.search(r"first: \d+ samples, 3 folds, roughly \d", text)
    assert re.search(r"late: \d+ samples, 2 folds, roughly \d.*\nTarget.*\nLags +4, 8 s", text)
