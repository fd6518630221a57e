"""A quick, seeded part of the calibration benchmarks."""

import numpy as np
import pytest

from benchmarks.calibration import segmentation_wager as wager
from benchmarks.calibration.segmentation import (
    EXTENDED,
    THIN,
    Planted,
    Setting,
    benjamini_hochberg,
    signs_of,
    smooth_noise,
)
from benchmarks.calibration.segmentation_models import MODELS
from benchmarks.calibration.segmentation_workflow import SMALL, Case, judge_study
from boldproof import open_results
from boldproof.inference.segmentation import segment, target_maps
from boldproof.sources.kinds.simulated import SimulatedDataset
from boldproof.sources.simulation import truth
from boldproof.sources.simulation.anatomy import make_anatomy
from boldproof.sources.simulation.signal import draw_networks


def judged(setting, shapes, blur, effect, repeats):
    """The mean FDP, the power, and Benjamini and Hochberg's power."""
    rows = []
    for shape in shapes:
        planted = Planted.of(shape, blur)
        maps = setting.maps(effect * planted.truth, repeats, shape)
        for z, signs in zip(maps, setting.segment(maps), strict=True):
            rows.append([*planted.judge(signs), planted.judge(benjamini_hochberg(z))[1]])
    return np.mean(rows, axis=0)


@pytest.mark.parametrize("fwhm", [0, 2])
def test_strong_thin_effects_are_found_without_spilling_over(fwhm):
    fdp, power, _ = judged(Setting(fwhm, bank=200), THIN, blur=0, effect=6, repeats=3)
    assert fdp <= 0.07
    assert power > 0.9


def test_extended_effects_in_smooth_noise_get_twice_the_voxelwise_power():
    fdp, power, voxelwise = judged(Setting(3, bank=200), EXTENDED, blur=3, effect=3, repeats=3)
    assert fdp <= 0.07
    assert power >= 2 * voxelwise > 0


def test_the_rates_hold_under_strong_shared_noise_with_no_help_from_a_pattern():
    """One map's FDP varies widely here, so its mean takes many maps."""
    anatomy, outcomes = make_anatomy((12, 14, 12)), []
    mask = anatomy.brain
    planted = Planted(signs_of(anatomy.labels[mask]))
    for seed in range(150):
        rng = np.random.default_rng(seed)
        targets = rng.permuted(np.tile([0, 1], (100, 40)), axis=1)
        shared = rng.standard_normal((80, 5)) @ draw_networks(mask.shape, rng)[:, mask]
        X = smooth_noise(80, 2, rng, mask) + shared - 1.6 * np.outer(targets[0], planted.truth)
        (maps,) = target_maps([X], targets, n_classes=2)
        regions = segment(maps[0], maps[1:], mask, (1, 1, 1), 0.05, correlations=True)
        outcomes.append(planted.judge(signs_of(regions.labels)))
    fdp, power = np.mean(outcomes, axis=0)
    assert fdp <= 0.07
    assert power > 0.5


def test_a_real_decoder_under_shared_noise_has_its_four_regions():
    (outcome,) = judge_study(Case(1.5, 0.3), 0)
    assert (outcome.true_passes, outcome.false_pass) == (4, False)
    assert outcome.power > 0.5


def test_a_very_strong_effect_keeps_its_regions_with_the_fewest_null_maps():
    case = Case(10.0, 0.1, runs=6, volumes=70, null_maps=19)
    fdp, power, *_ = np.mean([judge_study(case, number)[0] for number in range(3)], axis=0)
    assert fdp <= 0.07
    assert power > 0.9


def test_the_wager_group_map_includes_its_peak(real_data):
    t, result = wager.group_map(*wager.read_contrasts(real_data / "wager2008_contrasts"), seed=0)
    assert t.max() == pytest.approx(7.25, abs=0.005)
    assert result.labels[t.argmax()] == 1


def test_a_pattern_that_follows_shared_noise_gives_no_false_regions(run_study):
    """In each subject, and in their group. So heavy a penalty weighs all voxels nearly alike."""
    dataset = SMALL | {"subjects": 7, "runs": 3, "volumes": 70, "effect": 3, "shared_noise": 0.5}
    settings = {"models": [MODELS["heavy"]], "scenarios": [], "inference": {"permutations": 0}}
    results = open_results(run_study(dataset=dataset, **settings))
    planted = truth(SimulatedDataset(**dataset))
    for subject in ("01", "group"):
        labels = results.map("dseg", subject=subject).get_fdata()
        assert np.mean(labels[labels > 0] != planted[labels > 0]) <= 0.1
        assert np.mean(labels[planted > 0] == planted[planted > 0]) > 0.4
