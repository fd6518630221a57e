"""What is missing or at odds stops a study, and the setting that the message offers goes on."""

import json
import shutil

import numpy as np
import pytest

from boldproof.config.study import parse_study
from boldproof.errors import InputError
from boldproof.planning.resolving.study import resolve_study

FMRIPREP = "derivatives/fmriprep"


def preprocessed(bids, stem="sub-01_task-t", values=None, mask=None, space="space-MNI"):
    bids.events(stem)
    bids.confounds(stem, 60 if values is None else values.shape[3], FMRIPREP)
    if mask is not None:
        bids.image(f"{stem}_{space}_desc-brain_mask.nii.gz", mask, under=FMRIPREP)
    return bids.image(f"{stem}_{space}_desc-preproc_bold.nii.gz", values, under=FMRIPREP)


def resolved(bids, **settings):
    return resolve_study(parse_study({"dataset": {"path": bids.root}, **settings}))


@pytest.mark.parametrize(
    ("left", "cause"),
    [
        ("", "is empty"),
        ("fmriprep/", "is empty"),
        ("mine/.git", "is empty"),
        ("sub-01_fmriprep-23.zip", "Unpack it"),
        ("v2/out/all/sub-01/func/sub-01_task-t_desc-preproc_bold.nii.gz", "all lies too deep"),
        ("fmriprep/sub-01.zip", "unpack"),
        ("fmriprep/sub-01/anat/sub-01_desc-preproc_T1w.nii.gz", "no sub-*/func"),
        ("fmriprep/sub-01/func/sub-01_task-t_desc-confounds_timeseries.tsv", "no sub-*/func"),
        ("out/sub-01/func/sub-01_task-t_space-fsLR_den-91k_bold.dtseries.nii", "only surface"),
        ("out/sub-01/func/sub-01_task-t_bold_space-MNI_preproc.nii.gz", "before 1.2"),
    ],
)
def test_raw_images_do_not_stand_in_for_derivatives(bids, left, cause):
    raw = bids.run()
    path = bids.root / "derivatives" / left
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch() if "." in left else path.mkdir()
    assert cause in bids.refusal()
    assert cause in bids.refusal(derivatives="derivatives")
    assert bids.pasted(bids.refusal()).runs[0].image == raw


def test_other_pipelines_folders_do_not_stop_a_raw_study(bids):
    raw = bids.run()
    bids.json("sub-01_task-t_bold.json", "derivatives/mriqc")
    bids.json("sub-01_task-t_stats.json", "derivatives/glm")
    (bids.root / "derivatives/freesurfer").mkdir()
    assert bids.inventory().runs[0].image == raw
    assert "glm has no" in bids.refusal(derivatives="derivatives/glm")


def test_fmripreps_images_need_their_confounds(bids):
    preprocessed(bids)
    bids.path("sub-01_task-t_desc-confounds_timeseries.tsv", FMRIPREP).unlink()
    assert "not their confounds tables" in bids.refusal()
    assert bids.pasted(bids.refusal()).preprocess.confounds == "none"


def test_a_confound_that_is_much_interpolated(bids):
    bids.run()
    bids.confounds(trans_x=np.where(np.arange(60) < 30, np.arange(60), np.nan))
    assert "'trans_x' holds n/a in 51% of its rows" in bids.refusal()


@pytest.mark.parametrize("content", [None, "", "/annex/objects/MD5E-s9--0.json"])
@pytest.mark.parametrize("name", ["space-MNI_desc-preproc_bold", "desc-confounds_timeseries"])
def test_an_unfetched_sidecar_is_not_an_absent_one(bids, name, content):
    preprocessed(bids)
    bids.confounds(under=FMRIPREP, a_comp_cor_00=bids.rng.normal(size=60))
    sidecar = bids.path(f"sub-01_task-t_{name}.json", FMRIPREP)
    sidecar.symlink_to("absent") if content is None else sidecar.write_text(content)
    assert "datalad get" in bids.refusal({"confounds": "compcor"})


