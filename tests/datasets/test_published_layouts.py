"""`init` and `run` on published events and side files, with a response planted in tiny images."""

import shutil

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import yaml
from click.testing import CliRunner
from nilearn.glm.first_level import compute_regressor

from boldproof.cli.init import command

SHAPE = (5, 5, 4)
AFFINE = nib.affines.from_matvec(3 * np.eye(3), [20, -30, 10])
MNI = "space-MNI152NLin2009cAsym"
QUICK = {"scenarios": [], "inference": {"permutations": 0}}


def init(*arguments):
    result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    return yaml.safe_load(result.stdout)


def scores(folder):
    summary = pd.read_csv(folder / "summary.tsv", sep="\t", dtype={"subject": str})
    main = summary[(summary.model == "enet") & summary.metric.isin(["balanced_accuracy", "r"])]
    assert len(main)
    return main


def copy(source, destination, subjects):
    def other_subjects(folder, names):
        top = folder == str(source)
        return [name for name in names if top and name.startswith("sub-") and name not in subjects]

    shutil.copytree(
        source,
        destination,
        ignore=other_subjects,
        copy_function=shutil.copyfile,
        dirs_exist_ok=True,
    )
    for folder in [destination, *destination.rglob("*/")]:
        folder.chmod(0o755)
    return destination


def plant(image, events, column, tr, *, n_volumes=None, modulated=True):
    """Every event excites all voxels. Each class, or the value, has a pattern on top of that."""
    table = pd.read_csv(events, sep="\t").dropna(subset=column)
    n_volumes = n_volumes or int((table.onset + table.duration).max() / tr) + 6
    is_continuous = column == "gain"
    amounts = table[[column]] / 10 if is_continuous else pd.get_dummies(table[column])

    def response(amount):
        trials = (table.onset, table.duration, np.asarray(amount, float))
        return compute_regressor(trials, "spm", tr * np.arange(n_volumes))[0][:, 0]

    def draw(name, shape):
        return np.random.default_rng(list(str(name).encode())).normal(size=shape)

    signal = draw("shared", (*SHAPE, 1)) * response(np.ones(len(table)))
    for name in amounts if modulated else ():
        signal = signal + draw(name, (*SHAPE, 1)) * response(amounts[name])
    signal = signal / response(np.ones(len(table))).max() + draw(image.name, signal.shape)
    # The header's TR is left wrong, as it often is.
    nib.Nifti1Image((1000 + 10 * signal).astype(np.float32), AFFINE).to_filename(image)


def plant_beside_events(root, column, tr, task="*", **options):
    for events in root.glob(f"sub-*/**/*task-{task}_*events.tsv"):
        image = events.with_name(events.name.replace("events.tsv", "bold.nii.gz"))
        plant(image, events, column, tr, **options)


@pytest.mark.parametrize(
    ("name", "subject", "column", "tr", "least"),
    [
        ("ds001", "sub-01", "trial_type", 2, 0.6),
        ("ds001882", "sub-01", "choice", 2, 0.9),
        ("ds003", "sub-01", "trial_type", 2, 0.9),
        ("ds005", "sub-01", "gain", 2, 0.8),
        ("ds105", "sub-1", "trial_type", 2.5, 0.9),
    ],
)
def test_raw_studies(real_data, tmp_path, run_study, name, subject, column, tr, least):
    root = copy(real_data / "bids_events" / name, tmp_path / name, [subject])
    plant_beside_events(root, column, tr)
    study = init(root)
    assert study["target"]["column"] == column
    assert scores(run_study(**study | QUICK | {"output": tmp_path / "out"}))["mean"].min() > least


