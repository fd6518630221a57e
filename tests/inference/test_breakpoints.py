import numpy as np
import pytest
from scipy import stats

from benchmarks.calibration.breakpoints import SWEEPS, coverage
from boldproof.inference.robustness.breakpoints import Status, find_breakpoint, score_threshold

TSNR = [40, 20, 10, 5]


@pytest.mark.parametrize(
    ("levels", "curve", "own_level", "expected"),
    [
        ([1, 2, 3, 4], [0.9, 0.8, 0.4, 0.1], None, 2.75),
        (TSNR, [0.9, 0.6, 0.4, 0.1], None, np.sqrt(200)),
        (TSNR, [0.0, 0.0, 0.0, 0.0], 90, 60),
        ([1, 2, 4, 8], [0.0, 0.0, 0.0, 0.0], 0, 0.5),
        ([1, 2, 3, 4], [0.6, 0.4, 0.9, 0.1], None, 1.5),
        ([1, 2, 3, 4], [0.6, np.nan, 0.4, 0.1], None, 2),
        ([1, 2, 3, 4], [0.9, 0.8, 0.7, 0.5], None, 4),
        ([-1, -2, -3], [0.9, 0.6, 0.4], 0, -2.5),
        ([20], [0.0], 40, 30),
    ],
)
def test_the_first_crossing_is_interpolated(levels, curve, own_level, expected):
    found = find_breakpoint(levels, np.array([curve]), 1.0, 0.5, own_level)
    assert (found.status, found.level) == (Status.CROSSED, pytest.approx(expected))
    assert np.isnan([found.ci_low, found.ci_high]).all()


def test_a_loss_crosses_upwards():
    found = find_breakpoint([1, 2], np.array([[1, 3]]), 1, 1.5, greater_is_better=False)
    assert found.level == 1.25


@pytest.mark.parametrize(
    ("curve", "clean", "own_level", "status"),
    [
        ([0.9, 0.8, 0.7, 0.6], 1, 100, Status.NEVER),
        ([0.4, 0.3, 0.2, 0.1], 1, None, Status.ALREADY),
        ([0.4, 0.3, 0.2, 0.1], 1, np.inf, Status.ALREADY),
        ([0.4, 0.3, 0.2, 0.1], 1, np.nan, Status.ALREADY),
        ([0.4, 0.3, 0.2, 0.1], 0.45, 100, Status.NOTHING),
        ([0.4, 0.3, 0.2, 0.1], np.nan, 100, Status.NOTHING),
        ([np.nan] * 4, 1, 100, Status.UNSCORED),
    ],
)
def test_nothing_is_extrapolated(curve, clean, own_level, status):
    found = find_breakpoint(TSNR, np.array([curve]), clean, 0.5, own_level)
    assert found.status == status
    assert np.isnan(found.level)


def test_the_studys_own_level_anchors_a_sweep_whose_mildest_levels_it_exceeds():
    found = find_breakpoint(TSNR, np.array([[np.nan, np.nan, 0.0, 0.0]]), 1.0, 0.5, own_level=16)
    assert (found.status, found.level) == (Status.CROSSED, pytest.approx(np.sqrt(160)))


def test_a_margin_that_is_luck_cannot_be_lost():
    assert score_threshold(0.9, 0.5, p_value=0.05) == score_threshold(0.9, 0.5) == 0.7
    assert np.isnan(score_threshold(0.55, 0.5, p_value=0.2))


def test_parallel_lines_give_students_interval_of_their_crossings():
    crossings, levels = np.array([2.3, 2.5, 2.6]), [4, 3, 2, 1]
    found = find_breakpoint(levels, levels - crossings[:, None], 5, 0)
    expected = stats.ttest_1samp(crossings, 0).confidence_interval()
    assert (found.ci_low, found.ci_high) == pytest.approx(tuple(expected))


def test_an_end_beyond_the_sweep_is_open():
    found = find_breakpoint([1, 2, 3], np.array([[3, 2, -0.5], [3, 2, 0.1], [3, 2, -0.2]]), 4, 0)
    assert 2 < found.ci_low < found.level < 3
    assert np.isnan(found.ci_high)


@pytest.mark.parametrize("name", SWEEPS)
def test_three_draws_cover_a_known_crossing(name):
    covered, closed = coverage(SWEEPS[name], draws=3, repeats=400)
    assert 0.92 <= covered <= 0.99
    assert closed > 0.8
