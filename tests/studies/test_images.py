import json

import nibabel as nib
import numpy as np
import pytest

from boldproof.errors import InputError

AFFINE = np.array([[-3.0, 0, 0, 15], [0, 3, 0, -15], [0, 0, 3, -9], [0, 0, 0, 1]])


@pytest.fixture
def dataset(tmp_path):
    """24 subjects whose score shows in one corner. The files' numbers do not sort as text."""
    rng = np.random.default_rng(0)
    scores = rng.normal(size=24)
    for number, score in enumerate(scores, 1):
        volume = rng.normal(size=(10, 10, 6)).astype(np.float32)
        volume[:4, :4, :3] += 1.5 * score
        volume[9, 9, number % 6] = np.nan
        nib.save(nib.Nifti1Image(volume, AFFINE), tmp_path / f"con_{number}.nii")
    rows = [f"con_{number}.nii,{score}" for number, score in enumerate(scores, 1)]
    (tmp_path / "named.csv").write_text("\n".join(["Image,Score", *rows[::-1]]))
    (tmp_path / "bare.csv").write_text("\n".join(["score", *map(str, scores)]))
    return {"kind": "images", "path": tmp_path, "table": "named.csv"}


@pytest.mark.parametrize("change", [{}, {"table": "bare.csv", "images": "con_*.nii"}])
def test_a_score_is_decoded_across_subjects(study, dataset, change):
    results = study(dataset=dataset | change, target={"column": "score"})
    assert results.row("r", subject="group")["mean"] > 0.8
    labels = results.map("dseg", subject="group")
    assert (labels[:4, :4, :3] == 1).mean() > 0.9
    assert not results.map("pattern", subject="group")[9, 9].any()
    assert 6 <= results.table("clusters").x.iloc[0] <= 15


def test_traces_outside_the_brain_swamp_no_prediction(study, dataset):
    rng = np.random.default_rng(1)
    for path in sorted(dataset["path"].glob("con_*.nii")):
        volume = nib.load(path, mmap=False).get_fdata()
        volume[6:] *= 1e-7 * np.exp(4 * rng.normal(size=(4, 10, 6)))
        nib.save(nib.Nifti1Image(volume, AFFINE), path)
    results = study(dataset=dataset, target={"column": "score"}, inference={"permutations": 0})
    pattern = results.map("pattern", subject="group")
    assert pattern[:6].all()
    assert not pattern[6:].any()
    assert results.row("r", subject="group")["mean"] > 0.9


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"table": "bare.csv"}, "no 'image' column"),
        ({"table": "bare.csv", "images": "con_1*.nii"}, "24 rows, but .* matches 11 files"),
    ],
)
def test_rows_are_never_matched_to_files_by_guesswork(study, dataset, change, message):
    with pytest.raises(InputError, match=message):
        study(dataset=dataset | change, target={"column": "score"})


def test_a_map_on_another_grid_is_named(study, dataset):
    nib.save(nib.Nifti1Image(np.ones((10, 10, 6)), np.eye(4)), dataset["path"] / "con_7.nii")
    with pytest.raises(InputError, match=r"con_7\.nii is not on the grid"):
        study(dataset=dataset, target={"column": "score"})


def test_published_analyze_maps_load(study, real_data):
    folder = real_data / "wager2008_contrasts"
    table = "Wager_2008_emotionreg_behavioral_data.txt"
    results = study(
        dataset={"kind": "images", "path": folder, "table": table, "images": "con_*.img"},
        target={"column": "Y_Reappraisal_Success"},
    )
    maps = np.array([nib.load(file).get_fdata()[..., 0] for file in folder.glob("con_*.img")])
    complete = (np.isfinite(maps) & (maps != 0)).all(axis=0)
    used = results.map("pattern", subject="group") != 0
    assert not used[~complete].any()
    assert used[complete & (np.median(np.abs(maps), axis=0) > 0.02)].all()
    assert results.row("r")["mean"] > 0.2
    assert len(results.table("scores", metric="r")) == 30
    assert "left and right, are a guess" in (results.path / "provenance.json").read_text()


def test_leaving_one_map_out_does_not_bias_r(study, dataset):
    """Pooled predictions would correlate at nearly -1, through the training mean."""
    found = []
    for seed in range(12):
        scores = np.random.default_rng(100 + seed).normal(size=14)
        rows = [f"con_{number}.nii,{score}" for number, score in enumerate(scores, 1)]
        (dataset["path"] / "named.csv").write_text("\n".join(["image,score", *rows]))
        results = study(dataset=dataset, target={"column": "score"}, inference={"permutations": 0})
        found.append(results.row("r")["mean"])
    assert np.mean(found) == pytest.approx(0, abs=0.3)


def test_a_subject_without_a_score_is_named(study, dataset):
    rows = [f"con_{number}.nii,s{number},{number / 7}" for number in range(2, 15)]
    lines = ["image,subject,score", "con_1.nii,s1,n/a", *rows]
    (dataset["path"] / "named.csv").write_text("\n".join(lines))
    results = study(dataset=dataset, target={"column": "score"})
    provenance = json.loads((results.path / "provenance.json").read_text())
    assert [name for name, _ in provenance["dropped"]] == ["sub-s1"]


def test_paired_maps_are_decoded_across_subjects(study, dataset):
    rows = [f"con_{k + 1}.nii,s{k // 2},{'ab'[k % 2]}" for k in range(24)]
    (dataset["path"] / "named.csv").write_text("\n".join(["image,subject,state", *rows]))
    folds = study(dataset=dataset, target={"column": "state"}).table("scores", metric="accuracy")
    assert folds.subject.tolist() == ["group"] * 12


def test_a_small_studys_score_does_not_depend_on_the_seed(study, dataset):
    settings = {"dataset": dataset, "target": {"column": "score"}, "inference": {"permutations": 0}}
    first, second = (study(**settings, seed=seed).row("r")["mean"] for seed in (1, 2))
    assert first == second


def test_maps_can_be_smoothed_but_not_cleaned(study, dataset):
    settings = {"dataset": dataset, "target": {"column": "score"}}
    noise = study(**settings, preprocess={"smoothing": 9}).map("correlation", "group")[6:9, 6:9]
    assert np.corrcoef(noise[0].ravel(), noise[1].ravel())[0, 1] > 0.6
    with pytest.raises(InputError, match=r"do nothing: preprocess\.detrend\."):
        study(**settings, preprocess={"smoothing": 9, "detrend": False})
