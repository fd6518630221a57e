"""Whatever the report shows is named for what it is: whose, which run, which map."""

import nibabel as nib
import numpy as np
import pytest
from matplotlib.figure import Figure

from boldproof import open_results
from boldproof.report import wording
from boldproof.report.brains import Brain
from boldproof.report.charts import curves, quality
from boldproof.report.findings import Findings
from boldproof.report.methods import describe_study
from boldproof.report.sections import decoding, robustness
from boldproof.report.slider import make_slider
from boldproof.report.sweeps import find_sweeps
from boldproof.report.verdicts.breaking import what_breaks_it
from boldproof.results.provenance import Null
from boldproof.sources.kinds.simulated import SimulatedDataset
from boldproof.sources.simulation import simulate


def read(folder):
    return Findings(open_results(folder))


def pictures(folder, n_subjects, n_classes):
    """Small pictures in which each class has its own bright patch, the last class the weakest."""
    rng = np.random.default_rng(0)
    y = rng.permuted(np.tile(np.arange(24) % n_classes, (n_subjects, 3, 1)), axis=2)
    subjects, runs, _ = np.indices(y.shape).reshape(3, -1)
    X = rng.normal(size=(y.size, 9, 6))
    for k in range(n_classes):
        X[y.ravel() == k, 3 * k : 3 * k + 3, :3] += 4 / (1 + k)
    np.savez(folder / "a.npz", X=X, y=y.ravel(), groups=runs, subjects=subjects)
    return {"kind": "arrays", "path": folder / "a.npz"}


@pytest.fixture(scope="module")
def group(run_study, tmp_path_factory):
    noise = {"error": "gaussian_noise", "sweep": {"std": [0.1]}}
    return run_study(
        dataset=pictures(tmp_path_factory.mktemp("group"), 7, 2),
        models=[{"name": "enet"}, {"name": "ridge", "adapt": False}],
        scenarios=[noise | {"name": "a"}, noise | {"name": "b"}],
        draws=1,
        inference={"permutations": 39, "null_maps": 99},
    )


def breaking(folder, *changes):
    """The findings, had the rows of breakpoints.tsv that each query selects been crossed."""
    results = open_results(folder)
    points = results.breakpoints
    for query in changes:
        points.loc[points.query(query).index, ["status", "level"]] = "crossed", 0.05
    return Findings(results)


def test_the_methods_say_who_had_which_null(group):
    findings = read(group)
    assert "In 7 subjects" not in str(describe_study(findings))
    findings.decoders[4].null = Null(scheme="rotate", description="The labels were rotated.")
    text = str(describe_study(findings))
    assert "In 6 subjects (0, 1, 2, 3, 5 and 6), the labels of whole" in text
    assert "In 1 subject (4), the labels were rotated." in text


def test_a_group_s_map_that_holds_does_not_hide_its_subjects(group):
    assert what_breaks_it(read(group)).verdict == "Nothing that was tried."
    findings = breaking(group, "subject != 'group' and metric == 'dice_clean' and scenario == 'b'")
    answer = what_breaks_it(findings)
    assert answer.verdict == "Gaussian noise (b) breaks single subjects’ maps."
    assert "the group’s regions kept" in answer.text
    assert "own maps broke in 7 of 7 with Gaussian noise (b)." in answer.text


def test_every_error_that_breaks_the_map_is_named(group):
    text = what_breaks_it(breaking(group, "metric == 'dice_clean'")).text
    first, second = text.split("They also broke with ")
    assert {first.split("With ")[1][:18], second[:18]} == {f"Gaussian noise ({k})" for k in "ab"}


def test_every_model_s_breaking_point_is_shown(group):
    findings = breaking(group, "model == 'ridge' and scenario == 'a' and metric != 'dice_clean'")
    assert "broke for “ridge” with Gaussian noise (a)." in what_breaks_it(findings).text
    table = next(b for b in robustness.blocks(findings) if getattr(b, "name", "") == "breakpoints")
    shown = {(row["Error"][-2], row["Model"]): row["The score breaks at"] for row in table.rows}
    assert shown.pop(("a", "ridge")) == "0.05"
    assert list(shown.values()) == 3 * ["holds"]


@pytest.fixture(scope="module")
def with_a_gap(run_study, tmp_path_factory):
    """Runs 1, 3 and 4, with motion added."""
    simulate(
        SimulatedDataset(runs=4, volumes=60, shape=(8, 8, 8)),
        0,
        bids := tmp_path_factory.mktemp("bids"),
    )
    for path in list(bids.rglob("*_run-*2_*")):
        path.unlink()
    return run_study(
        dataset={"path": bids},
        target={"classes": ["face", "house"]},
        cv={"method": "leave-one-run-out"},
        scenarios=[{"error": "residual_motion", "sweep": {"fd": [1]}}],
        draws=1,
        inference={"permutations": 0},
    )


def test_runs_keep_their_numbers_when_one_is_missing(with_a_gap):
    findings = read(with_a_gap)
    quality.by_run(ax := Figure().add_subplot(), findings, "tsnr", "tSNR")
    assert [int(label.get_text()) for label in ax.get_xticklabels()] == [1, 3, 4]
    folds = next(b for b in decoding.blocks(findings) if "fold’s" in getattr(b, "heading", ""))
    held_out = [row["Held out "].split() for row in folds.blocks[0].rows]
    assert [(noun, int(number)) for noun, number in held_out] == [("run", k) for k in (1, 3, 4)]


def test_runs_of_two_sessions_are_told_apart():
    labels = wording.run_labels(["sub-1_ses-a_run-1", "sub-1_ses-b_run-1", "sub-1_ses-b_run-2"])
    assert list(labels.values()) == ["ses-a run-1", "ses-b run-1", "ses-b run-2"]


def test_on_an_axis_of_added_motion_the_study_lies_at_its_own_score(with_a_gap):
    (sweep,) = find_sweeps(findings := read(with_a_gap))
    assert sweep.own_level > 0
    curves.score_curve(ax := Figure().add_subplot(), sweep, all_models=False)
    (place, _), curve = ax.texts[0].xy, ax.lines[0].get_data()
    assert place == 0
    assert np.interp(place, *curve) == findings.clean().mean
    assert "to which the error’s is added" in what_breaks_it(findings).text


def test_the_slider_s_dice_is_that_of_the_map_that_it_shows(run_study, tmp_path, table):
    folder = run_study(
        dataset=pictures(tmp_path, 1, 3),
        scenarios=[{"error": "gaussian_noise", "sweep": {"std": [3]}}],
        draws=2,
        inference={"permutations": 0, "null_maps": 99},
    )
    findings = read(folder)
    slider = make_slider(*find_sweeps(findings), Brain.leading(findings), findings.details().slices)
    assert "peak for “0”" in slider.caption
    clean, noisy = (
        nib.load(next(folder.glob(f"maps/*{which}_class-0_dseg.nii.gz"))).get_fdata()
        for which in ("clean", "draw-1")
    )
    dice = 2 * np.sum((clean == noisy) & (clean > 0)) / (np.sum(clean > 0) + np.sum(noisy > 0))
    assert slider.frames[1].readout.endswith(f"clean regions {dice:.3f}")
    assert abs(dice - table(folder, "summary", metric="dice_clean")["mean"].iloc[-1]) > 0.01
