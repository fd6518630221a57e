import shutil

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from nilearn.image import resample_img, smooth_img
from nilearn.signal import clean

import boldproof
from boldproof.errors import InputError


def files_of(bids, subject, run=1):
    def find(suffix):
        return sorted(bids.rglob(f"sub-{subject}*{suffix}"))[run - 1]

    return {
        "image": str(find("preproc_bold.nii.gz")),
        "events": str(find("events.tsv")),
        "confounds": str(find("timeseries.tsv")),
        "subject": subject,
    }


def listed(bids, subjects, folder=None, change=None, **more):
    """The subjects' runs, after `change` to each image."""
    runs = [files_of(bids, subject, run) for subject in subjects for run in (1, 2)]
    for k, run in enumerate(runs if change else ()):
        image = change(nib.load(run["image"]))
        run["image"] = str(folder / f"scan{k}.nii")
        nib.Nifti1Image(image.get_fdata(dtype=np.float32), image.affine).to_filename(run["image"])
    return {"kind": "runs", "runs": runs, "tr": 2, **more}


def on_another_grid(image):
    """Finer voxels that are shifted, and stored in another order."""
    sizes = 0.7 * np.array(image.header.get_zooms()[:3])
    image = nib.Nifti1Image(image.get_fdata(), image.affine)
    return resample_img(image, np.diag(sizes)[:, [1, 0, 2]], interpolation="continuous")


@pytest.fixture(scope="module")
def applied(apply, run_decoder, halves):
    return apply(run_decoder, dataset=halves[1])


def test_it_scores_new_subjects_as_cross_decoding_does(applied, run_study, bids):
    crossed = run_study(
        dataset={"path": bids},
        cv={"train": "subject in ['01', '02']"},
        scenarios=[],
        inference={"permutations": 0, "null_maps": 1},
    )
    expected = boldproof.open_results(crossed).summary.iloc[0]["mean"]
    assert 0.7 < expected < 0.99
    assert applied.score()["mean"] == pytest.approx(expected, abs=0.03)
    assert applied.score().p_value < 0.02
    assert set(applied.table("summary").subject) == {"group", "03", "04"}
    own = applied.table("predictions").query("subject == '03'")
    recall = (own.true == own.predicted).groupby(own.true).mean()
    assert applied.score("03")["mean"] == pytest.approx(recall.mean())


@pytest.mark.parametrize(
    "settings",
    [
        {"preprocess": {"smoothing": 15, "voxel_size": 20, "confounds": "motion"}},
        {"target": {"samples": "block"}, "model": {"loss": "logistic"}},
    ],
)
def test_new_runs_are_prepared_as_the_workflow_does(train, apply, bids, halves, settings):
    path = train(dataset={"path": bids}, cv={"train": "subject in ['01', '02']"}, **settings)
    expected = boldproof.open_results(path.parents[1]).predictions.dropna(subset="predicted")
    expected = expected[expected.model != "control"]
    found = apply(path, dataset=halves[1]).table("predictions")
    assert list(found.decision) == pytest.approx(list(expected.decision), abs=1e-3)


def test_a_continuous_target_is_listed_as_given_and_as_scored(train, apply, halves):
    target = {"column": "onset", "kind": "continuous", "samples": "trial"}
    path = train(dataset=halves[0], target=target)
    found = apply(path, dataset=halves[1], target=target).table("predictions")
    assert list(found.true) == pytest.approx(list(found.onset))
    centred = found.true - found.groupby("run").true.transform("mean")
    assert list(found.true_centred) == pytest.approx(list(centred), abs=1e-4)


def test_it_works_on_another_grid(applied, apply, run_decoder, bids, tmp_path):
    moved = apply(run_decoder, dataset=listed(bids, ["03", "04"], tmp_path, on_another_grid))
    assert "resampled" in moved.text
    assert moved.score()["mean"] == pytest.approx(applied.score()["mean"], abs=0.05)
    decisions = [one.table("predictions").decision for one in (applied, moved)]
    assert np.corrcoef(*decisions)[0, 1] > 0.95
    assert decisions[1].std() == pytest.approx(decisions[0].std(), rel=0.3)


def test_a_prediction_can_be_made_by_hand(train, bids):
    cleaning = {"smoothing": 20, "confounds": "none", "high_pass": None}
    path = train(dataset={"path": bids, "subject": "01"}, preprocess=cleaning)
    weights = nib.load(str(path).replace("decoder.npz", "weights.nii.gz")).get_fdata()
    intercept = pd.read_json(path.with_suffix(".json"), typ="series").intercept[0]
    image = files_of(bids, "01")["image"]
    series = clean(smooth_img(image, 20).get_fdata()[weights != 0].T, standardize="zscore_sample")
    by_hand = series @ weights[weights != 0] + intercept
    decoder = boldproof.load_decoder(path)
    found = decoder.decision_function(image)
    assert np.isfinite(found).all()
    assert np.corrcoef(found, by_hand)[0, 1] > 0.999
    assert list(decoder.predict(image)) == list(np.where(found > 0, *decoder.classes))


def test_python_and_the_command_agree(applied, run_decoder, bids):
    files, decoder = files_of(bids, "03"), boldproof.load_decoder(run_decoder)
    with pytest.raises(InputError, match="confounds=PATH"):
        decoder.predict(files["image"])
    table = applied.table("predictions")
    own = table[table.run == table.run[0]]
    found = decoder.decision_function(nib.load(files["image"]), confounds=files["confounds"])
    assert found[own.volume] == pytest.approx(own.decision, abs=0.1 * own.decision.std())


