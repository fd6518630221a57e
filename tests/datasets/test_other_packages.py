"""Timing and motion files of SPM, FSL and AFNI give what their BIDS equivalents do."""

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import yaml
from click.testing import CliRunner

from boldproof.cli.corrupt import command as corrupt
from boldproof.config.preprocess import Preprocess
from boldproof.config.target import Target
from boldproof.core.runs import RunFiles
from boldproof.errors import InputError
from boldproof.prepare.cleaning.confounds import FD, column, usable_volumes
from boldproof.prepare.sampling.samples import read_confounds
from boldproof.prepare.targets.events import read_trials
from boldproof.reading.motion import read_confounds_file
from boldproof.sources.kinds.runs import ListedDataset
from boldproof.sources.source import Request

MOTION = ["trans_x", "trans_y", "trans_z", "rot_x", "rot_y", "rot_z"]
POSES = np.random.default_rng(0).normal(0, [0.01] * 3 + [0.0002] * 3, (60, 6))
POSES[30:, 3] += 0.02  # A nod of 1 mm at the head's surface.
X, Y, Z, PITCH, ROLL, YAW = POSES.T
AFNI = np.column_stack([*np.degrees([YAW, PITCH, ROLL]), Z, X, Y])
MOTION_FILES = {
    "rp_arun1.txt": (POSES, {"fmt": "%16.7e"}),
    "prefiltered_func_data_mcf.par": (POSES[:, [3, 4, 5, 0, 1, 2]], {"fmt": "%.9g "}),
    "dfile.r01.1D": (AFNI, {"fmt": "%12.9f"}),
    "commented.1D": (AFNI, {"header": "3dvolreg, run 1", "footer": "end"}),
    "named.1D": (AFNI, {"header": "roll pitch yaw dS dL dP"}),
    "nine.1D": (np.column_stack([range(60), AFNI, np.ones((60, 2))]), {}),
    "savetxt.txt": (POSES, {"header": " ".join(MOTION)}),
    "listed.txt": (POSES, {"header": ", ".join(MOTION)}),
    "mixed.par": (POSES, {"header": ",".join(MOTION)}),
    "rp_with_header.txt": (POSES[:, ::-1], {"header": " ".join(MOTION[::-1]), "comments": ""}),
}


def save_noise(path, seed):
    signal = np.random.default_rng(seed).normal(1000, 10, (6, 7, 5, 60)).astype(np.float32)
    nib.save(nib.Nifti1Image(signal, np.diag([3, 3, 3, 1])), path)


def listed(folder, confounds):
    folder.mkdir(exist_ok=True)
    save_noise(folder / "run.nii", seed=0)
    (folder / "face.txt").write_text("10 6 1\n85 6 1\n")
    (folder / "house.txt").write_text("35\t6\t1\n60\t6\t1\n")
    values, style = MOTION_FILES[confounds]
    np.savetxt(folder / confounds, values, **style)
    events = {"house": "house.txt", "face": "face.txt"}
    runs = [{"image": "run.nii", "events": events, "confounds": confounds}]
    return {"kind": "runs", "path": str(folder), "tr": 2, "runs": runs}


@pytest.mark.parametrize("name", MOTION_FILES)
def test_motion_has_fmripreps_order_and_units(tmp_path, name):
    preprocess = Preprocess(scrub={"fd": 0.5})
    (run,) = (
        ListedDataset(**listed(tmp_path, name)).take_inventory(Request(preprocess, Target())).runs
    )
    confounds = read_confounds(run)
    np.testing.assert_allclose([confounds[name] for name in MOTION], POSES.T, atol=1e-8)
    assert column(confounds, FD)[30] == pytest.approx(1, abs=0.1)
    assert np.flatnonzero(~usable_volumes(confounds, 60, preprocess)).tolist() == [30]
    assert (run.regressors, run.controls) == (tuple(MOTION), (*MOTION, FD))


@pytest.mark.parametrize(
    ("name", "width"), [("motion.txt", 6), ("motion_deriv.1D", 6), ("mat.aff12.1D", 12)]
)
def test_columns_of_unknown_meaning_are_not_called_motion(tmp_path, name, width):
    values = np.tile(POSES, 2)[:, :width]
    np.savetxt(tmp_path / name, values)
    table = read_confounds_file(tmp_path / name)
    assert table.names == tuple(f"column_{number + 1}" for number in range(width))
    np.testing.assert_array_equal(table.numbers("column_2"), Y)


