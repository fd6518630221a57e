"""Cleaned signals, regressors and trial estimates, for the same settings."""

import shutil

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from nilearn.glm.first_level import (
    FirstLevelModel,
    compute_regressor,
    make_first_level_design_matrix,
)
from nilearn.interfaces.fmriprep import load_confounds_strategy
from nilearn.maskers import NiftiMasker

from boldproof.prepare.cleaning.confounds import regressors, usable_volumes
from boldproof.prepare.targets.hrf import trial_responses

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::UserWarning")
TIMES = 2.0 * np.arange(60)


def mask_image(loaded):
    return nib.Nifti1Image(loaded.brain.space.mask.astype("u1"), loaded.brain.space.affine)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, {"detrend": True}),
        ({"smoothing": 7}, {"detrend": True, "smoothing_fwhm": 7}),
        ({"smoothing": 40, "detrend": False}, {"smoothing_fwhm": 40}),
        ({"dummy_volumes": 3, "detrend": False}, {}),
        ({"standardize": False}, {"detrend": True, "standardize": None}),
    ],
)
@pytest.mark.parametrize("high_pass", [None, 0.02])
def test_cleaned_signals(bids, ours, theirs, high_pass):
    motion = pd.read_csv(bids.confounds(), sep="\t").to_numpy()
    values = bids.noise() + (motion @ bids.rng.normal(0, 2000, 6) + 0.2 * TIMES).astype("f4")
    image = bids.run(values=values, onset=[0, 60], duration=60)
    region = np.zeros(bids.shape)
    region[1:4, 2:, :3] = 1
    settings = ours | {"high_pass": high_pass, "mask": str(bids.image("region.nii", region))}
    loaded = bids.load(settings, {"lag": 0})
    drift = make_first_level_design_matrix(TIMES, high_pass=high_pass or 0).to_numpy()[:, :-1]
    masker = NiftiMasker(mask_image(loaded), **{"standardize": "zscore_sample"} | theirs)
    expected = masker.fit_transform(
        image,
        confounds=np.column_stack([motion, drift]),
        sample_mask=np.arange(ours.get("dummy_volumes", 0), 60),
    )
    np.testing.assert_allclose(loaded.samples().X, expected, atol=2e-3)


@pytest.mark.parametrize("preset", ["simple", "scrubbing", "compcor"])
def test_presets(bids, real_data, preset):
    published = real_data / "fmriprep_side_files/v20.1.0_ds000005"
    shutil.copytree(published, bids.root, copy_function=shutil.copyfile)
    name = "sub-01_task-mixedgamblestask_run-1_space-MNI152NLin2009cAsym_desc-preproc_bold.nii.gz"
    image = bids.image(name, bids.noise(240), under="derivatives/fmriprep")
    scrub = {"fd": 0.12, "std_dvars": 1.5, "min_segment": 5} if preset == "scrubbing" else None
    loaded = bids.load(
        {"confounds": preset, "scrub": scrub, "mask": "computed"}, {"column": "gain"}
    )
    scan, run, _, preprocess, _ = loaded.arguments()
    limits = {"fd_threshold": 0.12} if scrub else {}
    expected, kept = load_confounds_strategy(str(image), denoise_strategy=preset, **limits)

    np.testing.assert_array_equal(
        np.flatnonzero(usable_volumes(scan.confounds, 240, preprocess)), kept
    )
    assert len(kept) < (235 if scrub else 240)
    names = [name for name in expected if preset == "compcor" or not name.startswith("cosine")]
    assert sorted(run.regressors) == sorted(names)
    found = regressors(scan.confounds, names, 240)
    found = (found - found[kept].mean(axis=0)) / found.std(axis=0)
    np.testing.assert_allclose(found, expected[names] / expected[names].std(ddof=0), atol=1e-6)


@pytest.mark.parametrize("hrf", ["spm", "glover"])
@pytest.mark.parametrize("duration", [0, 0.7, 20])
def test_regressors(hrf, duration):
    onset, value = np.array([-4, 13.37, 41.1, 80.9]), np.array([1, -2, 0.5, 3])
    durations = np.full(4, float(duration))
    expected = compute_regressor((onset, durations, value), hrf, TIMES + 1, oversampling=1000)[0]
    # nilearn gives an instant the length of one step of its grid; SPM and we give it a second.
    expected = expected[:, 0] * (1 if duration else 500)
    found = trial_responses(TIMES + 1, onset, durations, hrf) @ value
    np.testing.assert_allclose(found, expected, atol=0.003 * np.abs(expected).max())


@pytest.mark.parametrize("estimator", ["lsa", "lss"])
def test_trial_estimates(bids, estimator):
    onset = np.arange(4, 100, 9.0) + bids.rng.uniform(0, 3, 11)
    labels = np.resize(["a", "b", "cue"], 11)
    image = bids.run(onset=onset, duration=1.5, trial_type=labels)
    motion = pd.read_csv(bids.confounds(), sep="\t")
    loaded = bids.load(
        {"detrend": False, "standardize": False, "high_pass": 0.01},
        {"classes": ["a", "b"], "estimator": estimator},
    )

    def estimate(trial):
        others = [f"t{i}" if estimator == "lsa" or i == trial else "others" for i in range(11)]
        names = np.where(labels == "cue", "cue", others)
        events = pd.DataFrame({"onset": onset, "duration": 1.5, "trial_type": names})
        design = make_first_level_design_matrix(
            TIMES, events, "spm", high_pass=0.01, add_regs=motion, oversampling=1000
        )
        model = FirstLevelModel(
            mask_img=mask_image(loaded), noise_model="ols", signal_scaling=False
        )
        model.fit(image, design_matrices=design)
        effect = model.compute_contrast(f"t{trial}", output_type="effect_size")
        return effect.get_fdata()[loaded.brain.space.mask]

    expected = np.array([estimate(trial) for trial in (0, 4, 10)])
    found = loaded.samples().X[[0, 3, 7]]
    np.testing.assert_allclose(found, expected, atol=0.005 * np.abs(expected).max())


def test_a_continuous_target_is_the_modulator_less_all_else_in_the_design(bids):
    onset, gain = np.arange(2, 110, 7.0), bids.rng.uniform(10, 40, 16)
    bids.run(onset=onset, duration=3, gain=gain)
    motion = pd.read_csv(bids.confounds(), sep="\t")
    events = pd.DataFrame(
        {
            "onset": np.tile(onset, 2),
            "duration": 3,
            "trial_type": np.repeat(["event", "gain"], 16),
            "modulation": np.append(np.ones(16), gain - gain.mean()),
        }
    )
    design = make_first_level_design_matrix(
        TIMES, events, "spm", high_pass=1 / 128, add_regs=motion, oversampling=1000
    )
    rest = design.drop(columns="gain").assign(trend=TIMES).to_numpy()
    expected = design["gain"] - rest @ np.linalg.lstsq(rest, design["gain"])[0]
    samples = bids.load(target={"column": "gain"}).samples()
    np.testing.assert_allclose(samples.runs[0].targets(gain), expected, atol=0.02)
    assert np.abs(samples.X.T @ (rest / np.linalg.norm(rest, axis=0))).max() < 0.05
