"""What stops a study names the file and the fix."""

import gzip

import nibabel as nib
import numpy as np
import pytest

from boldproof.errors import InputError
from boldproof.reading.signal import cache_signal


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        ({"onset": [10000, 35000, 60000, 85000]}, "these look like milliseconds"),
        ({"onset": [0.2, 0.6, 1.0, 1.4]}, "these look like minutes"),
        ({"onset": [5, 20, 35, 54], "duration": 3}, "these look like volume numbers"),
        ({"duration": [6, 6, 6, 1e9]}, "Durations must be in seconds"),
        ({"duration": 500}, "Durations must be in seconds"),
        ({"onset": [3610, 3635, 3660, 3685]}, "onsets count from the first volume"),
        ({"onset": [20, 70, 130, 190]}, "Check the TR"),
        ({"duration": [6, -6, 6, 6]}, "line 3"),
        ({"trial_type": ["a", "b", "b", "A"]}, "both 'A' and 'a'"),
    ],
)
def test_events_that_do_not_fit(bids, events, cause):
    bids.run(**events)
    message = bids.refusal()
    assert "sub-01_task-t_events.tsv" in message
    assert cause in message


@pytest.mark.parametrize(
    ("sidecar", "cause"),
    [
        ({"RepetitionTime": 2000}, "RepetitionTime is 2000"),
        ({"RepetitionTime": "n/a"}, "RepetitionTime is 'n/a'"),
        ({"StartTime": 980}, "StartTime is 980"),
        ({"VolumeTiming": [0, 3, 9]}, "not evenly spaced"),
    ],
)
def test_sidecars_that_do_not_fit(bids, sidecar, cause):
    bids.run()
    bids.json("task-t_bold.json", **sidecar)
    assert cause in bids.refusal()


def test_all_problems_come_at_once(bids):
    images = [bids.run(f"sub-01_task-t_run-{number}") for number in range(1, 8)]
    bids.confounds("sub-01_task-t_run-1", n_volumes=56, under="")
    images[1].write_bytes(images[1].read_bytes()[:-900])
    images[2].unlink()
    images[2].symlink_to("../../.git/annex/objects/absent")
    bids.image(images[3].name, bids.noise()[..., 0])
    bids.image(images[5].name, affine=bids.affine + np.diag([0, 0, 0.5, 0]))
    images[6].write_text("not an image")
    problems = bids.refusal(target={"classes": ["a", "c"]}).splitlines()
    assert problems[0] == "The dataset has 7 problems:"
    for place, cause in [
        ("run-1_desc-confounds", "has 56 rows but its image has 60 volumes"),
        ("run-2_bold", "is cut off"),
        ("run-3_bold", "datalad get"),
        ("run-4_bold", "a run is a 4-D image"),
        ("run-6_bold", "is not on the grid of sub-01_task-t_run-5_bold"),
        ("run-7_bold", "not a NIfTI image"),
        ("trial_type", "No events file has the class 'c'"),
    ]:
        assert any(place in problem and cause in problem for problem in problems), cause


def test_a_class_is_not_called_absent_when_its_file_could_not_be_used(bids):
    bids.run("sub-01_task-t_run-1", trial_type="a")
    bids.run("sub-01_task-t_run-2", trial_type="b").write_text("not an image")
    assert "class" not in bids.refusal(target={"classes": ["a", "b"]}).replace(str(bids.root), "")


def test_more_regressors_than_volumes(bids):
    bids.run(onset=np.arange(0, 110, 1.5), duration=0)
    bids.confounds(**{f"noise_{i}": bids.rng.normal(size=60) for i in range(58)})
    assert "61 regressors (3 for drift, 58 confounds)" in bids.refusal({"confounds": ["noise_*"]})
    assert "trials) leave nothing of its 60" in bids.refusal(target={"estimator": "lsa"})


def test_one_run_without_confounds_does_not_weaken_the_cleaning_of_all(bids):
    bids.run("sub-01_task-t_run-1")
    bids.run("sub-01_task-t_run-2")
    bids.confounds("sub-01_task-t_run-1")
    assert "run-2_bold.nii.gz has no confounds table" in bids.refusal()
    assert [run.controls for run in bids.inventory({"confounds": "none"}).runs] == [(), ()]


def test_confounds_that_are_absent_or_blank(bids):
    bids.run()
    bids.confounds(csf=np.nan, white_matter=1.0)
    assert "column 'csf' holds nothing but n/a" in bids.refusal()
    assert "Did you mean 'white_matter'" in bids.refusal({"confounds": ["white_mater"]})
    assert "no column 'std_dvars'" in bids.refusal({"confounds": "none", "scrub": {"std_dvars": 1}})


@pytest.mark.parametrize("suffix", [".nii", ".nii.gz"])
@pytest.mark.parametrize(
    ("shape", "cause"), [((30000,) * 4, "no plausible size"), ((200, 200, 200, 900), "cut off")]
)
def test_an_absurd_header(bids, suffix, shape, cause):
    bids.events()
    header = nib.Nifti1Header()
    header.set_data_shape(shape)
    header["vox_offset"] = 352
    content = header.binaryblock + bytes(1000)
    path = bids.path(f"sub-01_task-t_bold{suffix}")
    path.write_bytes(gzip.compress(content) if suffix.endswith("gz") else content)
    assert cause in bids.refusal()


def test_damage_inside_an_image_is_found_when_it_is_read(bids):
    image = bids.run()
    content = bytearray(image.read_bytes())
    content[-2000] ^= 0x10
    image.write_bytes(content)
    with pytest.raises(InputError, match=r"bold\.nii\.gz is cut off, damaged"):
        cache_signal(image, bids.cache / "signal.npy")
    assert not list(bids.cache.iterdir())
