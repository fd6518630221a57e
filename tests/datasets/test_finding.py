import shutil

import numpy as np
import pytest

from boldproof.core.remarks import Remarks
from boldproof.core.runs import Run
from boldproof.errors import InputError
from boldproof.reading.files import read_metadata
from boldproof.sources.kinds.bids import BidsDataset
from boldproof.sources.kinds.runs import ListedDataset
from boldproof.sources.source import Request

FMRIPREP = "derivatives/fmriprep"


def preprocessed(bids, run=1, space="MNI", under=FMRIPREP):
    stem = f"sub-01_task-t_run-{run}"
    bids.events(f"sub-01_task-t_run-{run:02d}")
    bids.confounds(stem, under=under)
    bids.image(f"{stem}_space-{space}_desc-brain_mask.nii.gz", np.ones(bids.shape), under=under)
    return bids.image(f"{stem}_space-{space}_desc-preproc_bold.nii.gz", under=under)


def names(inventory):
    return [run.name for run in inventory.runs]


def test_each_image_gets_its_own_side_files_whatever_the_zeros(bids):
    for number in (10, 2, 1):
        preprocessed(bids, number)
    bids.path("._sub-01_task-t_run-3_space-MNI_desc-preproc_bold.nii.gz", FMRIPREP).touch()
    anatomy = bids.root / FMRIPREP / "sub-01/anat/sub-01_space-MNI_desc-preproc_T1w.nii.gz"
    anatomy.parent.mkdir()
    anatomy.write_text("any content")
    inventory = bids.inventory()
    assert not inventory.dropped
    for number, run in zip((1, 2, 10), inventory.runs, strict=True):
        assert run.events.name == f"sub-01_task-t_run-{number:02d}_events.tsv"
        assert run.confounds.name == f"sub-01_task-t_run-{number}_desc-confounds_timeseries.tsv"
        assert run.mask.name == f"sub-01_task-t_run-{number}_space-MNI_desc-brain_mask.nii.gz"
        assert (run.space, run.anatomy) == ("MNI", anatomy)
        assert Run.model_validate_json(run.model_dump_json()) == run


@pytest.mark.parametrize("under", ["derivatives", FMRIPREP, "derivatives/out/fmriprep"])
def test_nested_derivatives_are_found_from_either_end(bids, under):
    image = preprocessed(bids, under=under)
    bids.image("sub-01_task-t_run-01_bold.nii.gz")
    assert bids.inventory().runs[0].image == image
    assert bids.inventory(path=bids.root / under).runs[0].image == image
    assert bids.inventory(derivatives="none").runs[0].space is None


def test_derivatives_may_lie_apart(bids):
    image = preprocessed(bids, under="../out/fmriprep")
    assert bids.inventory(derivatives="../out").runs[0].image == image
    assert "name their folder in dataset.derivatives" in bids.refusal()
    assert "no folder with sub-* folders" in bids.refusal(derivatives="out")


def test_two_spaces_or_pipelines_are_listed(bids):
    preprocessed(bids)
    in_t1w = preprocessed(bids, space="T1w")
    assert "MNI, T1w. Choose with dataset.space" in bids.refusal()
    assert "Did you mean 'T1w'" in bids.refusal(space="T1")
    assert bids.inventory(space="T1w").runs[0].image == in_t1w
    assert "T1w" in bids.inventory(space="T1w").runs[0].mask.name
    preprocessed(bids, under="derivatives/spm")
    assert "derivatives/fmriprep, derivatives/spm" in bids.refusal()


def test_echoes_are_never_taken_for_runs(bids):
    bids.events()
    for echo in (1, 2):
        bids.image(f"sub-01_task-t_echo-{echo}_bold.nii.gz")
    assert "1, 2. Choose with dataset.echo" in bids.refusal()
    assert "echo-2" in bids.inventory(echo=2).runs[0].image.name
    combined = bids.image("sub-01_task-t_bold.nii.gz")
    assert [run.image for run in bids.inventory().runs] == [combined]


def test_the_nearest_events_and_sidecar_keys_win(bids):
    general, own = bids.events("task-t"), bids.events("sub-02_ses-b_task-t")
    bids.json("task-t_bold.json", RepetitionTime=2.5, StartTime=0.5)
    bids.json("sub-02_ses-b_task-t_bold.json", RepetitionTime=1.9)
    for stem in ("sub-01_ses-a", "sub-02_ses-b"):
        bids.image(f"{stem}_task-t_bold.nii.gz", step=1)
    found = [(run.events, run.tr, run.start_time) for run in bids.inventory().runs]
    assert found == [(general, 2.5, 0.5), (own, 1.9, 0.5)]


def test_filters(bids):
    for stem in ("sub-01_task-t_run-01", "sub-01_task-t_run-02", "sub-02_task-t_run-01"):
        bids.run(stem)
    bids.run("sub-01_task-u")
    assert "t, u. Choose with dataset.task" in bids.refusal()
    assert names(bids.inventory(task="t", subject=1, run=2)) == ["sub-01_task-t_run-02"]
    assert len(bids.inventory(task=["t", "u"], subject="sub-01").runs) == 3
    assert "no run has sub-7" in bids.refusal(task="t", subject=[1, 7])
    assert "'sub-03' fits no run" in bids.refusal(task="t", exclude="sub-03")


