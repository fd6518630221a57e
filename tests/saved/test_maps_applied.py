from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from nilearn.image import resample_img, smooth_img
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_info, threadpool_limits

import boldproof
from boldproof.applying import rows
from boldproof.core.space import Space
from boldproof.decoding.linear.estimators import ElasticNetRegressor
from boldproof.errors import InputError
from boldproof.saved.fingerprints import digest_samples, find_trained_samples, mark_samples
from boldproof.saved.placement import Placement, resampling

SCORE = {"column": "score"}


def read(dataset):
    table = pd.read_csv(Path(dataset["path"], "maps.csv"))
    images = [nib.load(Path(dataset["path"], name), mmap=False) for name in table.image]
    return table, images, np.array([image.get_fdata().ravel() for image in images])


def rewrite(dataset, change):
    table, images, _ = read(dataset)
    for name, image in zip(table.image, images, strict=True):
        nib.save(change(image), Path(dataset["path"], name))
    return dataset


def finer(image):
    return resample_img(image, np.diag([2.0, 2, 2]))


def without_the_top(image):
    values = image.get_fdata().copy()
    values[:, :, -1] = np.nan
    return nib.Nifti1Image(values, image.affine)


@pytest.fixture(scope="module")
def old(write_maps, tmp_path_factory):
    return write_maps(tmp_path_factory.mktemp("old"), seed=0)


@pytest.fixture(scope="module")
def new(write_maps, tmp_path_factory):
    return write_maps(tmp_path_factory.mktemp("new"), seed=1)


@pytest.fixture(scope="module")
def path(train, old):
    return train(dataset=old, target=SCORE, cv={"repeats": 1})


def test_the_weights_give_the_fitted_models_predictions(path, old, new, apply):
    (table, _, X), (fresh, images, X_new) = read(old), read(new)
    model = ElasticNetRegressor(mask=np.ones((12, 12, 10), bool))
    expected = model.fit(X, table.score, groups=np.arange(len(X))).predict(X_new)
    decoder = boldproof.load_decoder(path)
    for given in (images, nib.concat_images(images), X_new, X_new.reshape(-1, 12, 12, 10)):
        assert decoder.predict(given) == pytest.approx(expected, abs=1e-3)
    weights = nib.load(str(path).replace("decoder.npz", "weights.nii.gz")).get_fdata()
    assert X_new @ weights.ravel() + decoder.intercept == pytest.approx(expected, abs=1e-3)
    score = apply(path, dataset=new, target=SCORE).score()
    assert score["mean"] == pytest.approx(np.corrcoef(expected, fresh.score)[0, 1], abs=1e-3)
    assert score.ci_low < score["mean"] < score.ci_high
    assert score.p_value == 0.01


def test_images_are_prepared_on_one_blas_thread_as_in_training(path, new, apply, monkeypatch):
    seen, decide = [], rows.decide_dataset

    def noting_decide(*arguments):
        seen.append({p["num_threads"] for p in threadpool_info() if p["user_api"] == "blas"})
        return decide(*arguments)

    monkeypatch.setattr(rows, "decide_dataset", noting_decide)
    with threadpool_limits(2):
        boldproof.load_decoder(path).predict(read(new)[1])
        apply(path, "--no-labels", dataset=new)
    assert seen == [{1}, {1}]


def test_each_folds_weights_can_be_read(path):
    results = boldproof.open_results(path.parents[1])
    folds = [results.map("weights", fold=k).get_fdata() for k in range(1, 6)]
    assert not np.allclose(folds[0], folds[1])
    assert np.mean(folds, axis=0) == pytest.approx(results.map("weights").get_fdata(), abs=1e-6)


def test_scikit_learns_linear_models_are_saved(train, old, new):
    model = {"kind": "sklearn.svm.LinearSVC", "dual": False}
    dataset = old | {"columns": {}}
    path = train(
        model, dataset=dataset, target={"column": "kind"}, cv={"method": "2-fold", "repeats": 1}
    )
    (table, _, X), (_, images, X_new) = read(old), read(new)
    expected = LinearSVC(dual=False).fit(X, table.kind)
    decoder = boldproof.load_decoder(path)
    assert list(decoder.predict(images)) == list(expected.predict(X_new))
    found = decoder.decision_function(images)
    assert found == pytest.approx(-expected.decision_function(X_new), abs=0.02)


