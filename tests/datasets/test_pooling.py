"""Runs that are decoded together are different scans, and aligned."""

from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
from scipy import ndimage

from boldproof.config.study import parse_study
from boldproof.errors import InputError
from boldproof.planning.resolving.study import resolve_study
from boldproof.prepare.masking.brain import Brain
from boldproof.prepare.quality.head_position import find_offset, mean_image
from boldproof.prepare.quality.pooling import RunImage, check_pooled_scans

AFFINE = np.diag([3.0, 3, 3, 1])
FMRIPREP = "derivatives/fmriprep"


def head(seed=0, shape=(20, 24, 16)):
    radius = np.linalg.norm(np.indices(shape).T / shape - 0.5, axis=-1).T
    texture = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 1)
    return (radius < 0.36) * (1000 + 500 * texture)


def scan(seed, mean=None, n_volumes=60):
    mean = head() if mean is None else mean
    return mean + np.random.default_rng(seed).normal(0, 10, (n_volumes, *mean.shape))


@pytest.fixture
def compare(tmp_path):
    def run(*signals, subjects="1111", affine=AFFINE, is_aligned=False):
        paths = [tmp_path / f"{place}.npy" for place in range(len(signals))]
        for path, signal in zip(paths, signals, strict=True):
            np.save(path, signal.astype("f4"))
        runs = [RunImage(s, f"run-{p.stem}", Path(p.name)) for s, p in zip(subjects, paths)]  # noqa: B905
        mean = signals[0].mean(axis=0)
        brain = Brain(None, mean > mean.mean(), affine)
        check_pooled_scans(runs, paths, brain, is_aligned=is_aligned)

    return run


COPIES = {
    "rounded": np.round,
    "scaled": lambda signal: 0.1 * signal - 7,
    "z-scored": lambda signal: (signal - signal.mean(0)) / (signal.std(0) + 1e-9),
    "without its first volumes": lambda signal: signal[5:],
    "cut short": lambda signal: signal[:35],
    "smoothed": lambda signal: ndimage.gaussian_filter(signal, (0, 0.85, 0.85, 0.85)),
}


@pytest.mark.parametrize("change", COPIES)
def test_a_scan_stored_twice(compare, change):
    with pytest.raises(InputError, match=r"^1\.npy and 2\.npy hold the same scan"):
        compare(scan(0), scan(1), COPIES[change](scan(1)), scan(2))


def test_a_strong_response_to_the_same_trials_is_no_copy(compare):
    rng = np.random.default_rng(9)
    response = rng.normal(0, 100, (8, *head().shape))[rng.integers(0, 8, 60)]
    compare(*(scan(seed) + response for seed in range(4)))


def test_real_runs_pass_unless_copied_or_moved(compare, real_data):
    image = nib.load(real_data / "rest_volume/bold.nii.gz")
    signal = np.moveaxis(image.dataobj[..., :80], -1, 0).astype("f4")
    first, second = signal[:40], signal[40:]
    compare(first, second, affine=image.affine)
    with pytest.raises(InputError, match="same scan"):
        compare(first, signal[8:48], affine=image.affine)
    with pytest.raises(InputError, match=r"lies (6\.[89]|7\.[012]) mm from"):
        compare(first, np.roll(second, 2, axis=1), affine=image.affine)


@pytest.mark.parametrize("shift", [(0.4, 0, 0), (1, 0, 0), (0, 2, 1), (3, -3, 0)])
def test_an_offset_is_measured(shift):
    moved = 1.3 * ndimage.shift(head(), shift, order=1)
    fixed, moving = mean_image(scan(0), AFFINE), mean_image(scan(1, moved), AFFINE)
    expected = 3 * np.linalg.norm(shift)
    assert find_offset(fixed, moving, AFFINE).distance == pytest.approx(expected, rel=0.1)


def test_heads_in_other_places_are_not_pooled(compare):
    nudged, moved = (ndimage.shift(head(), (0, step, 0), order=1) for step in (0.5, 1.5))
    compare(scan(0), scan(1, nudged))
    with pytest.raises(InputError, match=r"head in 2\.npy lies 4\.\d mm from that in 0\.npy"):
        compare(scan(0), scan(1, nudged), scan(2, moved))
    compare(scan(0), scan(2, moved), is_aligned=True)
    turned = ndimage.rotate(head(), 20, reshape=False, order=1)
    with pytest.raises(InputError, match="mm from"):
        compare(scan(0), scan(1, turned))
    compare(scan(0), scan(1, head(1)), scan(2, head(2)), subjects="123")
    with pytest.raises(InputError, match=r"head in 2\.npy"):
        compare(scan(0), scan(1, head(1)), scan(2, np.roll(head(2), 3, 1)), subjects="123")


def test_check_finds_a_copy_in_another_subject_and_type(bids):
    values = bids.noise()
    bids.run("sub-01_task-t", values)
    bids.run("sub-02_task-t")
    bids.run("sub-03_task-t", (4 * values).round().astype("i2"))
    assert "sub-03_task-t_bold.nii.gz hold the same scan" in bids.refusal()
    assert [run.subject for run in bids.pasted(bids.refusal()).runs] == ["01", "02"]