def test_a_spreadsheets_gap_starts_no_comment(tmp_path):
    (tmp_path / "a.tsv").write_text("csf\tdvars\tfd\n#N/A\t1\t2\n3\t4\t5\n")
    np.testing.assert_array_equal(
        read_confounds_file(tmp_path / "a.tsv").numbers("csf"), [np.nan, 3]
    )


def test_degrees_under_spms_name_are_refused(tmp_path):
    np.savetxt(tmp_path / "rp_1.txt", np.column_stack([X, Y, Z, *np.degrees([PITCH, ROLL, YAW])]))
    with pytest.raises(InputError, match="SPM's motion parameters, but then the head turns"):
        read_confounds_file(tmp_path / "rp_1.txt")


def trials_of(folder, target=None, **contents):
    for name, content in contents.items():
        (folder / name).write_text(content)
    run = RunFiles("01", "run-1", folder / "bold.nii", {name: folder / name for name in contents})
    return read_trials(run, Target(**target or {}))


@pytest.mark.parametrize(
    "face",
    [
        "1.5 2 1\n30 0 1\n",
        "  30.0\t0   1 \r\n\r\n1.5e0  2\t1",
        "1,5;2;1\n30;0;1\n",
        "1.5, 2, 1,\n30, 0, 1,\n",
        "Faces\n# run 1\n1.5 2 1\n30 0 1\n",
        "duration\tonset\tamplitude\n2\t1.5\t1\n0\t30\t1\n",
        "1.5 2 1\n12 4 0\n30 0 1\n",
    ],
)
def test_one_file_a_condition(tmp_path, face):
    trials = trials_of(tmp_path, house="12 4 1\n", face=face, missed="0 0 0\n", late="")
    assert trials.onset.tolist() == [1.5, 12, 30]
    assert trials.duration.tolist() == [2, 4, 0]
    assert trials.labels == ["face", "house", "face"]


def test_an_empty_file_of_a_condition_is_pointed_out(tmp_path):
    dataset = listed(tmp_path, "rp_arun1.txt")
    (tmp_path / "cat.txt").touch()
    dataset["runs"][0]["events"]["cat"] = "cat.txt"
    inventory = ListedDataset(**dataset).take_inventory(Request())
    assert list(inventory.target.classes) == ["face", "house"]
    assert any("The file of 'cat' is empty" in note.text for note in inventory.notes)


def test_weights_can_be_the_target(tmp_path):
    trials = trials_of(tmp_path, {"column": "weight"}, gain="4 2 -1.5\n9 2 0\n15 2 3\n")
    assert trials.labels == ["-1.5", "0", "3"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("10 40 70 100\n", "has 4 columns"),
        ("0,1,2\n9,2,1\n", "line 1: these could be values"),
        ("10 40 70\n20 50 90\n", "looks like AFNI's timing"),
        ("1 2 1\n#REF! 2 1\n", "line 2: '#REF!'"),
        ("1 2 1\n5 2\n", "line 2: 2 numbers in a file of 3"),
        ("l0 2 1\n20 2 1\n", "line 1: 'l0'"),
        ("3 2 1.0\n", "Give each its own file"),
        ("1 2 1\n5 -2 1\n", "line 2: an onset must be finite"),
    ],
)
def test_a_doubtful_file_of_a_condition(tmp_path, content, cause):
    with pytest.raises(InputError, match=f"house.* {cause}"):
        trials_of(tmp_path, face="3 2 1\n", house=content)


def test_a_corrupted_copy_has_bids_events_and_the_added_motion(tmp_path):
    study = {"dataset": listed(tmp_path / "data", "dfile.r01.1D"), "output": str(tmp_path / "out")}
    study["scenarios"] = [{"name": "head", "error": "HeadMotion"}]
    (first,) = study["dataset"]["runs"]
    save_noise(tmp_path / "data" / "other.nii", seed=1)
    study["dataset"]["runs"].append(first | {"image": "other.nii"})
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(study))
    arguments = [tmp_path / "study.yaml", "--scenario", "head", "--level", 0.001]
    done = CliRunner().invoke(corrupt, list(map(str, [*arguments, "--out", tmp_path / "copy"])))
    assert done.exit_code == 0, done.output
    events, confounds = (
        pd.read_csv(next((tmp_path / "copy").rglob(f"*_{name}.tsv")), sep="\t")
        for name in ("events", "timeseries")
    )
    assert events["onset"].tolist() == [10, 35, 60, 85]
    assert events["trial_type"].tolist() == ["face", "house", "house", "face"]
    added = np.abs(np.diff(confounds[MOTION] - POSES, axis=0)) @ ([1] * 3 + [50] * 3)
    assert added.mean() == pytest.approx(0.001, rel=0.05)