@pytest.mark.parametrize("change", [finer, without_the_top])
def test_another_grid_or_mask_keeps_the_predictions(path, new, change):
    decoder, images = boldproof.load_decoder(path), read(new)[1]
    expected = decoder.predict(images)
    found = decoder.predict([change(image) for image in images])
    assert np.abs(found - expected).mean() < 0.2 * expected.std()


@pytest.mark.parametrize("change", [lambda image: image, finer, without_the_top])
def test_training_maps_are_recognised(path, write_maps, apply, tmp_path, change):
    dataset = rewrite(write_maps(tmp_path / "copy", seed=0), change)
    result = apply(path, dataset=dataset, target=SCORE)
    assert "trained on sample 1, sample 2, sample 3, sample 4, sample 5 and 19 more" in result.text
    assert len(apply(path, dataset=dataset).table("predictions")) == 24


def test_a_gap_in_one_map_changes_no_other_prediction(path, write_maps, apply, tmp_path):
    dataset, decoder = write_maps(tmp_path / "new", seed=1), boldproof.load_decoder(path)
    table, images, _ = read(dataset)
    whole, values = decoder.predict(images), images[5].get_fdata().copy()
    values[2:6, 2:6, 2] = np.nan
    nib.save(lacking := nib.Nifti1Image(values, images[5].affine), tmp_path / "new/map5.nii")
    expected = np.r_[whole[:5], decoder.predict(lacking), whole[6:]]
    for target in ({}, SCORE):
        found = apply(path, dataset=dataset, target=target).table("predictions").set_index("image")
        assert list(found.predicted[table.image]) == pytest.approx(expected, abs=1e-5)


def test_zero_stays_a_value_if_it_was_one_in_training(train, write_maps, apply, tmp_path):
    def sparse(image):
        return nib.Nifti1Image(np.maximum(image.get_fdata() - 10, 0), image.affine)

    old, new = (rewrite(write_maps(tmp_path / str(seed), seed, n=12), sparse) for seed in (0, 1))
    _, images, X = read(new)
    nib.save(nib.Nifti1Image(np.ones((12, 12, 10)), images[0].affine), tmp_path / "0/mask.nii")
    path = train(dataset=old | {"mask": "mask.nii"}, target=SCORE)
    expected = boldproof.load_decoder(path).predict(X)
    found = apply(path, dataset=new).table("predictions").predicted
    assert list(found) == pytest.approx(expected, abs=1e-4)


def test_an_roi_is_smoothed_as_it_was_in_training(train, old, tmp_path):
    table, images, _ = read(old)
    roi = np.zeros((12, 12, 10), np.uint8)
    roi[2:6, 2:6, 2:5] = 1
    nib.save(nib.Nifti1Image(roi, images[0].affine), tmp_path / "roi.nii")
    settings = {"rois": {"corner": tmp_path / "roi.nii"}, "preprocess": {"smoothing": 6}}
    decoder = boldproof.load_decoder(train(dataset=old, target=SCORE, **settings))
    smoothed = [smooth_img(image, 6).get_fdata()[roi > 0] for image in images]
    assert decoder.predict(images) == pytest.approx(decoder.predict(np.array(smoothed)), abs=1e-3)
    assert np.corrcoef(decoder.predict(images), table.score)[0, 1] > 0.6


def test_a_cross_decoding_saves_its_training_side_of_many_classes(train, apply, tmp_path):
    rng = np.random.default_rng(0)
    y, groups = rng.permutation(120) % 3, np.repeat(np.arange(6), 20)
    X = (rng.normal(size=(120, 8)) + np.eye(8)[y]).astype(np.float32)
    y = np.array(["a", "b", "c"])[y]
    np.savez(tmp_path / "all.npz", X=X, y=y, groups=groups)
    np.savez(tmp_path / "rest.npz", X=X[60:], y=y[60:], groups=groups[60:])
    np.savez(tmp_path / "bare.npz", X=X[60:])
    whole, rest, bare = (
        {"kind": "arrays", "path": str(tmp_path / f"{name}.npz")}
        for name in ("all", "rest", "bare")
    )
    path = train(dataset=whole, cv={"train": "groups < 3"})
    expected = boldproof.open_results(path.parents[1]).predictions.dropna(subset="predicted")
    for dataset in (rest, bare):
        found = apply(path, dataset=dataset).table("predictions")
        assert list(found.predicted) == list(expected.predicted)
        assert list(found.decision_b) == pytest.approx(list(expected.decision_b), abs=1e-3)
    assert "and 55 more" in apply(path, dataset=whole).text