def test_a_run_without_a_mask_takes_its_subjects(bids):
    mask = 1.0 * (bids.rng.random(bids.shape) < 0.5)
    preprocessed(bids, "sub-01_task-t_run-1", mask=mask)
    preprocessed(bids, "sub-01_task-t_run-2")
    np.testing.assert_array_equal(bids.load().brain.voxels, mask)
    assert resolved(bids).analyses[0].n_features == mask.sum()
    preprocessed(bids, "sub-02_task-t_run-1")
    assert "others have none (sub-02_task-t_run-1)" in bids.refusal()
    assert bids.pasted(bids.refusal()).preprocess.mask.brain == "computed"


def test_one_runs_mask_may_not_take_much_of_the_brain_or_the_region(bids):
    whole, part = np.ones((2, *bids.shape))
    part[:3] = 0
    for run, mask in enumerate([whole, whole, part], 1):
        preprocessed(bids, f"sub-01_task-t_run-{run}", mask=mask)
    assert "run-3_space-MNI_desc-brain_mask.nii.gz lacks 50% of the brain" in bids.refusal()
    assert bids.pasted(bids.refusal()).n_features == part.sum()
    assert bids.load({"mask": "computed"}).brain.voxels.all()

    part[1:] = 1
    preprocessed(bids, "sub-01_task-t_run-3", mask=part)
    assert bids.inventory().n_features == part.sum()
    whole[2:] = 0
    assert "50% of the region" in bids.refusal({"mask": str(bids.image("roi.nii", whole))})


@pytest.mark.parametrize(
    ("stems", "n_partial", "cause"),
    [
        (
            [f"sub-01_task-t_run-{run}" for run in "123"],
            2,
            "run-2_space-MNI_desc-brain_mask.nii.gz",
        ),
        ([f"sub-0{subject}_task-t" for subject in "123"], 1, "The brain mask of sub-01"),
    ],
)
def test_nor_may_most_runs_masks_or_one_subjects(bids, stems, n_partial, cause):
    whole, part = np.ones((2, *bids.shape))
    part[:4] = 0
    for place, stem in enumerate(stems):
        preprocessed(bids, stem, mask=part if place < n_partial else whole)
    assert f"{cause} lacks 67% of the brain" in bids.refusal()
    assert len(bids.pasted(bids.refusal()).runs) == 3


def test_a_raw_header_contradicts_the_tr_that_a_pipeline_copied(bids):
    preprocessed(bids)
    bids.json("task-t_bold.json", RepetitionTime=2)
    bids.image("sub-01_task-t_bold.nii.gz", step=2.2)
    assert "the raw image's header says 2.2 s" in bids.refusal()
    assert bids.pasted(bids.refusal()).runs[0].tr == 2.2


def test_a_table_that_was_not_fetched(bids):
    preprocessed(bids)
    table = bids.path("sub-01_task-t_desc-confounds_timeseries.tsv", FMRIPREP)
    table.write_text("version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 12\n")
    assert "git lfs pull" in bids.refusal()


def test_nor_may_one_runs_image(bids):
    for run in (1, 2, 3):
        values = bids.noise()
        values[: 3 * (run == 2)] = 0
        bids.run(f"sub-01_task-t_run-{run}", values)
    with pytest.raises(InputError, match="image of sub-01_task-t_run-2 lacks 50% of the brain"):
        bids.load()


def test_a_derivative_that_is_shorter_than_its_raw_run(bids):
    raw = bids.run()
    preprocessed(bids, values=bids.noise(55))
    message = bids.refusal()
    assert "has 55 volumes, but 60 were acquired" in message
    assert bids.pasted(message, 1).designs[0].onsets.tolist() == [0, 25, 50, 75]
    assert bids.pasted(message).designs[0].onsets.tolist() == [10, 35, 60, 85]
    raw.unlink()
    bids.table("sub-01_task-t_outliers.tsv", {"framewise_displacement": [0] * 60}, FMRIPREP)
    assert bids.refusal() == message


