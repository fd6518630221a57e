"""The files that `boldproof corrupt` writes, measured with none of our own code."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import ndimage
from scipy.spatial.transform import Rotation

from boldproof.cli import main
from boldproof.sources.kinds.simulated import SimulatedDataset
from boldproof.sources.simulation import simulate

TARGET = {"column": "trial_type", "classes": ["face", "house"]}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data") / "simulated"
    simulate(SimulatedDataset(runs=3, volumes=60), 0, folder)
    return {"dataset": {"path": str(folder)}, "target": TARGET}


@pytest.fixture
def haxby(real_data):
    return {"dataset": {"path": str(real_data / "haxby_slice")}, "target": {**TARGET, "lag": 0}}


@pytest.fixture
def corrupt(tmp_path):
    def run(study, scenario, level, out=tmp_path / "copy", fails=False):
        (tmp_path / "study.json").write_text(json.dumps(study))
        words = [tmp_path / "study.json", "--scenario", scenario, "--level", level, "--out", out]
        result = CliRunner().invoke(main, ["corrupt", *map(str, words)], catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        return result.output if fails else out

    return run


def find(folder, ending):
    found = sorted(Path(folder).rglob(f"sub-*{ending}"))
    assert found
    return found


def assert_valid(folder):
    validator = shutil.which("bids-validator-deno", path=Path(sys.executable).parent)
    if not validator:
        pytest.skip("bids-validator-deno is not installed")
    # Not --recursive, which overlooks a derivative's .bidsignore.
    for root in (folder, *folder.glob("derivatives/*")):
        result = subprocess.run([validator, root, "--ignoreWarnings"], capture_output=True)
        assert result.returncode == 0, result.stdout.decode()


@pytest.mark.parametrize("which", ["study", "haxby"])
def test_the_copy_is_valid_and_has_the_tsnr(which, corrupt, request):
    study = request.getfixturevalue(which)
    out = corrupt(study, "thermal_noise", 5)
    brain = nib.load(find(study["dataset"]["path"], "brain_mask.nii.gz")[-1]).get_fdata() > 0
    for path in find(out, "_bold.nii.gz"):
        values = nib.load(path).get_fdata()[brain]
        assert np.median(values.mean(axis=1) / values.std(axis=1, ddof=1)) == pytest.approx(5, 0.03)
        record = json.loads(path.with_suffix("").with_suffix(".json").read_text())["InjectedError"]
        assert record["Filters"] == ["ThermalNoise(tsnr=5.0)"]
    assert_valid(out)


def register(image):
    """Each volume's six parameters against the mean volume, by Gauss-Newton."""
    volumes = np.moveaxis(image.get_fdata(), 3, 0)
    reference, to_mm = volumes.mean(axis=0), image.affine[:3, :3]
    inside = ndimage.binary_erosion(np.ones(reference.shape), iterations=2)
    points = np.argwhere(inside & ndimage.binary_dilation(reference > reference.mean()))
    centre = points.mean(axis=0)

    def sample(spline, pose):
        moved = Rotation.from_rotvec(pose[3:]).apply((points - centre) @ to_mm.T) + pose[:3]
        at = np.linalg.solve(to_mm, moved.T) + centre[:, None]
        return ndimage.map_coordinates(spline, at, prefilter=False, mode="mirror")

    spline = ndimage.spline_filter(reference)
    target = sample(spline, np.zeros(6))
    slopes = [(sample(spline, step) - target) / 1e-4 for step in 1e-4 * np.eye(6)]
    solve = np.linalg.pinv(np.transpose([*slopes, target]))[:6]
    poses = np.zeros((len(volumes), 6))
    for volume, pose in zip(map(ndimage.spline_filter, volumes), poses, strict=True):
        for _ in range(3):
            pose -= solve @ (sample(volume, pose) - target)
    return poses


