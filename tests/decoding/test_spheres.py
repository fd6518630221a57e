"""Spheres, their scores and the `SearchLight` estimator, against enumeration and other packages."""

import nibabel as nib
import numpy as np
import pytest
from nilearn import decoding
from sklearn.base import clone
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import LeaveOneGroupOut
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.speed.searchlight import cleaned
from boldproof import SearchLight, open_results
from boldproof.decoding.fold import FoldSamples
from boldproof.decoding.searchlight.ridge import fit_spheres
from boldproof.decoding.searchlight.spheres import Spheres, sphere_offsets
from boldproof.errors import InputError
from boldproof.inference.folds import FoldPlan
from boldproof.inference.scoring.evaluation import evaluate
from boldproof.inference.scoring.held_out import HeldOut
from boldproof.inference.searchlight import testing
from boldproof.inference.searchlight.maps import ScoreMaps
from boldproof.inference.searchlight.scoring import SphereScorer


@pytest.mark.parametrize("seed", range(5))
def test_a_sphere_holds_the_masks_voxels_within_the_radius(seed):
    rng = np.random.default_rng(seed)
    mask, affine = rng.random((7, 6, 1 + seed)) < 0.7, np.diag([2, -3, 4.5, 1])
    affine[:3, :3] += rng.normal(0, 0.5, (3, 3))
    world = nib.affines.apply_affine(affine, np.argwhere(mask))
    spheres, seen = Spheres(mask, affine, 6), []
    for block in map(spheres.block, spheres.cubes(3)):
        for members, centre in zip(block.members, block.centres, strict=True):
            near = np.flatnonzero(np.linalg.norm(world - world[centre], axis=1) <= 6)
            assert list(block.columns[members[members >= 0]]) == list(near)
            seen.append(centre)
    assert sorted(seen) == list(range(mask.sum()))


def test_the_usual_spheres_keep_their_size_in_a_rounded_header():
    affine = np.diag([3.000001, 2.999999, 3.000001, 1])
    assert [len(sphere_offsets(affine, radius)) for radius in (3, 6, 9)] == [7, 33, 123]
    for radius in (25, 1e300):
        with pytest.raises(InputError, match="over 2,000 voxels"):
            sphere_offsets(affine, radius)


@pytest.mark.parametrize(("n_classes", "n"), [(2, 8), (4, 600)])
def test_every_labellings_decisions_are_scikit_learns(n_classes, n):
    rng = np.random.default_rng(0)
    X, test = rng.normal(5, rng.uniform(1, 9, 20), (2, n, 20))
    X[:, 3], test[:, 3], X[0, 4] = 7, 7, np.nan
    y = rng.permuted(np.tile(np.arange(n) % (n_classes + 1) % n_classes, (3, 1)), axis=1)
    members = np.array([range(12), [-1, *range(9, 20)]])
    fits = fit_spheres(FoldSamples(X, y, test, y), members, n_classes, penalty=0.1)
    X[0, 4] = np.nanmean(X[:, 4])
    for sphere, labelling in np.ndindex(2, 3):
        own = members[sphere][members[sphere] >= 0]
        model = make_pipeline(StandardScaler(), RidgeClassifier(0.1 * n, fit_intercept=False))
        expected = model.fit(X[:, own], y[labelling]).decision_function(test[:, own]) / 2
        assert fits.decisions[sphere, ..., labelling].squeeze() == pytest.approx(expected)
        assert (fits.predictions[sphere, :, labelling] == model.predict(test[:, own])).all()


@pytest.mark.parametrize("metric", ["balanced_accuracy", "accuracy", "auc"])
def test_folds_that_lack_a_class_are_pooled_as_for_one_decoder(metric):
    rng, block = np.random.default_rng(0), Spheres(np.ones((3, 1, 1), bool), np.eye(4), 1)
    X, y, block = (
        rng.normal(size=(24, 3)),
        rng.integers(2, size=(30, 24)),
        block.block(np.arange(3)),
    )
    plans = [FoldPlan(repeat, k, ()) for repeat in range(2) for k in range(4)]
    tests = [
        np.isin(range(24), rows)
        for _ in "ab"
        for rows in np.split(rng.permutation(24), [5, 12, 18])
    ]
    folds = [FoldSamples(X[~test], y[:, ~test], X[test], y[:, test]) for test in tests]
    scorer = SphereScorer(metric, plans, [fold.test_targets for fold in folds], 2)
    held_out = []
    for plan, fold in zip(plans, folds, strict=True):
        fit, units = fit_spheres(fold, block.members, 2, 1), np.zeros(len(fold.X_test))
        outputs = fit.predictions[1].T, np.moveaxis(fit.decisions[1], -1, 0)
        held_out.append(HeldOut(plan.repeat, plan.index, fold.test_targets, *outputs, None, units))
    assert 0 < sum(any(not np.ptp(one.targets[k]) for one in held_out) for k in range(30)) < 30
    expected = evaluate(metric, held_out, 2)
    found = scorer.score_ridge(block, folds, 1).values[:, 1]
    assert found == pytest.approx([expected.mean, *expected.null], abs=1e-6)