@pytest.mark.parametrize("samples", ["volume", "block", "trial"])
def test_every_trial_has_a_sample_or_is_listed_as_dropped(bids, samples):
    bids.run(onset=[10, 30, 50, 50, 70, 90, 118], duration=1, trial_type=list("ababbab"))
    inventory = bids.inventory(target={"samples": samples})
    assert inventory.runs[0].n_samples == 4
    assert [name for name, _ in inventory.dropped] == [
        "1 trial of sub-01_task-t",
        "2 trials of sub-01_task-t",
    ]


def test_a_trial_whose_volume_goes_to_another_is_listed(bids):
    bids.run(onset=[10, 20.4, 21.3, 81.9], duration=0, trial_type=list("baba"))
    ((name, why),) = bids.inventory().dropped
    assert (name, "nearer to another" in why) == ("1 trial of sub-01_task-t", True)
    assert not bids.inventory(target={"samples": "trial"}).dropped


def test_events_that_overrun_most_runs_mean_a_wrong_clock(bids):
    for run in (1, 2, 3):
        bids.run(f"sub-01_task-t_run-{run}", onset=range(2, 114, 6), duration=2)
    assert "In most runs several events" in bids.refusal(tr=1.6)
    assert "In most runs the events end long before" in bids.refusal(tr=4)
    assert bids.inventory(tr=4, checked="timing").runs[0].tr == 4
    bids.image("sub-01_task-t_run-3_bold.nii.gz", bids.noise(50))
    assert [name for name, _ in bids.inventory().dropped] == ["3 trials of sub-01_task-t_run-3"]


def test_a_subject_who_lacks_a_class_has_another_chance_level(bids):
    for subject, labels in (("01", "abca"), ("02", "abab"), ("03", "acac")):
        for run in (1, 2):
            bids.run(f"sub-{subject}_task-t_run-{run}", trial_type=list(labels))
    with pytest.raises(InputError, match=r"(?s)sub-02 has no sample of 'c'.*sub-03 has no"):
        resolved(bids)