def as_it_is(image):
    return image


def cut_and_scaled(image):
    values = 3 * image.get_fdata()[..., 2:] + 100
    return nib.Nifti1Image(np.concatenate([values, values[..., -9:-7]], axis=3), image.affine)


def masked(image):
    values = image.get_fdata()
    values[:, :, :3] = 0
    return nib.Nifti1Image(values, image.affine)


@pytest.mark.parametrize(
    "change", [as_it_is, cut_and_scaled, masked, on_another_grid, lambda i: smooth_img(i, 12)]
)
def test_training_runs_are_recognised(apply, run_decoder, bids, tmp_path, change):
    dataset = listed(bids, ["02"], tmp_path, change)
    dataset["runs"] = [{**run, "subject": "99"} for run in dataset["runs"]]
    result = apply(run_decoder, dataset=dataset)
    assert result.failed
    assert "trained on sub-99_run-01, sub-99_run-02" in result.text
    assert result.folder is None


def test_runs_without_events_get_a_prediction_a_volume(applied, apply, run_decoder, bids, tmp_path):
    shutil.copytree(bids, bare := tmp_path / "bare", ignore=shutil.ignore_patterns("*events*"))
    result = apply(run_decoder, dataset={"path": str(bare), "subject": ["01", "03"]})
    assert "no labels" in result.text
    assert "trained on some of this data: sub-01" in result.text
    assert not (result.folder / "summary.tsv").exists()
    table = result.table("predictions")
    assert table.groupby("run").size().between(75, 80).all()
    both = table.merge(applied.table("predictions"), on=["run", "volume"])
    assert len(both) > 50
    assert both.decision_x.tolist() == pytest.approx(both.decision_y.tolist(), abs=1e-5)


def test_a_decoder_of_trials_predicts_each_event(train, apply, halves, bids):
    target = {"column": "value", "samples": "trial"}
    path = train(dataset=halves[0], target=target)
    dataset = {**halves[1], "subject": "03"}
    scored = apply(path, dataset=dataset, target={"column": "value"})
    bare = apply(path, "--no-labels", dataset=dataset).table("predictions")
    assert scored.score("03").metric == "r"
    assert bare.predicted.tolist() == pytest.approx(scored.table("predictions").predicted.tolist())
    files = files_of(bids, "03")
    how = {"confounds": files["confounds"]}
    found = boldproof.load_decoder(path).predict(files["image"], events=files["events"], **how)
    assert len(found) == len(pd.read_csv(files["events"], sep="\t"))
    with pytest.raises(InputError, match="has no events"):
        boldproof.load_decoder(path).predict(files["image"], **how)


def test_classes_are_matched_by_name(applied, apply, run_decoder, halves):
    def score(classes):
        return apply(run_decoder, dataset=halves[1], target={"classes": classes})

    expected = applied.score()["mean"]
    assert score(["House", "face"]).score()["mean"] == expected
    swapped = score({"house": ["face"], "face": ["house"]})
    assert swapped.score()["mean"] == pytest.approx(1 - expected)
    assert "tells apart face, house, but the study lists face, cat" in score(["face", "cat"]).text


def test_the_training_runs_order_gets_no_p_value(apply, run_decoder, bids):
    dataset = listed(bids, ["03", "04"])
    others = listed(bids, ["01", "02"])["runs"]
    for run, other in zip(dataset["runs"], others, strict=True):
        run |= {"events": other["events"], "subject": "03"}
    dataset["checked"] = ["alignment"]
    result = apply(run_decoder, dataset=dataset)
    assert np.isnan(result.score("03").p_value)
    assert "same order as in the decoder's training runs" in result.text


@pytest.mark.parametrize(
    ("space", "study", "message"),
    [
        ("T1w", {}, "is in sub-03's own space (T1w)"),
        ("MNI152NLin6Asym", {}, "is in MNI152NLin6Asym space"),
        (None, {"cv": {"test": "run == 1"}}, "Remove cv.train and cv.test"),
        (None, {"covariates": ["value"]}, "not adjusted for `covariates`"),
        (None, {"target": {"column": "value", "kind": "continuous"}}, "of another kind"),
    ],
)
def test_what_cannot_be_right_is_refused(apply, run_decoder, bids, space, study, message):
    result = apply(run_decoder, dataset=listed(bids, ["03"], space=space), **study)
    assert result.failed
    assert message in result.text


def test_too_little_overlap_is_refused(apply, run_decoder, bids, tmp_path):
    result = apply(run_decoder, dataset=listed(bids, ["03"], tmp_path, lambda i: i.slicer[:5]))
    assert "of the decoder's weights, and 80% is needed" in result.text


def test_nothing_is_written_into_the_dataset(apply, run_decoder, halves, bids):
    before = sorted(bids.rglob("*"))
    result = apply(run_decoder, dataset=halves[1], output=str(bids / "sub-03" / "out"))
    assert "among the dataset's own files" in result.text
    assert sorted(bids.rglob("*")) == before


def test_each_lag_has_its_own_decoder(train, apply, halves):
    first = train(dataset={**halves[0], "subject": "01"}, lags=[4, 8])
    lags = [boldproof.load_decoder(p).description.target["lag"] for p in first.parent.glob("*.npz")]
    assert sorted(lags) == [4, 8]
    result = apply(first, dataset=halves[1], target={"lag": 2})
    assert "target.lag is the decoder's (4.0)" in result.text
    table = result.table("predictions")
    assert 4 - 0.01 <= (table.time - table.onset).min() < 6