def test_no_run_is_dropped_silently(bids):
    for number in range(1, 6):
        preprocessed(bids, number)
    bids.path("sub-01_task-t_run-02_events.tsv").unlink()
    bids.events("sub-01_task-t_run-03", trial_type="other")
    bids.events("sub-02_task-t_run-01")
    bids.image("sub-01_task-t_run-6_bold (copy).nii.gz", under=FMRIPREP)
    inventory = bids.inventory(target={"classes": ["a", "b"]}, exclude="sub-1_run-04")
    assert names(inventory) == ["sub-01_task-t_run-1", "sub-01_task-t_run-5"]
    assert dict(inventory.dropped) == {
        "sub-01_task-t_run-2": "it has no events file",
        "sub-01_task-t_run-3": "it has no event to decode",
        "sub-01_task-t_run-4": "it is in dataset.exclude",
        "sub-01_task-t_run-6_bold (copy).nii.gz": "its name does not follow BIDS",
        "sub-02_task-t_run-01": "fmriprep has no image of it that fits the dataset's settings",
    }


def test_a_plain_list_of_runs(bids):
    for name in ("first", "second"):
        bids.image(f"{name}.nii", step=1, unit=None)
    bids.json("second.json", RepetitionTime=2.1)
    runs = [{"image": f"{name}.nii", "events": bids.events("any")} for name in ("second", "first")]

    def take(runs, **more):
        dataset = ListedDataset(path=bids.root, runs=runs, **more)
        return dataset.take_inventory(Request()).runs

    assert take(runs[:1])[0].tr == 2.1
    found = [(run.name, run.image.name, run.tr) for run in take(runs, tr=2)]
    assert found == [("sub-01_run-01", "second.nii", 2), ("sub-01_run-02", "first.nii", 2)]
    with pytest.raises(InputError, match=r"Give dataset\.tr"):
        take(runs)
    with pytest.raises(InputError, match="the image of both sub-01_run-01 and sub-01_run-02"):
        take([runs[0], runs[0]])


@pytest.mark.parametrize("task", ["fingerfootlips", "linebisection"])
def test_inheritance_agrees_with_pybids(real_data, task):
    from bids import BIDSLayout

    root = real_data / "bids_events" / "ds114"
    layout = BIDSLayout(root, validate=False)
    sources = BidsDataset(path=root, task=task).find_runs(Remarks())
    images = layout.get(task=task, suffix="bold", extension=".nii.gz", return_type="filename")
    assert sorted(str(source.image) for source in sources) == sorted(images)
    for source in sources:
        assert read_metadata(source.sidecars) == dict(layout.get_metadata(source.image))
        nearest = layout.get_nearest(
            str(source.image),
            suffix="events",
            extension=".tsv",
            strict=False,
            task=task,
            ignore_strict_entities=["suffix", "extension"],
        )
        assert str(source.events) == nearest


def test_the_file_names_of_fmriprep_21(real_data, bids):
    published = real_data / "fmriprep_side_files" / "v21.0.1_ds000005_sidecars"
    shutil.copytree(real_data / "bids_events" / "ds005", bids.root)
    for name in (published / "file_listing.txt").read_text().split():
        if name.startswith("sub-01/"):
            bids.path(name.split("/")[-1], FMRIPREP).touch()
    assert "MNI152NLin2009cAsym, T1w, native" in bids.refusal()
    for space, part in [
        ("native", ""),
        ("MNI152NLin2009cAsym", "_space-MNI152NLin2009cAsym_res-2"),
    ]:
        sources = BidsDataset(path=bids.root, space=space).find_runs(Remarks())
        stem = f"sub-01_task-mixedgamblestask_run-3{part}"
        assert len(sources) == 3
        assert sources[2].image.name == f"{stem}_desc-preproc_bold.nii.gz"
        assert sources[2].mask.name == f"{stem}_desc-brain_mask.nii.gz"


@pytest.mark.parametrize("version", ["nordic", "plain"])
def test_each_reconstruction_has_its_own_confounds(bids, version):
    bids.events()
    tables = {}
    for rec in ("nordic", "plain"):
        bids.image(f"sub-01_task-t_rec-{rec}_desc-preproc_bold.nii.gz", under=FMRIPREP)
        tables[rec] = bids.confounds(f"sub-01_task-t_rec-{rec}", under=FMRIPREP)
    assert bids.inventory(reconstruction=version).runs[0].confounds == tables[version]


def test_a_subject_who_lacks_the_task_is_named(bids):
    bids.run()
    bids.run("sub-02_task-other")
    (bids.root / "sub-03" / "anat").mkdir(parents=True)

    def dropped(**filters):
        return [name for name, _ in bids.inventory(task="t", **filters).dropped]

    assert dropped() == ["sub-02", "sub-03"]
    assert dropped(subject=[1, 2]) == ["sub-02"]
    assert dropped(subject=1) == []


def test_a_run_that_lacks_its_preproc_image_does_not_join_in_another_version(bids):
    for run in (1, 2):
        image = preprocessed(bids, run)
        bids.image(image.name.replace("preproc", "denoised"), under=FMRIPREP)
    image.unlink()
    assert "denoised, preproc. Choose with dataset.description" in bids.refusal()
    inventory = bids.inventory(description="preproc")
    assert names(inventory) == ["sub-01_task-t_run-1"]
    assert [name for name, _ in inventory.dropped] == ["sub-01_task-t_run-02"]