def test_all_stops_come_at_once(bids):
    part = np.ones(bids.shape)
    for run in (1, 2, 3):
        part[: 4 * (run == 3)] = 0
        stem = f"sub-01_task-t_run-{run}"
        bids.run(stem, bids.noise(60 + run // 2))
        preprocessed(bids, stem, mask=part, space="space-boldref")
        bids.path(f"{stem}_desc-confounds_timeseries.tsv", FMRIPREP).unlink()
    bids.json("task-t_bold.json", RepetitionTime=2.1)
    title, *problems = bids.refusal().splitlines()
    assert title == "The dataset has 5 problems:"
    assert all("write `" in problem for problem in problems)


def test_the_datas_stops_hide_none_of_the_folds_or_models(bids):
    for run in (1, 2):
        preprocessed(bids, f"sub-01_task-t_run-{run}", space="space-boldref")
    settings = {"cv": {"method": "1-lnso"}, "metrics": ["acuracy"], "models": [{"kind": "cnnn"}]}
    with pytest.raises(InputError, match=r"(?s)not aligned.*two or more.*acuracy.*cnnn"):
        resolved(bids, **settings)
    for run in (1, 2):
        bids.path(f"sub-01_task-t_run-{run}_events.tsv").write_text("")
        with pytest.raises(InputError, match=r"(?s)is empty.*acuracy.*cnnn") as error:
            resolved(bids, **settings)
        assert "two or more" not in str(error.value)
    for metric in ("r2", "accuracy"):
        with pytest.raises(InputError) as error:
            resolved(bids, metrics=[metric])
        assert "metrics" not in str(error.value)


def test_practice_before_the_scan_is_not_a_wrong_clock(bids):
    onsets = [-3000, -200, -100, -50, 10, 35, 60, 85]
    bids.run(onset=onsets, trial_type=["practice"] * 4 + list("abba"))
    inventory = bids.inventory(target={"classes": ["a", "b"], "samples": "trial"})
    assert (inventory.designs[0].onsets.tolist(), inventory.dropped) == (onsets[4:], [])
    assert bids.refusal()


def test_each_cohort_is_a_space(bids):
    for cohort in (1, 2):
        preprocessed(bids, mask=np.ones(bids.shape), space=f"space-MNIInfant_cohort-{cohort}_res-2")
    assert "1, 2. Choose with dataset.cohort" in bids.refusal()
    for settings in ({"cohort": 2}, {"space": "MNIInfant:cohort-2:res-2"}):
        (run,) = bids.inventory(**settings).runs
        assert run.space == "MNIInfant+2"
        assert "cohort-2" in run.image.name
        assert "cohort-2" in run.mask.name


def test_combined_echoes_have_the_timing_of_the_first(bids, real_data):
    preprocessed(bids, "sub-01_task-cuedSGT")
    for sidecar in (real_data / "bids_events/ds210").glob("task-cuedSGT_echo-*_bold.json"):
        shutil.copyfile(sidecar, bids.root / sidecar.name)
    assert bids.inventory().runs[0].start_time == 1.939 / 2


def test_a_sparse_volume_lies_in_its_acquisition_and_not_in_the_silence(bids):
    preprocessed(bids)
    bids.json("task-t_bold.json", RepetitionTime=2, DelayTime=1.5, SliceTimingCorrected=True)
    assert bids.inventory().runs[0].start_time == 0.25


def test_leading_components_are_the_combined_masks_in_every_version(bids):
    preprocessed(bids)
    names = [f"a_comp_cor_{k:02}" for k in range(12)]
    table = bids.confounds(under=FMRIPREP, **{n: bids.rng.normal(size=60) for n in names})

    def removed(*confounds):
        return list(bids.inventory({"confounds": confounds}).runs[0].regressors)

    assert "is missing or names no masks" in bids.refusal({"confounds": "compcor"})
    masks = np.repeat(["CSF", "WM", "combined"], 4).tolist()
    described = {name: {"Mask": mask} for name, mask in zip(names, masks, strict=True)}
    table.with_suffix(".json").write_text(json.dumps(described))
    assert removed("a_comp_cor_0[0-2]") == removed(*names[:3]) == names[8:11]
    assert removed("w_comp_cor_0[01]") == names[4:6]
    assert removed("a_comp_cor_05") == names[5:6]


@pytest.mark.parametrize(("high_pass", "is_kept"), [(1 / 128, True), (1 / 50, False)])
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_fmripreps_cosines_take_the_place_of_ours(bids, high_pass, is_kept):
    from nilearn.signal import clean

    volume = np.arange(240)
    cosines = np.cos(np.pi * np.outer((volume - 0.5) / 239, range(1, 7))) * (volume > 0)[:, None]
    wave = np.sin(2 * np.pi * 2 * volume / 100)
    bids.run(values=np.broadcast_to(1000 + wave, (*bids.shape, 240)), onset=[0, 240], duration=240)
    columns = {f"cosine{k:02}": cosine for k, cosine in enumerate(cosines.T)}
    bids.confounds(n_volumes=240, non_steady_state_outlier00=1 * (volume == 0), **columns)
    settings = {"confounds": ["cosine*"], "standardize": False, "high_pass": high_pass}
    ours = bids.load(settings, {"lag": 0}).samples().X[:, 0]
    theirs = clean(wave[1:, None], confounds=cosines[1:], standardize=None)[:, 0]
    assert theirs.var() > 0.7 * wave.var()
    np.testing.assert_allclose(ours, theirs * is_kept, atol=1e-3 if is_kept else 0.25)
