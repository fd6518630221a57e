import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from benchmarks.calibration.segmentation import Planted, signs_of, smooth_noise
from boldproof.errors import InputError
from boldproof.inference.segmentation import fewest_nulls, find_clusters, segment, sign_flip_maps

SLICE = np.ones((24, 24, 1), bool)
SIZE = (3, 3, 3)
TRUTH = np.zeros(SLICE.shape)
TRUTH[2:8, 2:8], TRUTH[15:20, 14:20] = 1, -1
TRUTH = TRUTH[SLICE]


def noise(count, seed=0, mask=SLICE):
    return smooth_noise(count, 2, np.random.default_rng(seed), mask)


@pytest.mark.parametrize(("nulls", "least_power"), [(19, 0.6), (200, 0.9)])
def test_both_signs_are_found_on_a_slice_at_the_stated_rate(nulls, least_power):
    outcomes = []
    for seed in range(40):
        maps = noise(1 + nulls, seed)
        result = segment(maps[0] + 6 * TRUTH, maps[1:], SLICE, SIZE, 0.05)
        outcomes.append(Planted(TRUTH).judge(signs_of(result.labels)))
        assert_array_equal(result.labels > 0, result.probability >= 0.95)
        assert result.converged
        assert result.details["smoothness"] == pytest.approx(2, abs=0.3)
    fdp, power = np.mean(outcomes, axis=0)
    assert fdp <= 0.07
    assert power > least_power


def test_units_and_mirroring_change_nothing():
    maps = noise(64)
    maps[0] += 4 * TRUTH
    scaled = -maps * np.random.default_rng(1).uniform(0.01, 100, len(TRUTH)) + 7
    plain, other = (segment(m[0], m[1:], SLICE, SIZE, 0.05).labels for m in (maps, scaled))
    assert plain.any()
    assert_array_equal(other, np.array([0, 2, 1])[plain])


@pytest.mark.parametrize("correlations", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_at_most_the_stated_share_of_exchangeable_maps_get_a_region(seed, correlations):
    """Whatever the noise is like, since each map in turn can play the real one."""
    rng = np.random.default_rng(seed)
    maps = noise(20, seed) * rng.lognormal(0, 0.3, (20, 1)) + rng.standard_t(2, (20, len(TRUTH)))
    turns = (np.roll(maps, turn, axis=0) for turn in range(20))
    results = (segment(m[0], m[1:], SLICE, SIZE, 0.1, correlations=correlations) for m in turns)
    assert sum(result.labels.any() for result in results) <= 2


def patterns(effect, nulls, seed, slow_voxels=0):
    """Each voxel's correlation with the labels of 32 blocks, and with their permutations."""
    rng, blocks = np.random.default_rng(seed), np.tile([1.0, -1.0], 16)
    labellings = np.repeat([blocks, *(rng.permutation(blocks) for _ in range(nulls))], 4, axis=1)
    data = smooth_noise(128, 2, rng, SLICE)
    data[:, len(effect) - slow_voxels :] = data[::4, len(effect) - slow_voxels :].repeat(4, axis=0)
    data += np.outer(labellings[0], effect)
    return labellings @ stats.zscore(data) / len(data)


@pytest.mark.parametrize("strong", [1, 5, 50])
def test_a_stronger_pattern_loses_neither_its_own_region_nor_a_weaker_one(strong):
    outcomes = []
    for seed in range(12):
        maps = patterns(np.where(TRUTH > 0, strong, 0.4 * TRUTH), 39, seed)
        signs = signs_of(segment(maps[0], maps[1:], SLICE, SIZE, 0.05, correlations=True).labels)
        assert (signs[TRUTH > 0] == 1).all()
        outcomes.append([Planted(TRUTH).judge(signs)[0], np.mean(signs[TRUTH < 0] == -1)])
    fdp, weak_found = np.mean(outcomes, axis=0)
    assert fdp <= 0.07
    assert weak_found > 0.8


def test_voxels_with_slow_noise_do_not_hide_a_weak_pattern():
    """Their null maps are twice as wide, like those of a strong effect."""
    planted, outcomes = Planted(TRUTH.clip(min=0)), []
    for seed in range(20):
        maps = patterns(0.4 * planted.truth, 99, seed, slow_voxels=120)
        labels = segment(maps[0], maps[1:], SLICE, SIZE, 0.05, correlations=True).labels
        outcomes.append(planted.judge(signs_of(labels)))
    fdp, power = np.mean(outcomes, axis=0)
    assert fdp <= 0.07
    assert power > 0.85


def test_a_few_noisy_null_maps_do_not_hide_a_focal_effect():
    maps = noise(100)
    maps[1:12] *= 3
    labels = segment(maps[0] + 5 * (TRUTH > 0), maps[1:], SLICE, SIZE, 0.05).labels
    assert np.mean(labels[TRUTH > 0] == 1) > 0.8


def test_an_effect_over_most_of_the_mask_is_found():
    maps, wide = noise(100), np.arange(len(TRUTH)) < 400
    assert segment(maps[0] + 4 * wide, maps[1:], SLICE, SIZE, 0.05).labels[wide].mean() > 0.9


@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 1, 1), (1, 5, 1), (2, 2, 2)])
@pytest.mark.parametrize("correlations", [False, True])
def test_tiny_masks_and_flat_maps_work(shape, correlations):
    mask = np.ones(shape, bool)
    nulls = np.random.default_rng(0).normal(size=(39, mask.size))
    high, flat = (
        segment(
            np.full(mask.size, 20.0) * k, nulls * k, mask, SIZE, 0.05, correlations=correlations
        )
        for k in (1, 0)
    )
    assert high.labels.all()
    assert not flat.labels.any()
    assert not flat.probability.any()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"nulls": noise(18)}, "at least 19 permutations"),
        ({"mask": ~SLICE}, "mask is empty"),
        ({"values": TRUTH[1:]}, "one value per voxel"),
        ({"values": TRUTH * np.nan}, "NaN"),
        ({"fdr": 5}, "between 0 and 1"),
    ],
)
def test_wrong_input_is_explained(change, message):
    arguments = {
        "values": TRUTH,
        "nulls": noise(19),
        "mask": SLICE,
        "voxel_size": SIZE,
        "fdr": 0.05,
    }
    with pytest.raises(InputError, match=message):
        segment(**arguments | change)