def test_a_spheres_corrected_p_counts_the_maps_whose_best_is_as_good():
    values = np.random.default_rng(0).integers(20, size=(41, 6)) / 20
    for sign in (1, -1):
        maps = ScoreMaps(values, 2, 0, 0.5, greater_is_better=sign > 0)
        best = (sign * values).max(axis=1)[1:].reshape(2, 20, 1)
        expected = (1 + (best >= sign * values[0]).sum(axis=1).max(axis=0)) / 21
        assert testing.corrected_p_map(maps) == pytest.approx(expected)
        assert maps.best().p_value == pytest.approx(expected.min())


def test_subjects_who_share_an_order_take_one_labelling_in_the_groups_null_maps():
    # Each subject has a sphere of their own, whose score is the number of the labelling.
    subjects = [ScoreMaps(np.outer(range(20), 3 * own), 1, 0, 0.5, True) for own in np.eye(3)]
    labellings = list(map(testing.numbered_labellings, subjects))
    drawn = testing.group_maps(subjects, labellings, ["a", None, "a"], 200, seed=0).values
    assert drawn.shape == (201, 3)
    assert not drawn[0].any()
    assert (drawn[:, 0] == drawn[:, 2]).all()
    assert (drawn[:, 0] != drawn[:, 1]).mean() > 0.8
    assert set(drawn[1:, 1]) == set(range(20))


def test_the_estimator_finds_a_fine_grained_region_in_arrays_as_in_images():
    rng, y, runs = np.random.default_rng(0), np.arange(64) % 2, np.arange(64) // 16
    X = rng.normal(size=(64, 10, 8, 3)).astype(np.float32)
    X[:, :3, :3] += np.multiply.outer(y, rng.choice([-1, 1], (3, 3, 3)))
    model = SearchLight(radius=1.5, n_permutations=99, ordered=False)
    arrays = clone(model).fit(X, y, runs)
    assert arrays.regions_[:3, :3].all()
    assert arrays.regions_[4:].mean() < 0.03
    assert arrays.p_value_ == pytest.approx(arrays.p_values_.min()) == pytest.approx(0.01)

    image = nib.Nifti1Image(np.moveaxis(X, 0, -1), np.diag([2, 2, 2, 1]))
    images = model.set_params(radius=3, n_permutations=0).fit(image, y, runs)
    np.testing.assert_allclose(images.scores_img_.get_fdata(), arrays.scores_, atol=1e-6)
    assert images.regions_ is images.p_values_ is None

    corner = X[:, :2, :2, :1], y, runs
    slow = SearchLight(radius=1, estimator=RidgeClassifier(1e3), n_permutations=0).fit(*corner)
    assert slow.scores_.min() > 0.6


def test_the_estimator_takes_a_number_of_folds_and_says_what_will_be_slow(capsys):
    X = np.random.default_rng(0).normal(size=(48, 3, 2, 1))
    y, runs = np.arange(48) % 2, np.arange(48) // 8
    model = SearchLight(radius=1, n_permutations=0, ordered=False)
    named = clone(model).set_params(cv="2-fold", scoring="auc").fit(X, y, runs)
    assert "hundreds of times" not in capsys.readouterr().err
    counted = clone(model).set_params(cv=2, scoring="roc_auc").fit(X, y, runs)
    assert "'roc_auc' is called for every sphere" in capsys.readouterr().err
    np.testing.assert_allclose(counted.scores_, named.scores_, atol=1e-6)
    with pytest.raises(InputError, match="a number of folds"):
        model.set_params(cv=LeaveOneGroupOut()).fit(X, y, runs)


def test_on_haxby_the_map_is_nilearns(real_data, run_study):
    study = {
        "dataset": {"path": real_data / "haxby_slice"},
        "target": {"classes": ["face", "house"], "lag": 0},
        "searchlight": {"radius": 6},
        "scenarios": [],
        "inference": {"permutations": 0},
    }
    folder = run_study(**study)
    data = cleaned(study | {"output": folder})
    inside = data.mask.get_fdata() > 0
    # Every fifth sphere, since nilearn takes 25 ms for each.
    centres = inside & (np.cumsum(inside).reshape(inside.shape) % 5 == 0)
    model = make_pipeline(StandardScaler(), RidgeClassifier(len(data.y) * 11 / 12))
    centres_image = nib.Nifti1Image(centres.astype(np.uint8), data.mask.affine)
    theirs = decoding.SearchLight(data.mask, centres_image, 6, model, cv=LeaveOneGroupOut())
    expected = theirs.fit(data.images, data.y, data.runs).scores_[centres]
    found = open_results(folder).map("score").get_fdata()[centres]
    np.testing.assert_allclose(found, expected, atol=0.005)  # One sample in 216.
    assert np.ptp(expected) > 0.3