def test_check_finds_a_copied_file_under_other_events(bids):
    first, second = bids.run("sub-01_task-t"), bids.run("sub-02_task-t", trial_type=list("baab"))
    second.write_bytes(first.read_bytes())
    assert "hold the same scan" in bids.refusal()


@pytest.mark.parametrize("kept", [np.s_[:], np.s_[4:], np.s_[:55]])
def test_check_finds_a_cut_and_unpacked_copy_under_other_events(bids, kept):
    values = bids.noise()
    bids.image("sub-01_task-t_bold.nii", values[..., kept])
    bids.events("sub-01_task-t", trial_type=list("baab"))
    bids.run("sub-02_task-t", values)
    assert "sub-02_task-t_bold.nii.gz hold the same scan" in bids.refusal()


def test_scans_that_settle_alike_are_no_copies(bids):
    settling = bids.rng.uniform(0, 1000, (*bids.shape, 1)) * 0.4 ** np.arange(60)
    for run in (1, 2):
        bids.run(f"sub-01_task-t_run-{run}", bids.noise() + settling)
    assert len(bids.inventory().runs) == 2


def test_a_study_stops_at_a_cut_copy_until_it_is_excluded(bids, run_study):
    values = bids.noise()
    for name, own in (("a", values), ("b", bids.noise()), ("c", 2 * values[..., 12:])):
        bids.image(f"{name}.nii", own)
    runs = [{"image": f"{name}.nii", "events": bids.events("any")} for name in "abc"]
    dataset = {"kind": "runs", "path": bids.root, "runs": runs}
    quick = {"scenarios": [], "inference": {"permutations": 0}}
    with pytest.raises(InputError, match=r"c\.nii hold the same scan.*\[sub-01_run-03\]"):
        run_study(dataset=dataset, **quick)
    study = parse_study({"dataset": dataset | {"exclude": "sub-01_run-03"}})
    assert [run.image.name for run in resolve_study(study).runs] == ["a.nii", "b.nii"]


def derive(bids, stem, space):
    bids.events(stem)
    bids.confounds(stem, under=FMRIPREP)
    bids.image(f"{stem}{space}_desc-preproc_bold.nii.gz", under=FMRIPREP)


@pytest.mark.parametrize("space", ["", "_space-func", "_space-boldref"])
def test_fmripreps_images_in_each_runs_own_space(bids, space):
    derive(bids, "sub-01_task-t_run-1", space)
    assert len(bids.inventory().runs) == 1
    derive(bids, "sub-01_task-t_run-2", space)
    assert "not aligned with each other" in bids.refusal()
    assert len(bids.pasted(bids.refusal()).runs) == 2


def in_scanner(bids, stem):
    image = nib.Nifti1Image(bids.noise(), None)
    image.set_sform(bids.affine + 0.123 * np.eye(4, k=3), "scanner")
    bids.events(stem)
    bids.json("task-t_bold.json", RepetitionTime=2)
    image.to_filename(bids.path(f"{stem}_bold.nii.gz"))


@pytest.mark.parametrize("space", ["T1w", "scanner", "MNI152NLin6Asym"])
def test_subjects_in_their_own_spaces_share_no_decoder(bids, space):
    for stem in ("sub-01_task-t", "sub-02_task-t"):
        in_scanner(bids, stem) if space == "scanner" else derive(bids, stem, f"_space-{space}")
    study = parse_study({"dataset": {"path": bids.root}, "cv": {"method": "1-lnso"}})
    if space.startswith("MNI"):
        assert resolve_study(study).analyses[0].decoders[0].subjects == ["01", "02"]
    else:
        with pytest.raises(InputError, match="each subject's own space"):
            resolve_study(study)


@pytest.mark.parametrize(
    ("name", "code", "evidence"),
    [
        ("space-MNI152NLin6Asym_mask", "scanner", "is named for the template MNI152NLin6Asym"),
        ("ffa_mni", "aligned", "is named for a template"),
        ("ffa", "mni", "by its header"),
        ("ffa", "aligned", "lies on a template's grid"),
        ("ffa", "scanner", None),
        ("space-T1w_mask", "aligned", None),
    ],
)
def test_a_templates_region_is_not_laid_over_a_head_in_the_scanner(bids, name, code, evidence):
    in_scanner(bids, "sub-01_task-t")
    region = nib.Nifti1Image(np.ones((30, 30, 30)), None)
    region.set_sform(nib.affines.from_matvec(np.eye(3), [-15] * 3), code)
    region.to_filename(path := bids.path(f"{name}.nii"))
    if evidence:
        assert evidence in bids.refusal({"mask": str(path)})
    inventory = bids.inventory({"mask": str(path)}, checked=["alignment"] * bool(evidence))
    assert inventory.n_features == np.prod(bids.shape)
