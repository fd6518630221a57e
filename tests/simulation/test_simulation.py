import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from nilearn.glm.first_level import make_first_level_design_matrix
from nilearn.interfaces.fmriprep import load_confounds
from pydantic import ValidationError

from boldproof.sources.kinds.simulated import SimulatedDataset
from boldproof.sources.simulation import simulate, truth
from boldproof.sources.simulation.anatomy import make_anatomy

SMALL = {"runs": 1, "shape": (14, 16, 12)}


class Study:
    """The first run of a simulated study, read back from its files."""

    def __init__(self, folder, seed=0, **settings):
        self.settings = SimulatedDataset(**SMALL | settings)
        simulate(self.settings, seed, folder)
        self.path = min(folder.glob("derivatives/fmriprep/sub-01/func/*preproc_bold.nii.gz"))
        self.brain = nib.load(min(folder.rglob("*brain_mask.nii.gz"))).get_fdata() > 0
        self.bold = nib.load(self.path).get_fdata()
        self.events = pd.read_csv(min(folder.glob("sub-01/func/*events.tsv")), sep="\t")

    def percent_change(self, events, contrast):
        """By nilearn's GLM, at the peak of a trial's response."""
        times = self.settings.tr * np.arange(self.settings.volumes)
        events = events.filter(["onset", "duration", "trial_type", "modulation"])
        design = make_first_level_design_matrix(times, events, "spm", "polynomial", drift_order=2)
        single = make_first_level_design_matrix(times, events.iloc[:1, :3], "spm", None)
        series = self.bold[self.brain].T
        betas = np.linalg.lstsq(design, 100 * series / series.mean(axis=0))[0]
        return contrast(dict(zip(design, betas, strict=True))) * single.iloc[:, 0].max()


def test_the_fine_region_has_each_subjects_own_signs_and_changes_no_other_voxel(tmp_path):
    quiet = {"variability": 0, "tsnr": 400, "subjects": 2}
    plain, study = (Study(tmp_path / str(size), fine_effect=size, **quiet) for size in (0, 2))
    fine = make_anatomy(SMALL["shape"]).fine
    np.testing.assert_array_equal((plain.bold != study.bold).any(axis=-1), fine)
    change = study.percent_change(study.events, lambda b: b["face"] - b["house"])[fine[study.brain]]
    assert np.abs(change).mean() == pytest.approx(2, rel=0.1)
    assert abs(np.sign(change).sum()) <= 1
    second = [
        nib.load(next(tmp_path.glob(f"{k}/sub-02/func/*.nii.gz"))).get_fdata() for k in (0, 2)
    ]
    signs = np.sign(np.corrcoef((second[1] - second[0])[fine])[0])
    assert abs(signs @ np.sign(change)) < fine.sum()


@pytest.mark.parametrize("design", ["block", "event", "fixed"])
def test_a_glm_recovers_the_planted_effect(tmp_path, design):
    study = Study(tmp_path, design=design, effect=2, variability=0, tsnr=400)
    change = study.percent_change(study.events, lambda b: b["face"] - b["house"])
    labels = truth(study.settings)[study.brain]
    assert [change[labels == k].mean() for k in range(3)] == pytest.approx([0, 2, -2], abs=0.15)
    assert (study.events.trial_type[::2] == "face").all() == (design == "fixed")


def test_the_regions_can_follow_the_value(tmp_path):
    study = Study(tmp_path, effect_of="value", effect=2, variability=0, tsnr=400)
    events = study.events.assign(trial_type="value", modulation=study.events.value)
    change = study.percent_change(events, lambda b: b["value"])
    labels = truth(study.settings)[study.brain]
    assert [change[labels == k].mean() for k in range(3)] == pytest.approx([0, 1, -1], abs=0.1)


def test_the_noise_is_as_asked(tmp_path):
    noise = {"tsnr": 50, "autocorrelation": 0.6, "smoothness": 3, "shared_noise": 0, "drift": 0}
    study = Study(tmp_path, effect=0, volumes=600, **noise)
    assert not truth(study.settings).any()
    series = study.bold[study.brain]
    assert np.median(series.mean(axis=1) / series.std(axis=1)) == pytest.approx(50, rel=0.03)
    z = (study.bold - study.bold.mean(axis=3, keepdims=True))[4:10, 4:12, 5:9]
    z /= z.std(axis=3, keepdims=True)
    assert np.mean(z[..., 1:] * z[..., :-1]) == pytest.approx(0.6, abs=0.03)
    assert np.sqrt(-2 * np.log(2) / np.log(np.mean(z[1:] * z[:-1]))) == pytest.approx(3, rel=0.05)


def test_a_run_depends_on_the_seed_and_not_on_the_size_of_the_study(tmp_path):
    first = Study(tmp_path / "a").bold
    assert np.array_equal(first, Study(tmp_path / "b", runs=2, subjects=2).bold)
    assert not np.array_equal(first, Study(tmp_path / "c", seed=1).bold)


def test_nilearn_reads_the_confounds(tmp_path):
    path = str(Study(tmp_path).path)
    strategy = ("motion", "wm_csf", "global_signal", "high_pass", "compcor", "scrub")
    table, _ = load_confounds(path, strategy, motion="full", wm_csf="full", n_compcor=5)
    assert table.shape == (120, 24 + 8 + 1 + 3 + 5)


def test_the_regions_are_lopsided_and_inside_a_brain_of_the_demos_size(tmp_path):
    study = Study(tmp_path, shape=SimulatedDataset().shape, volumes=50)
    labels = truth(study.settings)
    assert 5000 < study.brain.sum() < 8000
    assert study.brain[labels > 0].all()
    for axis in range(3):
        assert np.mean(np.flip(labels, axis)[labels > 0] == labels[labels > 0]) < 0.1


def test_a_run_too_short_for_the_task_is_refused():
    with pytest.raises(ValidationError, match="40 s is too short"):
        SimulatedDataset(volumes=20)
