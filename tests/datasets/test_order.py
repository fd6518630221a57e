import numpy as np
import pytest

import boldproof
from benchmarks.calibration import time_order
from boldproof.config.target import Target
from boldproof.errors import InputError
from boldproof.prepare.quality.row_order import check_order
from boldproof.prepare.rows import label_rows


def check(X, y, runs):
    check_order(X, label_rows(y, np.full(len(y), "01"), runs, Target(), "y"))


@pytest.mark.parametrize(
    ("design", "fix"),
    [(time_order.shuffled, "back in the order"), (time_order.made_up_runs, "run in which it was")],
)
def test_volumes_that_have_lost_their_neighbours_are_refused(design, fix):
    data = design(np.random.default_rng(0))
    with pytest.raises(InputError, match=f"{fix}.* set ordered to false"):
        boldproof.decode(*data)
    assert boldproof.decode(*data, ordered=False, inference={"permutations": 0}).summary.size


@pytest.mark.parametrize("seed", range(5))
def test_sound_rows_pass_in_any_usual_order(seed):
    rng = np.random.default_rng(seed)
    X, y, runs = time_order.blocks(rng)
    by_class = np.argsort(y, kind="stable")
    check(X, y, runs)
    check(X[by_class], y[by_class], runs[by_class])
    # Each stimulus has a strong pattern of its own, and comes twice a run.
    stimuli, runs = np.repeat(np.arange(24), 6), np.tile(np.arange(6) // 2, 24)
    X = rng.normal(size=(144, 50)) + 2 * rng.normal(size=(24, 50))[stimuli]
    for order in (np.arange(144), rng.permutation(144)):
        check(X[order], stimuli[order] % 2, runs[order])


@pytest.mark.parametrize("repeats", [2, 3, 4, 8])
def test_estimates_listed_by_stimulus_pass_whatever_the_order_of_their_runs(repeats):
    rng = np.random.default_rng(repeats)
    stimuli = np.repeat(np.arange(60), repeats)
    X = rng.normal(size=(len(stimuli), 200)) + rng.normal(size=(60, 200))[stimuli]
    once_a_run = np.concatenate([rng.permutation(repeats) for _ in range(60)])
    for runs in (once_a_run, rng.integers(0, 8, len(stimuli))):
        check(X, stimuli % 2, runs)


def test_real_finger_patterns_pass_in_any_order(real_data):
    for path in (real_data / "two_hands").glob("*.npz"):
        data = np.load(path)
        mixed = np.random.default_rng(0).permutation(80)
        for order in (np.arange(80), mixed, np.lexsort((mixed, data["y"], data["hand"]))):
            check(*(data[name][order] for name in ("X", "y", "groups")))


def test_haxbys_volumes_pass_only_as_they_were_scanned(real_data):
    from benchmarks.speed.decode import haxby_arrays

    X, y, runs, _ = haxby_arrays(real_data, ["face", "house"])
    order = np.random.default_rng(0).permutation(len(y))
    check(X, y, runs)
    for data in ((X[order], y[order], runs[order]), (X, y, runs[order])):
        with pytest.raises(InputError):
            check(*data)