def test_registration_recovers_the_fd(study, corrupt):
    out = corrupt(study, "head_motion", 0.5)
    poses = register(nib.load(find(out, "_bold.nii.gz")[0]))
    assert (abs(np.diff(poses, axis=0)) @ [1, 1, 1, 50, 50, 50]).mean() == pytest.approx(0.5, 0.1)
    before, after = (
        pd.read_csv(find(folder, "timeseries.tsv")[0], sep="\t")
        for folder in (study["dataset"]["path"], out)
    )
    assert list(after) == list(before)
    assert np.corrcoef(poses[:, 2], after["trans_z"] - before["trans_z"])[0, 1] > 0.99


def test_the_copy_decodes_as_the_workflows_condition_does(study, corrupt, run_study):
    errors = [
        {"residual_motion": {"fd": 0.5}},
        {"wrong_labels": {"p": 0.3, "unit": "block"}},
        {"onset_jitter": {"seconds": 1}},
        "thermal_noise",
    ]
    scenario = {"name": "all", "error": errors, "sweep": {"tsnr": [30]}}
    study = {**study, "seed": 3, "draws": 1, "inference": {"permutations": 0}}
    study |= {"scenarios": [scenario], "preprocess": {"smoothing": 6}}
    copy = {**study, "dataset": {"path": str(corrupt(study, "all", 30))}, "scenarios": []}
    injected, written = (
        pd.read_csv(run_study(**settings) / "scores.tsv", sep="\t").query(
            f"scenario == '{name}' and metric == 'auc'"
        )
        for settings, name in ((study, "all"), (copy, "clean"))
    )
    assert len(written) == 6
    np.testing.assert_allclose(written["value"], injected["value"], atol=1e-6)


def test_listed_runs_get_bids_names_and_keep_their_other_columns(study, corrupt, tmp_path):
    loose = tmp_path / "loose"
    loose.mkdir()
    runs = []
    for k, image in enumerate(find(study["dataset"]["path"], "_bold.nii.gz")[:2]):
        shutil.copy(image, loose / f"scan {k}.nii.gz")
        (loose / f"{k}.csv").write_text(
            "Trial Type;Onset;Duration;rt\nHouse;50,5;20;0,4\nrest;30;5;\nFace;4;20;0,5\n"
            "Face;80;20;1\n"
        )
        runs.append({"subject": "a", "image": f"scan {k}.nii.gz", "events": f"{k}.csv"})
    dataset = {"kind": "runs", "path": str(loose), "tr": 2, "runs": runs}
    out = corrupt({"dataset": dataset, "target": TARGET}, "wrong_labels", 1)
    assert (out / "sub-a/func/sub-a_task-main_run-2_events.tsv").read_text().splitlines() == [
        "onset\tduration\ttrial_type\trt",
        "4.0\t20.0\tHouse\t0.5",
        "30.0\t5.0\trest\tn/a",
        "50.5\t20.0\tFace\t0.4",
        "80.0\t20.0\tHouse\t1.0",
    ]


def test_dropped_runs_are_not_written(study, corrupt):
    assert len(find(corrupt(study, "fewer_runs", 0.3), "_bold.nii.gz")) == 2


def test_nothing_is_overwritten_or_left_half_done(study, corrupt, tmp_path):
    inside = Path(study["dataset"]["path"], "derivatives", "noisy")
    assert "inside the dataset" in corrupt(study, "drift", 1, inside, fails=True)
    assert "already exists" in corrupt(study, "drift", 1, tmp_path, fails=True)
    assert "Did you mean 'drift'" in corrupt(study, "drfit", 1, fails=True)
    assert "can only lower it" in corrupt(study, "thermal", 500, fails=True)
    assert [path.name for path in tmp_path.iterdir()] == ["study.json"]
    assert not inside.exists()


def test_a_tsnr_that_earlier_errors_have_passed_is_refused(study, corrupt):
    errors = [{"drift": {"percent": 10}}, "thermal_noise"]
    study = {**study, "scenarios": [{"name": "both", "error": errors}]}
    assert "errors before the noise already lower it" in corrupt(study, "both", 30, fails=True)