def test_sessions_with_inherited_events_and_several_tasks(real_data, tmp_path, run_study):
    root = copy(real_data / "bids_events/ds114", tmp_path / "ds114", ["sub-01"])
    for image in root.rglob("*fingerfootlips_bold.nii.gz"):
        plant(image, root / "task-fingerfootlips_events.tsv", "trial_type", 2.5)
    study = init(root)
    assert study["target"]["classes"] == ["Finger", "Foot", "Lips"]
    assert scores(run_study(**study | QUICK | {"output": tmp_path / "out"}))["mean"].min() > 0.9


@pytest.mark.parametrize(
    ("version", "raw", "subject", "column", "ending", "least"),
    [
        ("v1.2.5_ds000003", "ds003", "sub-10", "trial_type", MNI, 0.8),
        ("v20.1.0_ds000005", None, "sub-01", "gain", MNI, 0.8),
        ("v20.2.0rc0_ds000001_skeleton", "ds001", "sub-10", "trial_type", f"{MNI}_res-2", 0.6),
        ("v21.0.1_ds000005_sidecars", "ds005", "sub-01", "gain", f"{MNI}_res-2", 0.8),
    ],
)
def test_fmriprep_versions(
    real_data, tmp_path, run_study, version, raw, subject, column, ending, least
):
    root = tmp_path / "raw"
    copy(
        real_data / "fmriprep_side_files" / version, tmp_path / "apart" if raw else root, [subject]
    )
    if raw:
        copy(real_data / "bids_events" / raw, root, [subject])
    folder = (tmp_path / "apart" if raw else root / "derivatives/fmriprep") / subject / "func"
    for events in (root / subject / "func").glob("*_events.tsv"):
        stem = events.name.removesuffix("_events.tsv").replace("run-0", "run-")
        image = folder / f"{stem}_{ending}_desc-preproc_bold.nii.gz"
        published = folder / f"{stem}_desc-confounds_regressors.tsv"
        n_volumes = len(pd.read_csv(published, sep="\t")) if published.exists() else None
        plant(image, events, column, 2, n_volumes=n_volumes)
        if not published.exists():
            simulate_side_files(image, stem, ending)
    study = init(root, *["--derivatives", tmp_path / "apart"] * bool(raw))
    assert scores(run_study(**study | QUICK | {"output": tmp_path / "out"}))["mean"].min() > least


def simulate_side_files(image, stem, ending):
    mask = nib.Nifti1Image(np.ones(SHAPE, "u1"), AFFINE)
    mask.to_filename(image.with_name(f"{stem}_{ending}_desc-brain_mask.nii.gz"))
    names = [f"{kind}_{axis}" for kind in ("trans", "rot") for axis in "xyz"]
    motion = np.random.default_rng(0).normal(0, 0.001, (nib.load(image).shape[3], 6))
    table = image.with_name(f"{stem}_desc-confounds_timeseries.tsv")
    pd.DataFrame(motion, columns=names).to_csv(table, sep="\t", index=False)


@pytest.mark.parametrize("modulated", [True, False])
def test_gain_across_subjects_but_not_a_response_that_ignores_it(
    real_data, tmp_path, run_study, modulated
):
    subjects = [f"sub-0{number}" for number in range(1, 7)]
    root = copy(real_data / "bids_events/ds005", tmp_path / "ds005", subjects)
    plant_beside_events(root, "gain", 2, n_volumes=240, modulated=modulated)
    study = init(root) | QUICK | {"output": tmp_path / "out", "cv": {"method": "2-lnso"}}
    (r,) = scores(run_study(**study))["mean"]
    assert r > 0.8 if modulated else abs(r) < 0.06
    if not modulated:
        study["target"]["centre"], study["output"] = False, tmp_path / "uncentred"
        assert scores(run_study(**study))["mean"].min() > 0.4


def test_the_localizer_with_all_defaults(real_data, run_study):
    folder = run_study(
        dataset={"path": real_data / "localizer"},
        target={"column": "modality", "classes": ["audio", "video"]},
        cv={"method": "5-fold"},
        **QUICK,
    )
    assert scores(folder)["mean"].min() >= 0.85
