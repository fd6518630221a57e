from dataclasses import replace

import numpy as np
import pytest

from boldproof.decoding.splits import GAP_SECONDS
from boldproof.errors import InputError
from boldproof.inference.folds import FoldPlan, RunInfo, plan_folding, plan_folds, tuning_groups
from boldproof.inference.folds.class_limits import class_limits


def study(subjects, runs):
    return [RunInfo(f"s{s}", f"s{s}r{r}") for s in range(subjects) for r in range(runs)]


@pytest.mark.parametrize(
    ("subjects", "runs", "method", "sizes"),
    [
        (1, 7, "3-fold", [2, 2, 3]),
        (1, 3, "leave-one-run-out", [1, 1, 1]),
        (5, 2, "2-lnso", [2, 4, 4]),
        (4, 3, " 2-Fold", [6, 6]),
        (3, 1, "leave-one-run-out", [1, 1, 1]),
    ],
)
def test_each_run_is_held_out_once_with_its_subject(subjects, runs, method, sizes):
    infos = study(subjects, runs)
    plans = plan_folds(infos, method, 1, seed=0)
    assert sorted(len(plan.runs) for plan in plans) == sizes
    assert sorted(run for plan in plans for run in plan.runs) == [info.run for info in infos]
    if subjects > 1:
        assert sum(len({run[:2] for run in plan.runs}) for plan in plans) == subjects


def test_repeats_use_every_partition_before_they_are_refused():
    plans = plan_folds(study(1, 4), "2-fold", 3, seed=0)
    assert len({plan.runs for plan in plans}) == 6
    with pytest.raises(InputError, match="only 3 ways"):
        plan_folds(study(1, 4), "2-fold", 4, seed=0)


def test_folds_depend_on_the_seed_and_not_on_the_order_of_runs():
    runs = study(1, 10)
    assert plan_folds(runs, "5-fold", 2, 0) == plan_folds(runs[::-1], "5-fold", 2, 0)
    assert plan_folds(runs, "5-fold", 2, 0) != plan_folds(runs, "5-fold", 2, 1)


@pytest.mark.parametrize(
    ("runs", "method", "repeats", "message"),
    [
        (study(1, 3), "5-fold", 1, "only 3 runs of subject s0"),
        (study(3, 4), "5-fold", 1, "only 3 subjects"),
        (study(1, 1), "leave-one-run-out", 1, "cuts a single run"),
        (study(2, 2), "leave-one-run-out", 1, "1-lnso"),
        (study(1, 4), "leave-one-run-out", 2, "only 1 way"),
        (study(2, 2), "2-lnso", 1, "none is left"),
        (study(1, 4), "1-fold", 1, "not a cross-validation method"),
        (study(1, 4), "loo", 1, "not a cross-validation method"),
    ],
)
def test_impossible_plans_name_the_cause(runs, method, repeats, message):
    with pytest.raises(InputError, match=message):
        plan_folds(runs, method, repeats, seed=0)


def test_a_plan_splits_a_condition_that_lost_runs_and_samples(make_run):
    designs = [make_run([0, 1, 0], "a"), make_run([0, 1], "c")]
    train, test = FoldPlan(0, 0, ("b", "c")).split(designs)
    assert (train.tolist(), test.tolist()) == ([0, 1, 2], [3, 4])
    assert not len(FoldPlan(0, 0, ("b",)).split(designs)[1])


@pytest.mark.parametrize("is_convolved", [False, True])
def test_a_single_run_is_cut_between_blocks_with_a_gap(make_run, is_convolved):
    design = make_run(np.arange(42) // 2 % 2, blocks=np.arange(42) // 2, each=10)
    block = design.blocks[design.trial]
    if is_convolved:
        design = replace(design, trial=None, response=np.eye(42)[design.trial])
    plans = plan_folds([RunInfo("01", "r0")], "5-fold", 3, seed=0)
    splits = [plan.split([design]) for plan in plans]
    for train, test in splits:
        assert np.abs(design.times[train, None] - design.times[test]).min() == GAP_SECONDS
        assert not set(block[train]) & set(block[test])
    assert set(np.bincount(np.concatenate([test for _, test in splits]))) == {3}
    assert len({tuple(test) for _, test in splits}) == 15


def test_a_run_too_short_for_its_gaps_is_refused(make_run):
    with pytest.raises(InputError, match="single run of 10 blocks"):
        plan_folds([RunInfo("01", "r0")], "2-fold", 1, 0)[0].split([make_run([0, 1] * 5)])


def test_classes_are_limited_only_where_a_held_out_set_lacks_one(make_runs):
    targets = np.array([[0, 0, 1, 0, 1, 1, 0, 1, 1], [0, 0, 0, 0, 1, 1, 0, 1, 1]])
    designs = make_runs(targets[0].reshape(3, 3))
    plans = [FoldPlan(0, k, (design.run,)) for k, design in enumerate(designs)]
    assert class_limits(plans, designs, targets, 2).tolist() == [[4, 5], [2, 2]]


def test_tuning_keeps_subjects_together_if_there_are_several(make_run):
    runs = [make_run([0, 1], "a"), make_run([0], "b"), make_run([1], "c", subject="02")]
    assert tuning_groups(runs).tolist() == [0, 0, 0, 1]
    assert tuning_groups(runs[:2]).tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("subjects", "samples", "asked", "method", "repeats"),
    [
        (30, 1, (None, None), "1-lnso", 1),
        (60, 1, (None, None), "1-lnso", 1),
        (40, 2, (None, None), "1-lnso", 1),
        (61, 1, (None, None), "5-fold", 12),
        (300, 1, (None, None), "5-fold", 4),
        (20, 100, (None, None), "5-fold", 1),
        (30, 1, ("10-fold", None), "10-fold", 6),
        (4, 1, ("2-fold", None), "2-fold", 3),  # There are no more ways to divide them.
        (30, 1, (None, 1), "5-fold", 1),
        (30, 1, (None, 3), "5-fold", 3),
    ],
)
def test_few_samples_across_subjects_get_more_than_one_split(
    make_run, subjects, samples, asked, method, repeats
):
    designs = [make_run([k % 2], f"r{k}", f"s{k}", each=samples) for k in range(subjects)]
    folding = plan_folding(designs, *asked, seed=0)
    assert (folding.method, folding.repeats) == (method, repeats)
    assert plan_folding(designs, method, repeats, seed=0) == folding


def test_one_subjects_runs_are_split_once(make_runs):
    folding = plan_folding(make_runs([[0, 1]] * 20), None, None, seed=0)
    assert (folding.method, folding.repeats) == ("5-fold", 1)