@pytest.mark.parametrize("is_listed", [False, True])
def test_rows_in_the_training_trials_order_get_no_p_value(train, apply, tmp_path, is_listed):
    rng, datasets = np.random.default_rng(0), []
    y = np.arange(60) % 2 if is_listed else rng.integers(0, 2, 60)
    for name in ("old", "new"):
        X = rng.normal(size=(60, 8)) + y[:, None]
        np.savez(path := tmp_path / f"{name}.npz", X=X, y=y, groups=np.arange(60) // 20)
        datasets.append({"kind": "arrays", "path": str(path)})
    score = apply(train(dataset=datasets[0]), dataset=datasets[1]).score("01")
    assert score.p_value == pytest.approx(0.01 if is_listed else np.nan, nan_ok=True)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": {"kind": "sklearn.svm.SVR"}}, "would have to be pickled"),
        ({"covariates": ["kind"]}, "cannot be saved"),
    ],
)
def test_what_cannot_be_saved_is_refused(train, old, settings, message):
    with pytest.raises(InputError, match=message):
        train(dataset=old | {"columns": {}}, target=SCORE, **settings)


def test_images_of_another_space_are_refused(path, new):
    decoder, images = boldproof.load_decoder(path), read(new)[1]
    with pytest.raises(InputError, match=r"is in a subject's own space \(T1w\)"):
        decoder.predict(images, space="T1w")
    assert len(decoder.predict(images, space="T1w", same_space=True)) == 24
    with pytest.raises(InputError, match="does not say where it lies"):
        decoder.predict(nib.Nifti1Image(np.ones((40, 40, 40)), np.eye(4)))
    with pytest.raises(InputError, match="has 7 features a sample, but the decoder 1440"):
        decoder.predict(np.ones((2, 7)))


@pytest.mark.parametrize(
    ("trained", "new", "is_on_grid", "is_allowed"),
    [
        (("T1w", "subject", "01"), ("T1w", "subject", "01"), False, True),
        (("T1w", "subject", "01"), ("T1w", "subject", "02"), True, False),
        ((None, "subject", "01"), (None, "subject", "01"), False, False),
        ((None, "subject", "01"), ("MNI152Lin",), True, False),
        (("func", "run", "01"), ("func", "run", "01"), True, False),
        (("MNI",), ("MNI152Lin",), False, True),
        (("MNI152Lin",), (None, "subject", "01"), False, False),
        (("MNI152Lin",), (), False, True),
    ],
)
def test_a_subjects_own_space_is_nobody_elses(trained, new, is_on_grid, is_allowed):
    assert Placement(*trained)._may_be(Placement(*new), is_on_grid) == is_allowed


def test_finer_voxels_are_averaged_and_shifted_ones_interpolated():
    volume, known = np.random.default_rng(0).normal(size=(8, 8, 8)), np.ones((8, 8, 8), bool)
    inner = np.ones((4, 4, 4), bool)
    coarse = nib.affines.from_matvec(2 * np.eye(3), [0.5] * 3)
    matrix, _ = resampling(known, np.eye(4), Space(inner, coarse, inner))
    expected = volume.reshape(4, 2, 4, 2, 4, 2).mean(axis=(1, 3, 5))
    assert matrix @ volume.ravel() == pytest.approx(expected.ravel(), abs=1e-6)
    shifted = nib.affines.from_matvec(np.eye(3)[[1, 0, 2]], [1.3, 2.6, 0.5])
    matrix, _ = resampling(known, np.eye(4), Space(inner, shifted, inner))
    expected = resample_img(nib.Nifti1Image(volume, np.eye(4)), shifted, (4, 4, 4), "linear")
    assert matrix @ volume.ravel() == pytest.approx(expected.get_fdata().ravel(), abs=1e-5)


@pytest.mark.parametrize(("features", "rank"), [(3, 3), (2000, 3), (2000, 20), (2000, 500)])
def test_new_samples_are_not_taken_for_old_ones(features, rank):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, rank)) @ rng.normal(size=(rank, features))
    X = (X + 3 * X.std() * rng.normal(size=features)).astype(np.float32)
    found = find_trained_samples(X[250:], mark_samples(X[:300]), digest_samples(X[:300]))
    assert found.tolist() == [True] * 50 + [False] * 300
