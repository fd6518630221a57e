"""What is said of a region: that it holds for any model, its p-value, and its side."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from benchmarks.calibration.segmentation import Planted, signs_of, smooth_noise
from boldproof.inference.segmentation import segment, target_maps
from boldproof.inference.segmentation.masses import cluster_p_values
from boldproof.inference.segmentation.scores import tally
from boldproof.mrf import Lattice

SLICE = np.ones((24, 24, 1), bool)
TRUTH = np.zeros(SLICE.shape)
TRUTH[2:8, 2:8], TRUTH[15:20, 14:20] = 1, -1
TRUTH = TRUTH[SLICE]


def regions(maps, **options):
    return segment(maps[0], maps[1:], SLICE, (3, 3, 3), 0.05, **options)


def noisy(effect, seed=0, nulls=99):
    maps = smooth_noise(1 + nulls, 2, np.random.default_rng(seed), SLICE)
    maps[0] += effect
    return maps


@pytest.mark.parametrize(("n_classes", "outputs"), [(0, 1), (2, 1), (3, 3)])
def test_target_maps_are_numpys_correlations(n_classes, outputs):
    rng = np.random.default_rng(0)
    X = rng.normal(5000, 10, (2100, 1100)).astype(np.float32)
    X[:, 7] = 3
    targets = rng.integers(n_classes, size=(4, 2100)) if n_classes else rng.random((4, 2100))
    found = list(target_maps(np.split(X, [900]), targets, n_classes))
    assert len(found) == outputs
    for label, maps in enumerate(found):
        series = targets == label if n_classes else targets
        assert_allclose(maps[:, -5:], np.corrcoef(series, X[:, -5:].T)[:4, 4:], atol=1e-5)
        assert not maps[:, 7].any()


def test_a_pattern_that_follows_noise_adds_no_voxel():
    maps = noisy(5 * TRUTH)
    plain = regions(maps)
    wild = regions(maps, cap=50 * TRUTH + 20 * (TRUTH == 0) * noisy(0, seed=1)[0])
    assert not wild.labels[plain.labels == 0].any()
    assert wild.labels[TRUTH != 0].astype(bool).mean() > 0.9


def test_a_voxel_is_labelled_only_where_the_pattern_agrees():
    maps = noisy(6 * TRUTH)
    signs = signs_of(regions(maps, cap=np.abs(maps[0])).labels)
    assert (signs[TRUTH > 0] == 1).all()
    assert (signs >= 0).all()
    assert not regions(maps, cap=0 * TRUTH).labels.any()


def test_one_side_finds_more_of_its_own_and_nothing_of_the_other():
    planted, outcomes = Planted(TRUTH.clip(min=0)), []
    for seed in range(30):
        maps = noisy(3 * planted.truth, seed)
        both, one = (regions(maps, one_sided=side).labels for side in (False, True))
        outcomes.append([*planted.judge(signs_of(one)), planted.judge(signs_of(both))[1]])
    fdp, power, two_sided_power = np.mean(outcomes, axis=0)
    assert fdp <= 0.07
    assert power > two_sided_power
    assert not regions(noisy(-9 * planted.truth), one_sided=True).labels[TRUTH > 0].any()


def test_cluster_p_values_are_those_of_labelling_each_map():
    mask = np.random.default_rng(0).random((16, 16, 16)) < 0.9
    scores = (256 * smooth_noise(40, 3, np.random.default_rng(1), mask).T).astype(np.int16, "C")
    threshold = int(np.median(np.sort(np.abs(scores), axis=0)[-4]))  # 0.1% of 3,700 voxels
    masses = np.zeros((40, *mask.shape))
    for own, values in zip(masses, scores.T, strict=True):
        for sign in (1, -1):
            volume = np.zeros(mask.shape)
            volume[mask] = sign * values
            clusters, count = ndimage.label(volume >= threshold)
            own += np.r_[0, ndimage.sum(volume, clusters, range(1, count + 1))][clusters]
    heaviest = masses.max(axis=(1, 2, 3))
    order = np.argsort(-heaviest)[np.r_[5, :5, 6:40]]
    scores = np.ascontiguousarray(scores[:, order])
    expected = (heaviest >= masses[order[0]][mask][:, None]).mean(axis=1)
    assert expected.min() == 6 / 40
    assert_array_equal(cluster_p_values(Lattice.of(mask), [scores], [tally(scores)]), expected)


def test_a_speck_does_not_pass_with_the_region_that_shares_its_cluster():
    scores = np.zeros((30, 40), np.int16)
    scores[:3, 1:] = 1000  # Each null map has a cluster of mass 3,000.
    scores[10:17, 0] = 1500, 1500, 1000, 1000, 1000, 1000, 2000
    found = scores[:, 0] * (scores[:, 0] > 1000)
    p = cluster_p_values(Lattice.of(np.ones((30, 1, 1), bool)), [scores], [tally(scores)], found)
    assert p[[10, 11, 16]].tolist() == [1 / 40, 1 / 40, 1]


def test_planted_regions_pass_and_the_false_ones_beside_them_do_not():
    found, passed = [], []
    for seed in range(60):
        result = regions(noisy(6 * TRUTH, seed))
        assert np.mean(result.p_cluster[TRUTH != 0] <= 0.05) > 0.95
        assert (result.p_cluster[result.labels == 0] == 1).all()
        numbered, count = ndimage.label(result.labels.reshape(SLICE.shape))
        false = np.isin(
            numbered[SLICE], np.setdiff1d(range(1, count + 1), numbered[SLICE][TRUTH != 0])
        )
        found.append(false.any())
        passed.append((result.p_cluster[false] <= 0.05).any())
    assert np.mean(passed) <= 0.08 < np.mean(found)


@pytest.mark.parametrize("case", ["noisy nulls", "widespread effect"])
def test_a_region_passes_in_whichever_reading_shows_it(case):
    planted = TRUTH > 0 if case == "noisy nulls" else np.arange(len(TRUTH)) < 400
    maps = noisy(5 * planted)
    if case == "noisy nulls":
        maps[1:12] *= 3
    assert np.mean(regions(maps).p_cluster[planted] <= 0.05) > 0.8
