"""The three answers, and the methods, say what the numbers say."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from boldproof import open_results, store
from boldproof.decoding.models import Model
from boldproof.report import answers, wording
from boldproof.report.blocks import Slider
from boldproof.report.findings import Findings
from boldproof.report.methods import describe_study
from boldproof.report.sections import robustness
from boldproof.report.sweeps import find_sweeps
from boldproof.report.verdicts import give_answers
from boldproof.report.verdicts.decoding import is_it_real
from boldproof.report.viewer import make_viewer
from boldproof.results.descriptions.models import describe_tuning
from boldproof.results.provenance import Note

TINY = {"runs": 3, "shape": [10, 10, 10]}


def read(folder):
    return Findings(open_results(folder))


def scoring(folder, control=None, **changes):
    """The findings, had the leading model or the control scored otherwise."""
    findings = read(folder)
    scores = {"": replace(findings.score(), **changes)}
    scores["control"] = replace(findings.score("control"), **control or {"p_value": 0.5})
    findings.score = lambda model="", subject="": scores[model]
    return findings


def test_a_real_effect(planted, table):
    real, where, breaks = answers(planted)
    score = table(planted, "summary", model="enet", metric="balanced_accuracy").iloc[0]
    assert real.startswith("Is the decoding real? Yes.")
    assert f"{score['mean']:.3f} (95% CI {score.ci_low:.3f} to {score.ci_high:.3f}" in real
    assert "Of 199 relabellings, none did as well (p = 0.005)" in real
    assert "With only" not in real + where
    assert breaks.startswith("What breaks it first? Thermal noise, the only error tried.")
    assert "(95% CI over draws: " in breaks

    clusters = table(planted, "clusters")
    passed = clusters[clusters.p_cluster <= 0.05]
    assert f"In {len(passed)} regions." in where
    assert f"That makes {len(clusters)} regions" in where
    assert f"In all, {clusters.voxels.sum()} voxels stood out" in where
    assert f"“face” in {sum(passed.sign == 'positive')} region" in where

    score, regions = table(planted, "breakpoints", model="enet").itertuples()
    assert f"over chance at tSNR = {score.level:.3g}" in breaks
    assert f"fell to 0.5 at tSNR = {regions.level:.3g}" in breaks
    assert f"own tSNR is {score.own_level:.3g}" in breaks


def test_no_effect(simulate, table):
    thermal = {"error": "thermal_noise", "sweep": {"tsnr": [20]}}
    few = {"permutations": 39, "null_maps": 39}
    folder = simulate(TINY | {"runs": 6, "effect": 0}, scenarios=[thermal], draws=1, inference=few)
    real, where, breaks = give_answers(read(folder))
    assert real.verdict == "No evidence of it."
    matched = round(40 * table(folder, "summary", model="enet").p_value.iloc[0]) - 1
    assert f"Of 39 relabellings, {matched} did as well" in real.text
    assert "With only 39 permutations" in str(real)
    assert where.verdict == "No region was found."
    assert make_viewer(read(folder)).content["maps"][0]["layers"][0]["limits"] == [-1, 1]
    assert "With only 39 null maps" in str(where)
    assert breaks.verdict == "There is nothing to break."


@pytest.mark.parametrize(("fine_effect", "effect"), [(1.4, 0), (0, 6)])
def test_a_searchlight_is_suggested_where_the_pattern_shows_little(simulate, fine_effect, effect):
    dataset = {
        "effect": effect,
        "fine_effect": fine_effect,
        "variability": 0,
        "shape": [20, 24, 18],
    }
    real, where, _ = give_answers(read(simulate(dataset | {"runs": 4})))
    assert real.verdict == "Yes."
    assert ("add an analysis with “searchlight: {radius: 16}”" in where.text) == bool(fine_effect)


def test_a_design_that_allows_no_test_says_why(simulate):
    findings = read(simulate(TINY | {"design": "fixed", "runs": 2}))
    real, where, breaks = give_answers(findings)
    assert real.verdict == where.verdict == breaks.verdict == "Not tested."
    assert "only 2 distinct relabellings" in real.text
    methods = str(describe_study(findings))
    assert "No permutation test was made" in methods
    assert "false discovery" not in methods


@pytest.mark.parametrize(
    ("changes", "verdict", "words"),
    [
        ({"p_value": 0.05, "null": np.zeros(19)}, "Yes.", "none did as well (p = 0.05)"),
        ({"p_value": 51 / 1001, "null": np.zeros(1000)}, "No evidence of it.", "(p = 0.051)"),
        ({"p_value": 0.1, "null": np.zeros(9)}, "Not tested.", "p cannot reach 0.05"),
        ({"p_value": np.nan, "null": np.zeros(0)}, "Not tested.", "no permutations were asked"),
        ({"mean": 0.49}, "Unclear.", "no better than chance"),
        ({"mean": 0.4, "greater_is_better": False}, "Yes.", "0.400"),
        ({"ci_low": 0.45}, "Yes.", "The interval includes chance"),
        ({"p_value": 0.2}, "No evidence of it.", "The interval excludes chance"),
    ],
)
def test_the_verdict_follows_the_test(planted, changes, verdict, words):
    answer = is_it_real(scoring(planted, **changes))
    assert answer.verdict == verdict
    assert words in str(answer)


def test_what_undermines_the_score_stands_beside_it(planted):
    assert "control" not in str(is_it_real(scoring(planted)).cautions)
    findings = scoring(planted, control={"mean": 0.84, "p_value": 0.025})
    findings.analysis.dropped = [("sub-01_run-9", "it has no events")]
    timing = findings.quality["01"].alignment
    timing.is_suspect, timing.best_shift = True, -6.0
    findings.details().warnings["It did not converge."] = ["clean"]
    findings.decoders[0].null.distinct = 64
    cautions = " ".join(is_it_real(findings).cautions)
    assert "only 64 distinct relabellings" in cautions
    for words in ("control decoder", "0.840", "sub-01_run-9", "6 s earlier", "did not converge"):
        assert words in cautions


def test_a_control_does_not_lend_a_score_that_the_model_lacks(planted):
    findings = scoring(planted, control={"mean": 0.84, "p_value": 0.025}, p_value=0.4)
    caution = is_it_real(findings).cautions[0]
    assert "beats chance (0.840, p = 0.025), though the main model was not shown to" in caution


def test_a_control_that_scores_is_a_caution_without_a_test_too(planted):
    untested = {"p_value": np.nan, "null": np.zeros(0)}
    control = untested | {"mean": 0.84, "ci_low": 0.75, "ci_high": 0.9}
    caution = is_it_real(scoring(planted, control, **untested)).cautions[0]
    assert "scores 0.840 (95% CI 0.750 to 0.900; not tested)" in caution
    unsure = is_it_real(scoring(planted, control | {"ci_low": 0.4}, **untested))
    assert "control" not in str(unsure.cautions)


def test_a_note_stands_under_the_answer_that_it_bears_on(planted):
    findings = read(planted)
    topics = ["decoding", "regions", "robustness"]
    findings.analysis.notes = [Note(text=f"On {topic}.", answer=topic) for topic in [*topics, None]]
    for topic, answer in zip(topics, give_answers(findings), strict=True):
        assert [text for text in answer.cautions if text.startswith("On ")] == [f"On {topic}."]


def test_the_maps_of_several_classes_are_said_to_be_uncorrected(oddly_named):
    assert "not corrected for the 5 maps" in answers(oddly_named)[1]
    assert "uncorrected for the others" in str(describe_study(read(oddly_named)))


def test_a_map_gets_no_credit_for_an_error_that_never_reached_it(simulate):
    late = {"error": "thermal_noise", "sweep": {"tsnr": [2]}, "applies_to": "test"}
    findings = read(simulate(scenarios=[late], draws=1, inference={"permutations": 99}))
    assert len(findings.results.clusters)
    assert "regions" not in give_answers(findings)[2].text
    blocks = list(robustness.blocks(findings))
    assert blocks[1].rows[0]["The map breaks at"] == "not affected"
    assert not any(getattr(block, "name", "") == "survival" for block in blocks)


def test_a_pooled_correlation_is_described_as_it_is_computed(run_study, tmp_path):
    rng = np.random.default_rng(0)
    np.savez(
        tmp_path / "a.npz", X=rng.normal(size=(24, 5)), y=rng.normal(size=24), groups=range(24)
    )
    dataset = {"kind": "arrays", "path": tmp_path / "a.npz"}
    settings = {"cv": {"method": "leave-one-run-out"}, "inference": {"permutations": 0}}
    findings = read(run_study(dataset=dataset, **settings))
    assert "mean training prediction was subtracted" in str(describe_study(findings))
    assert "pooled" not in str(is_it_real(findings))
    findings.metric = "r2"
    assert "subtracted" not in str(describe_study(findings))
    assert "pooled" in str(is_it_real(findings))


def test_a_skipped_level_does_not_make_a_measure_look_changed(simulate):
    thermal = {"error": "thermal_noise"}  # Its first level, 80, is above the data's tSNR.
    findings = read(simulate(TINY, scenarios=[thermal], draws=1, inference={"permutations": 0}))
    assert findings.results.conditions.skipped.notna().any()
    levels = list(robustness.blocks(findings))[2].blocks[-1]
    assert "Measured tSNR" in levels.columns
    assert "Measured FD (mm)" not in levels.columns


def test_the_methods_of_a_single_run_say_how_it_was_cut(simulate):
    dataset = TINY | {"runs": 1, "volumes": 300, "effect_of": "value"}
    findings = read(simulate(dataset, target={"column": "value"}, inference={"permutations": 0}))
    text = str(describe_study(findings))
    assert "no training sample within 30 s" in text
    assert "fitted again to the training and the test" in text
    assert "filtering" not in str(is_it_real(findings))


def test_the_methods_name_what_was_dropped_and_mixed(planted):
    findings = read(planted)
    findings.analysis.dropped = [[f"run-{k}", "it has no events file"] for k in (7, 8)]
    findings.analysis.scenarios[0].error = [{"spikes": {"share": 0.1}}, "thermal_noise"]
    findings.analysis.scenarios[0].description = ""  # as in format 1
    text = str(describe_study(findings))
    assert "left out run-7 and run-8 (it has no events file)." in text
    assert "“thermal”: spikes with share = 0.1, then thermal noise; the tSNR was 40" in text


@pytest.mark.parametrize(
    ("options", "words", "has_ridge"),
    [
        ({}, "weighted by exp(√n artanh r)", False),
        ({"l1_ratio": 0.001}, "highest correlation of the held-out output", True),
        ({"criterion": "loss"}, "least held-out loss", False),
        ({"n_lambdas": 1}, "was not tuned", False),
        ({"max_samples": 100, "exact_tuning": True}, "above 100 samples was subsampled", False),
    ],
)
def test_the_methods_say_how_the_penalty_was_chosen(planted, options, words, has_ridge):
    findings = read(planted)
    model = findings.all_models["enet"]
    model.options = Model("elasticnet", options, 2).resolved_options()
    model.tuning = describe_tuning(model.kind, model.options, is_classes=True)
    text = str(describe_study(findings))
    assert words in text
    assert ("ridge regression approximated" in text) == has_ridge


def test_the_first_model_leads_though_another_scores_better(simulate, table):
    blind = {"name": "blind", "kind": "sklearn.dummy.DummyClassifier", "permutations": 0}
    folder = simulate(TINY, models=[blind, {"name": "enet", "permutations": 0}])
    assert table(folder, "summary", model="enet")["mean"].iloc[0] > 0.55
    assert "“blind” had a held-out balanced accuracy of 0.500" in is_it_real(read(folder)).text


def test_a_group_of_decoders_and_a_decoder_of_a_group(simulate, table):
    dataset = TINY | {"subjects": 3, "runs": 4}
    folder = simulate(dataset | {"effect": 8}, inference={"permutations": 99})
    real, where, _ = give_answers(read(folder))
    own = table(folder, "summary", model="enet", metric="balanced_accuracy")[1:]
    assert real.verdict == "Yes, in at least one subject."
    assert f"mean held-out balanced accuracy of {own['mean'].mean():.3f}" in real.text
    assert f"{sum(own.p_value <= 0.05)} of 3 subjects had p ≤ 0.05" in real.text
    assert where.verdict == "Mapped subject by subject."
    assert "at least 6 subjects" in where.cautions[0]
    assert "uncorrected" in where.text
    results = open_results(folder)
    bare = Findings(replace(results, tables=results.tables | {"clusters": results.clusters[:0]}))
    assert give_answers(bare)[1].verdict == "No region was found."

    across = read(simulate(dataset | {"runs": 2}, cv={"method": "1-lnso"}))
    assert "across 3 subjects" in is_it_real(across).text
    assert "left out 1 subject at a time" in str(describe_study(across))


def test_a_group_s_methods_and_cautions_cover_every_subject_and_model(simulate):
    models = [{"name": "quick", "permutations": 0}, {"name": "enet"}]
    folder = simulate(TINY | {"subjects": 3}, models=models)
    assert "compared with 9,999 null means" in str(describe_study(read(folder)))
    assert "undefined" not in str(is_it_real(read(folder)))

    for subject in ("02", "group"):  # One of its folds, and so one of the group's subjects.
        details = store.load(path := folder / f"details/sub-{subject}_model-quick.npz")
        details["scores"]["balanced_accuracy"]["per_fold"][1] = np.nan
        store.save(path, details)
    text = str(describe_study(read(folder)))
    assert "averaged over folds or, in 1 subject with a fold that did not define it, pooled" in text
    caution = is_it_real(read(folder)).cautions[0]
    assert "1 subject (02), so the group’s score and test are of the other 2." in caution


def test_a_level_with_more_digits_than_the_tables_keeps_its_readout(simulate, table):
    thermal = {"error": "thermal_noise", "sweep": {"tsnr": [20 / 3]}}
    folder = simulate(TINY, scenarios=[thermal], draws=1, inference={"permutations": 0})
    blocks = list(robustness.blocks(read(folder)))[2].blocks
    (slider,) = (block for block in blocks if isinstance(block, Slider))
    score = table(folder, "summary", model="enet", scenario="thermal_noise")["mean"].iloc[0]
    assert slider.frames[1].readout.split(";")[0] == f"Balanced accuracy {score:.3f}"


def test_errors_are_ranked_by_how_soon_they_break_the_score(simulate, table):
    harmless = {"error": "drift", "sweep": {"percent": [0.1, 0.2]}}
    late = {"error": "wrong_labels", "sweep": {"p": [0.001, 0.002, 0.5]}}
    soon = {"error": "thermal_noise", "sweep": {"tsnr": [2, 1.5]}}
    findings = read(simulate({"shape": [10, 10, 10]}, scenarios=[harmless, late, soon], draws=1))
    order = [sweep.name for sweep in find_sweeps(findings)]
    assert order == ["thermal_noise", "wrong_labels", "drift"]
    breaks = give_answers(findings)[2]
    assert breaks.verdict == "Thermal noise."
    assert "It also broke with wrong labels. " in breaks.text
    assert "It held with drift." in breaks.text


def test_only_a_level_that_failed_is_a_caution(planted):
    (sweep,) = find_sweeps(read(planted))
    for levels, failed in (([160, 40, 10, 2.5], []), ([40, 10, 2.5, 1], [1])):
        sweep.scenario.levels = levels
        assert sweep.failed_levels == failed


def test_the_methods_describe_what_ran(planted, simulate):
    text = str(describe_study(read(planted)))
    for words in ("6 simulated fMRI runs", "128 s", "lag of 5 s", "199 times", "40, 10 or 2.5"):
        assert words in text
    assert "were smoothed" not in text
    assert "Mumford" not in str(describe_study(read(planted)).references)

    target = {"column": "value", "samples": "trial"}
    other = simulate(TINY | {"effect_of": "value"}, target=target, preprocess={"smoothing": 8})
    text = str(describe_study(read(other)))
    assert "8 mm FWHM" in text
    assert "robustness" not in text
    assert "Mumford" in str(describe_study(read(other)).references)


@pytest.mark.parametrize(
    ("write", "value", "text"),
    [
        (wording.p_value, 0.0504, "0.0504"),
        (wording.p_value, 1 / 10001, "0.0001"),
        (wording.score, -3.7e-17, "0.000"),
        (wording.score, 0.99996, "0.9999"),
        (wording.score, 1.0, "1.000"),
        (wording.score, -0.0004, "−0.0004"),
        (wording.score, 12345.6, "12300"),
        (wording.millimetres, -0.04, "0"),
    ],
)
def test_rounding_never_changes_the_meaning(write, value, text):
    assert write(value) == text


def test_the_answers_need_no_heavy_library(planted):
    code = (
        "import sys; from boldproof.report import answers; assert len(answers(sys.argv[1])) == 3;"
        "assert not {'numpy', 'pandas', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, planted], check=True)


def test_the_methods_say_which_models_had_their_class_counts_evened(run_study, tmp_path):
    X = np.random.default_rng(0).normal(size=(12, 5))
    np.savez(tmp_path / "a.npz", X=X, y=np.arange(12) % 2, groups=range(12))
    models = [{"name": "enet"}, {"name": "svm", "kind": "sklearn.svm.SVC"}]
    dataset = {"kind": "arrays", "path": tmp_path / "a.npz"}
    folder = run_study(dataset=dataset, models=models, inference={"permutations": 0})
    net, svm = str(describe_study(read(folder))).split("sklearn.svm.SVC")
    assert "same class counts" in svm
    assert "same class counts" not in net