def test_fewest_nulls():
    assert [fewest_nulls(fdr) for fdr in (0.1, 0.05, 0.03, 0.01)] == [9, 19, 33, 99]


def test_clusters_have_their_size_and_peak_in_the_world():
    labels, values = np.zeros((4, 4, 2), np.uint8), np.arange(32.0).reshape(4, 4, 2) - 40
    labels[0, :3, 0], labels[1, :2, 0], labels[3, 3, 1] = 1, 2, 1
    affine = np.array([[-2, 0, 0, 10], [0, 3, 0, 20], [0, 0, 4, 30], [0, 0, 0, 1]])
    clusters = find_clusters(labels, values, affine, np.where(labels == 2, 0.05, 0.5))
    assert [tuple(vars(cluster).values()) for cluster in clusters] == [
        ("negative", 2, pytest.approx(48), -32, 8, 20, 30, 0.05),
        ("positive", 3, pytest.approx(72), -36, 10, 26, 30, 0.5),
        ("positive", 1, pytest.approx(24), -9, 4, 29, 34, 0.5),
    ]


def test_of_voxels_that_tie_the_peak_is_the_middle_one():
    accuracy = np.full((9, 7, 5), 0.9)
    accuracy[2:9, 1:6, :3] = 1
    (cluster,) = find_clusters(np.ones(accuracy.shape, int), accuracy, np.diag([-2.0, 3, 4, 1]))
    assert (cluster.x, cluster.y, cluster.z, cluster.peak_value) == (-10, 9, 4, 1)


def test_sign_flipping_gives_t_and_every_distinct_null_of_a_small_group():
    maps = np.random.default_rng(0).normal(size=(6, 50))
    t, nulls = sign_flip_maps(maps, 200, seed=0)
    assert_allclose(t, stats.ttest_1samp(maps, 0).statistic, rtol=1e-5)
    assert len(nulls) == 31
    assert len(np.unique(np.abs([t, *nulls]).round(4), axis=0)) == 32
    with pytest.raises(InputError, match="at least 6 subjects"):
        sign_flip_maps(maps[:5], 200, seed=0)
