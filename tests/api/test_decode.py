import subprocess
import sys

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from nilearn.masking import apply_mask
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score
from sklearn.pipeline import make_pipeline

import boldproof
from boldproof.errors import InputError


def main_row(results):
    return results.summary.iloc[0]


def test_the_planted_corner_is_found_on_the_users_grid(results, trials):
    regions = results.map("dseg")
    assert np.array_equal(regions.affine, trials.image.affine)
    labels = regions.get_fdata()
    assert (labels[1:4, 2:5, 1:4] == 1).mean() > 0.9
    assert (labels > 0).sum() < 35
    assert main_row(results).p_value == 1 / 40


@pytest.mark.parametrize("form", ["volumes", "runs", "path", "paths", "masked", "samples first"])
def test_every_form_of_the_data_gives_the_same_numbers(decode, trials, results, form, tmp_path):
    runs = [trials.image.slicer[..., k : k + 20] for k in range(0, 80, 20)]
    paths = pd.Series([str(tmp_path / f"part{k}.nii.gz") for k in range(4)])
    for image, path in [*zip(runs, paths, strict=True), (trials.image, tmp_path / "all.nii")]:
        image.to_filename(path)
    trials.mask.to_filename(tmp_path / "mask.nii")
    data, mask = {
        "volumes": (nib.four_to_three(trials.image), trials.mask),
        "runs": (runs, trials.mask.get_fdata() > 0),
        "path": (tmp_path / "all.nii", str(tmp_path / "mask.nii")),
        "paths": (paths, trials.mask),
        "masked": (apply_mask(trials.image, trials.mask), trials.mask),
        "samples first": (np.moveaxis(trials.image.get_fdata(), -1, 0), trials.mask),
    }[form]
    same = decode(data, trials.y, trials.runs, mask=mask)
    pd.testing.assert_frame_equal(same.summary, results.summary)
    pd.testing.assert_frame_equal(same.clusters, results.clusters)
    assert np.array_equal(same.map().get_fdata(), results.map().get_fdata())


def test_a_header_of_integers_rounds_nothing(decode, trials, results):
    image = nib.Nifti1Image(trials.image.dataobj, trials.image.affine, dtype=np.uint8)
    same = decode(image, trials.y, trials.runs, mask=trials.mask)
    assert np.array_equal(same.map().get_fdata(), results.map().get_fdata())
    assert (image.get_filename(), image.get_data_dtype()) == (None, np.uint8)


@pytest.mark.parametrize("has_mask", [False, True])
def test_labels_of_any_type_leave_their_gaps_out(decode, trials, has_mask):
    codes = np.where(np.arange(80) % 10 == 0, np.nan, 1 + (trials.y == "house"))
    names = pd.Series(codes).map({1: "face", 2: "house"})
    mask, kept = trials.mask if has_mask else None, ~np.isnan(codes)
    expected = decode(trials.X[kept], trials.y[kept], trials.runs[kept], mask=mask).scores
    for y in (codes, pd.Series(codes, dtype="Int64"), names.astype("category"), names.tolist()):
        scores = decode(pd.DataFrame(trials.X), y, trials.runs.astype(float), mask=mask).scores
        pd.testing.assert_frame_equal(scores, expected)


@pytest.mark.parametrize("has_mask", [False, True])
def test_numbers_are_classes_or_amounts_as_their_type_says(decode, trials, has_mask):
    mask, codes = trials.mask if has_mask else None, np.argsort(trials.X[:, 0]) % 3
    assert main_row(decode(trials.X, codes, trials.runs, mask=mask)).metric == "balanced_accuracy"
    assert main_row(decode(trials.X, trials.X[:, 0], trials.runs, mask=mask)).metric == "r"
    with pytest.raises(InputError, match="could be classes or amounts"):
        decode(trials.X, codes.astype(float), trials.runs, mask=mask)


def test_pandas_missing_values_are_gaps_in_the_samples(decode, trials):
    X = np.where(trials.X > 3, np.nan, trials.X).astype(float)
    nullable = decode(pd.DataFrame(X).astype("Float64"), trials.y, trials.runs)
    pd.testing.assert_frame_equal(nullable.scores, decode(X, trials.y, trials.runs).scores)


def test_an_estimator_scores_as_in_scikit_learn(decode, trials):
    X, model = trials.X[:, 100:130], RidgeClassifier(alpha=np.float64(300))
    models = [model, {"name": "again", "kind": model}]
    scores = decode(X, trials.y, trials.runs, models=models, metrics=["auc"]).scores
    split = {"groups": trials.runs, "cv": LeaveOneGroupOut()}
    expected = cross_val_score(model, X, trials.y, scoring="roc_auc", **split)
    assert scores.query("metric == 'auc'").value.tolist() == pytest.approx(2 * list(expected))


@pytest.mark.parametrize("has_mask", [False, True])
def test_settings_name_further_columns(decode, trials, has_mask):
    flipped = np.where(trials.y == "face", "house", "face")
    columns = pd.DataFrame({"day": np.repeat(["mon", "tue"], 40), "flipped": flipped, "file": 1})
    analyses = [
        {"name": "transfer", "cv": {"train": "day == 'mon'"}},
        {"name": "days", "cv": {"hold_out": "day"}, "target": {"column": "flipped"}},
    ]
    y, mask = np.r_[trials.y[:40], flipped[40:]], trials.mask if has_mask else None
    found = decode(trials.X, y, trials.runs, mask=mask, columns=columns, analyses=analyses)
    assert found.summary.groupby("analysis")["mean"].first().to_dict() == {"transfer": 0, "days": 1}
    assert found.scores.query("analysis == 'days'").fold.nunique() == 2


