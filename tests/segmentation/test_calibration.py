"""A quick, seeded part of the calibration benchmarks."""

import numpy as np
import pytest

from benchmarks.calibration import segmentation_wager as wager
from benchmarks.calibration.segmentation import EXTENDED, THIN, Planted, Setting, benjamini_hochberg
from benchmarks.calibration.segmentation_workflow import Case, judge_study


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


def test_a_real_decoder_under_shared_noise():
    fdp, power, *_ = np.mean([judge_study(Case(1.5, 0.3), n)[0] for n in range(4)], axis=0)
    assert fdp <= 0.07
    assert power > 0.5


def test_a_very_strong_effect_keeps_its_regions_with_the_fewest_null_maps():
    case = Case(10.0, 0.1, runs=6, volumes=70, null_maps=19)
    fdp, power, *_ = np.mean([judge_study(case, number)[0] for number in range(3)], axis=0)
    assert fdp <= 0.07
    assert power > 0.9


def test_the_wager_group_map_includes_its_peak(real_data):
    t, result = wager.group_map(*wager.read_contrasts(real_data / "wager2008_contrasts"), seed=0)
    assert t.max() == pytest.approx(7.25, abs=0.005)
    assert result.labels[t.argmax()] == 1
