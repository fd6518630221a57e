"""From the choices of Tom et al. (2007) to a group map, with simulated images."""

import shutil
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from boldproof import open_results
from boldproof.config.reading import read_settings
from boldproof.config.simulation import Simulation
from boldproof.config.study import parse_study
from boldproof.core.scan import MOTION
from boldproof.planning.plan import run_in_process
from boldproof.sources.simulation.anatomy import make_anatomy
from boldproof.sources.simulation.signal import draw_bold, draw_networks
from boldproof.sources.simulation.task import Trials, responses

EXAMPLE = Path(__file__).parents[2] / "examples" / "mixed_gambles.yaml"
SCANS = Simulation(shape=(10, 12, 10), volumes=240)
ANATOMY = make_anatomy(SCANS.shape)


def add_images(source, root):
    """The planted value comes from scikit-learn's fit to each subject's choices."""
    shutil.copytree(
        source, root, ignore=shutil.ignore_patterns("*.nii.gz"), copy_function=shutil.copyfile
    )
    rng = np.random.default_rng(0)
    for subject in sorted(root.glob("sub-*")):
        runs = {f: pd.read_csv(f, sep="\t") for f in sorted(subject.glob("func/*_events.tsv"))}
        made = pd.concat(runs.values()).query("respcat >= 0")
        fit = LogisticRegression(C=1e4).fit(made[["gain", "loss"]], made.respcat)
        networks = draw_networks(SCANS.shape, rng)
        (folder := root / "derivatives" / "fmriprep" / subject.name / "func").mkdir(parents=True)
        for path, events in runs.items():
            value = fit.decision_function(events[["gain", "loss"]])
            trials = Trials(events.onset.to_numpy(), 3.0, None, value)
            evoked = responses(trials, 2.0 * np.arange(240)) @ (value / value.std() / 300)
            bold = np.moveaxis(draw_bold(SCANS, ANATOMY, networks, evoked, rng), 0, -1)
            image = nib.Nifti1Image(bold, ANATOMY.affine)
            image.header["pixdim"][4] = 2
            name = path.name.replace(
                "events.tsv", "space-MNI152NLin2009cAsym_desc-preproc_bold.nii"
            )
            image.to_filename(folder / name)
            motion = pd.DataFrame(rng.normal(0, 1e-4, (240, 6)).cumsum(axis=0), columns=MOTION)
            name = path.name.replace("events", "desc-confounds_timeseries")
            motion.to_csv(folder / name, sep="\t", index=False)


@pytest.fixture(scope="module")
def study(real_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gambles")
    add_images(real_data / "bids_events" / "ds005", folder / "ds005")
    given = read_settings(EXAMPLE)
    given["dataset"]["path"] = folder / "ds005"
    return given | {"output": folder / "results"}


def run(study, **changes):
    quick = {"scenarios": [], "draws": 1, "inference": {"permutations": 39}}
    return open_results(run_in_process(parse_study(study | quick | changes), report=False).folder)


def test_the_group_map_finds_the_planted_region(study):
    results = run(study)
    aversion = results.behaviour.query("parameter == 'loss_aversion'").value
    assert len(aversion) == 16
    assert aversion.median() == pytest.approx(1.94, abs=0.15)
    group = results.behaviour_fits.set_index("subject").loc["group"]
    assert (group.choices, group.missed) == (3942, 154)

    found = np.asarray(results.map("dseg").dataobj)
    for sign in (1, 2):
        assert np.mean(found[ANATOMY.labels == sign] == sign) > 0.8
    assert np.mean(found[ANATOMY.brain & (ANATOMY.labels == 0)] > 0) < 0.05


def test_wrong_parameters_lower_one_subjects_score_and_keep_its_test(study, tmp_path):
    results = run(
        study,
        output=tmp_path,
        dataset=study["dataset"] | {"subject": "01"},
        scenarios=[{"error": "parameter_error", "sweep": {"sd": [0, 2]}}],
    )
    scores = results.summary.query("model == 'enet' and metric == 'r'")
    clean, unchanged, perturbed = scores["mean"]
    assert clean == unchanged > perturbed + 0.1
    assert (scores.p_value <= 0.05).all()