def test_rois_may_be_images(decode, trials):
    corner = np.zeros(trials.mask.shape, np.uint8)
    corner[:4, :5, :4] = 1
    parts = {"in/side": corner, "in:side": 1 - corner}
    rois = {name: nib.Nifti1Image(part, trials.mask.affine) for name, part in parts.items()}
    summary = decode(
        trials.image,
        trials.y,
        trials.runs,
        rois=rois,
    ).summary
    assert summary.groupby("roi", sort=False).p_corrected.first().le(0.05).tolist() == [True, False]


def test_subjects_need_no_runs(decode, trials):
    found = decode(trials.X[:40], trials.y[:40], subjects=np.arange(40))
    assert (found.subject, main_row(found).p_value) == ("group", 1 / 40)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: {"groups": None}, "Give each sample's run as groups="),
        (lambda t: {"groups": np.arange(80)}, "a group of its own"),
        (lambda t: {"groups": t.runs[1:]}, "groups has 79 values, but y has 80"),
        (lambda t: {"groups": [None, *t.runs[1:]]}, r"groups\[0\] is missing"),
        (lambda t: {"y": pd.Series(t.y), "groups": pd.Series(t.runs)[::-1]}, "different orders"),
        (lambda t: {"images": pd.DataFrame(t.X)[::-1], "y": pd.Series(t.y)}, "different orders"),
        (lambda t: {"y": (40 + 4 * t.X[:, 0]).astype(int)}, "could be amounts"),
        (lambda t: {"images": t.image, "mask": np.ones((4, 5, 4))}, "cannot tell where its voxels"),
        (lambda t: {"mask": t.mask.get_fdata()}, "cannot tell where its voxels"),
        (lambda t: {"y": "condition"}, "one value a sample"),
        (lambda t: {"images": t.X.T}, "Transpose it"),
        (lambda t: {"images": t.image.get_fdata()}, "last axis"),
        (lambda t: {"images": t.image.slicer[..., 1:]}, "79 volumes, but y has 80"),
        (lambda t: {"images": t.X[:, 1:], "mask": t.mask}, "the mask has 210 voxels"),
        (lambda t: {"images": ["absent.nii"]}, "absent.nii"),
        (lambda t: {"columns": {"subject": np.arange(80) % 2}}, "Give it as 'subjects'"),
        (lambda t: {"cv": LeaveOneGroupOut()}, "cv takes a dict"),
        (lambda t: {"permutations": 9}, "inference={'permutations'"),
        (lambda t: {"models": [make_pipeline(RidgeClassifier())]}, "import path of a variable"),
        (lambda t: {"target": {"classes": ["face", "huose"]}}, "^y has no class 'huose'"),
    ],
)
def test_a_mistake_is_refused_with_its_fix(decode, trials, change, message, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with pytest.raises(InputError, match=message):
        decode(**{"images": trials.X, "y": trials.y, "groups": trials.runs} | change(trials))
    assert not list(tmp_path.iterdir())


SESSION = """
import logging, os, sys, warnings
import boldproof
assert "numpy" not in sys.modules
import matplotlib, numpy as np, scipy.linalg, threadpoolctl
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline

def state():
    threads = {pool["filepath"]: pool["num_threads"] for pool in threadpoolctl.threadpool_info()}
    root, seed = logging.getLogger(), np.random.get_state()[1].tolist()
    return dict(os.environ), threads, root.level, root.handlers[:], seed, dict(matplotlib.rcParams)

matplotlib.use("pdf")
matplotlib.rcParams["font.size"] = 23
pipeline, rng, before = make_pipeline(RidgeClassifier()), np.random.default_rng(0), state()
models = ["elasticnet", {"kind": "__main__.pipeline", "permutations": 0}]
X, y = rng.normal(size=(60, 5)), rng.integers(0, 2, 60)
results = boldproof.decode(X, y, np.arange(60) // 20, models=models)
assert "<img" in results._repr_html_()
assert set(results.summary.model) == {"elasticnet", "pipeline"}
assert state() == before and "matplotlib.pyplot" not in sys.modules
"""


def test_a_session_is_left_as_it_was(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    subprocess.run([sys.executable, "-c", SESSION], cwd=tmp_path, check=True)
    assert not list(tmp_path.iterdir())


def test_haxbys_arrays_give_the_workflows_numbers(real_data, tmp_path):
    """The workflow starts from the BIDS folder, and `decode` from volumes cleaned by SciPy."""
    from benchmarks.speed.decode import haxby_arrays

    shared = {"inference": {"permutations": 200}, "progress": False}
    workflow = boldproof.run(
        {
            "output": tmp_path,
            "dataset": {"path": real_data / "haxby_slice"},
            "preprocess": {"high_pass": None, "confounds": "none"},
            "target": {"classes": ["cat", "shoe"], "lag": 0},
            "scenarios": [],
            "inference": shared["inference"],
        },
        report=False,
    )
    X, y, runs, mask = haxby_arrays(real_data, ["cat", "shoe"])
    results = boldproof.decode(X, y, runs, mask=mask, **shared)
    ours, theirs = results.scores, workflow.scores.query("model == 'enet'")
    assert ours.value.tolist() == pytest.approx(theirs.value.tolist())
    assert main_row(results).p_value == main_row(workflow).p_value
    assert results.map().get_fdata() == pytest.approx(workflow.map().get_fdata(), abs=1e-3)
