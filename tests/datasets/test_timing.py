"""Labels land on the right volumes."""

import numpy as np
import pytest

UNCLEANED = {"detrend": False, "high_pass": None, "confounds": "none", "standardize": False}


def labelled_volumes(bids, preprocess=None, target=None):
    """Each sample's volume, read from a signal that counts them, and its class."""
    counter = np.broadcast_to(np.arange(1000, 1060, dtype=np.float32), (*bids.shape, 60))
    bids.image("sub-01_task-t_bold.nii.gz", counter, step=1)
    if not (bids.root / "task-t_bold.json").exists():
        bids.json("task-t_bold.json", RepetitionTime=2)
    loaded = bids.load(UNCLEANED | (preprocess or {}), target)
    samples, (run,) = loaded.samples(), loaded.inventory.runs
    (design,) = samples.runs
    volumes = (design.times - run.start_time) / run.tr
    np.testing.assert_allclose(np.diff(samples.X[:, 0]), np.diff(volumes), atol=1e-4)
    assert run.n_samples == len(volumes)
    names = [loaded.inventory.target.classes[int(v)] for v in design.targets(design.values)]
    return dict(zip(volumes.round(6).tolist(), names, strict=True))


def test_a_block_labels_the_volumes_that_start_within_it_after_the_lag(bids):
    bids.events(onset=[10, 81], duration=6)
    assert labelled_volumes(bids) == {8: "a", 9: "a", 10: "a", 43: "b", 44: "b", 45: "b"}
    assert list(labelled_volumes(bids, target={"lag": 0})) == [5, 6, 7, 41, 42, 43]
    assert list(labelled_volumes(bids, target={"onset_shift": -5})) == [5, 6, 7, 41, 42, 43]
    assert labelled_volumes(bids, target={"samples": "block"}) == {9: "a", 44: "b"}


def test_an_instant_labels_the_nearest_volume_and_no_volume_is_used_twice(bids):
    bids.events(onset=[-3, 20.4, 21.3, 81.9], duration=0, trial_type=list("aaba"))
    assert labelled_volumes(bids) == {1: "a", 13: "b", 43: "a"}


def test_rounding_does_not_move_a_block(bids):
    bids.json("task-t_bold.json", RepetitionTime=0.7)
    bids.events(onset=[2.1, 29.4], duration=2.1)
    assert list(labelled_volumes(bids, target={"lag": 0})) == [3, 4, 5, 42, 43, 44]


def test_slice_timing_correction_makes_volumes_later(bids):
    bids.events(onset=[10, 80], duration=4)
    bids.json("task-t_bold.json", RepetitionTime=2, StartTime=1)
    assert list(labelled_volumes(bids)) == [7, 8, 42, 43]


@pytest.mark.parametrize(
    ("derived", "expected"),
    [
        ({}, 0.9),
        ({"SliceTimingCorrected": False}, 0),
        ({"SliceTimingCorrected": True, "StartTime": 0}, 0),
    ],
)
def test_early_fmriprep_corrected_to_the_middle_slice(bids, derived, expected):
    bids.run()
    bids.json("task-t_bold.json", RepetitionTime=2, SliceTiming=[0, 1.8, 0.6, 1.2])
    bids.image("sub-01_task-t_desc-preproc_bold.nii.gz", under="derivatives/p")
    bids.json("sub-01_task-t_desc-preproc_bold.json", "derivatives/p", **derived)
    assert bids.inventory().runs[0].start_time == expected
    assert bids.inventory(derivatives="none").runs[0].start_time == 0


def test_volumes_leave_without_moving_the_labels(bids):
    bids.events(onset=[0, 80], duration=10)
    volume = np.arange(60)
    bids.confounds(
        non_steady_state_outlier00=1 * (volume == 0),
        motion_outlier00=1 * (volume == 43),
        framewise_displacement=np.where(volume == 0, np.nan, 0.1 + (volume == 41)),
    )

    def kept(**preprocess):
        return labelled_volumes(bids, preprocess, {"lag": 0})

    assert kept() == dict.fromkeys([1, 2, 3, 4], "a") | dict.fromkeys([40, 41, 42, 43, 44], "b")
    assert list(kept(dummy_volumes=3, scrub={"fd": 0.5})) == [3, 4, 40, 42, 43, 44]
    assert list(kept(confounds=["motion_outlier*"])) == [1, 2, 3, 4, 40, 41, 42, 44]


@pytest.mark.parametrize(
    ("step", "unit"), [(2.2, "sec"), (2200, "msec"), (2.2e6, "usec"), (2200, None)]
)
def test_the_headers_tr_in_any_unit_must_agree_with_the_sidecar(bids, step, unit):
    bids.events()
    bids.image("sub-01_task-t_bold.nii.gz", step=step, unit=unit)
    assert bids.inventory().runs[0].tr == pytest.approx(2.2)
    bids.json("task-t_bold.json", RepetitionTime=2)
    assert "`dataset: {tr: 2}` or `dataset: {tr: 2.2}`" in bids.refusal()
    assert bids.inventory(tr=2).runs[0].tr == 2
    bids.json("task-t_bold.json", RepetitionTime=2.203)
    assert bids.inventory().runs[0].tr == 2.203


def test_runs_may_differ_in_length(bids):
    bids.run("sub-01_task-t_run-1")
    bids.run("sub-01_task-t_run-2", bids.noise(46))
    loaded = bids.load()
    assert [len(loaded.samples(place).X) for place in (0, 1)] == [12, 10]


@pytest.mark.parametrize("unit", ["sec", None])
def test_a_header_that_says_one_is_not_believed(bids, unit):
    bids.events(onset=[5, 20, 35, 50], duration=4)
    bids.image("sub-01_task-t_bold.nii.gz", step=1, unit=unit)
    assert "Give dataset.tr" in bids.refusal()
    assert bids.inventory(tr=1).runs[0].tr == 1


def test_slice_times_in_milliseconds_still_show_a_correction(bids):
    bids.events()
    bids.json("task-t_bold.json", RepetitionTime=2, SliceTiming=[0, 1800, 600, 1200])
    bids.image("sub-01_task-t_desc-preproc_bold.nii.gz", under="derivatives/p")
    assert bids.inventory().runs[0].start_time == 1


def test_early_fmripreps_aroma_images_were_corrected_too(bids):
    bids.events()
    bids.json("task-t_bold.json", RepetitionTime=2, SliceTiming=[0, 1.8, 0.6, 1.2])
    bids.image("sub-01_task-t_desc-smoothAROMAnonaggr_bold.nii.gz", under="derivatives/p")
    assert bids.inventory().runs[0].start_time == 0.9
