from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest
from scipy.stats import zscore
from sklearn.metrics import balanced_accuracy_score

from boldproof.core.design import RunDesign
from boldproof.core.roles import TEST, TRAIN, Roles
from boldproof.inference.permutations import choose_null, relabel, relabel_each
from boldproof.inference.scoring.evaluation import evaluate
from boldproof.inference.scoring.family import corrected_p_values
from boldproof.inference.scoring.group import group_test
from boldproof.inference.scoring.held_out import HeldOut

METRIC = "balanced_accuracy"


def run(name, values, subject="01", **roles):
    values, trials = np.asarray(values, float), np.arange(len(values))
    roles = Roles(**{key: tuple(np.asarray(own).tolist()) for key, own in roles.items()})
    times = 4.0 * trials
    blocks = roles.find_blocks(times, np.full(len(times), 4.0), values)
    return RunDesign(
        subject, str(name), times, trials, None, times, blocks, values, values, roles=roles
    )


def fold(targets, predictions):
    decisions = np.eye(3)[predictions]
    return HeldOut(0, 0, targets, predictions, decisions, None, np.arange(targets.shape[1]), True)


def test_merged_conditions_keep_their_own_blocks():
    """With no pauses, the merged labels alone would join neighbours of one class."""
    rng = np.random.default_rng(1)
    orders = [np.repeat(rng.permutation(8), 6) for _ in range(6)]
    designs = [run(k, order % 2, conditions=order) for k, order in enumerate(orders)]
    blocks = relabel(choose_null(designs, True), designs, 200, 0).reshape(201, 6, 8, 6)
    assert not np.ptp(blocks, axis=3).any()
    assert (blocks[..., 0].sum(axis=2) == 4).all()
    assert len(np.unique(blocks[:, 0, :, 0], axis=0)) > 60  # of 70


def test_classes_that_came_in_blocks_stay_whole_though_their_conditions_mix():
    rng = np.random.default_rng(0)
    classes = np.repeat([0, 1, 1, 0, 1, 0], 10)
    design = run(1, classes, conditions=2 * classes + rng.integers(0, 2, 60))
    assert len(set(design.blocks)) <= 6


def test_runs_that_share_an_order_of_conditions_are_relabelled_alike():
    rng = np.random.default_rng(1)
    orders = [rng.permutation(8) for _ in range(6)]
    designs = [run(k, order % 2, conditions=order) for k, order in enumerate(orders + orders[:1])]
    labels = relabel(choose_null(designs, True), designs, 50, 0).reshape(51, 7, 8)
    assert (labels[:, 0] == labels[:, 6]).all()
    assert (labels[:, 0] != labels[:, 1]).any()


def test_no_label_crosses_from_one_side_to_the_other():
    rng = np.random.default_rng(0)
    kinds = [rng.permutation([0] * 9 + [1] * 3 + [2] * 3 + [3] * 9) for _ in range(4)]
    designs = [run(k, own % 2, sides=np.where(own > 1, TEST, TRAIN)) for k, own in enumerate(kinds)]
    labels = relabel(choose_null(designs, True), designs, 50, 0)
    is_tested = np.concatenate(kinds) > 1
    assert set(labels[:, is_tested].sum(axis=1)) == {36}
    assert set(labels[:, ~is_tested].sum(axis=1)) == {12}
    assert len(np.unique(labels, axis=0)) == 51


@pytest.mark.parametrize("subjects", [("01", "01"), ("01", "02")])
def test_sides_in_one_order_are_relabelled_alike(subjects):
    """Whatever is locked to time transfers between them, and must do so in the null."""
    orders = np.random.default_rng(0).permuted(np.tile(np.arange(24) % 2, (3, 1)), axis=1)
    designs = [
        run(f"{side}{k}", order, subject, sides=[side] * 24)
        for side, subject in zip((TRAIN, TEST), subjects, strict=True)
        for k, order in enumerate(orders)
    ]
    labels = relabel(choose_null(designs, True), designs, 20, 0)
    assert (labels[:, :72] == labels[:, 72:]).all()
    assert (labels[1:] != labels[0]).any(axis=1).all()


def test_a_held_out_stimulus_keeps_one_label_in_all_its_repetitions():
    orders = np.random.default_rng(0).permuted(np.tile(np.arange(12), (4, 1)), axis=1)
    designs = [run(k, order % 2, held=order.astype(str)) for k, order in enumerate(orders)]
    null = choose_null(designs, True)
    labels = relabel(null, designs, 50, 0)[:, orders.ravel().argsort()].reshape(51, 12, 4)
    assert not np.ptp(labels, axis=2).any()
    assert null.distinct == 462  # Half of 12 choose 6.


def test_labels_stay_within_a_held_out_site():
    values = [0, 0, 0, 0, 1, 1, 0, 0, 1, 1, 1, 1]
    designs = [run(k, [value], str(k), held=["ab"[k // 6]]) for k, value in enumerate(values)]
    labels = relabel(choose_null(designs, True), designs, 50, 0)
    assert set(labels[:, :6].sum(axis=1)) == {2}
    assert len(np.unique(labels, axis=0)) > 30


def test_the_p_value_is_the_largest_of_the_three():
    rng = np.random.default_rng(0)
    targets = rng.permuted(np.tile(np.arange(30) % 3, (100, 1)), axis=1)
    # A relabelled model names whole classes at random, and so is often right.
    predictions = rng.integers(0, 3, (100, 3))[:, targets[0]]
    predictions[0] = np.array([0, 1, 1])[targets[0]]
    scores = np.array([balanced_accuracy_score(targets[0], own) for own in predictions])
    found = evaluate(METRIC, [fold(targets, predictions)], 3)
    assert found.null == pytest.approx(scores[1:])
    assert found.p_value == np.mean(scores >= scores[0]) > 0.1
    assert (
        evaluate(METRIC, [replace(fold(targets, predictions), is_transfer=False)], 3).p_value < 0.05
    )


def test_a_group_is_tested_against_every_renaming():
    rng = np.random.default_rng(0)
    targets = rng.permuted(np.tile(np.arange(30) % 3, (20, 1)), axis=1)
    guesses = np.where(rng.random((3, 20, 30)) < 0.1, targets, rng.integers(0, 3, (3, 20, 30)))
    renamed = [
        [
            balanced_accuracy_score(np.take(names, targets[0]), own[0])
            for names in permutations(range(3))
        ]
        for own in guesses
    ]
    means = np.mean(list(product(*renamed)), axis=1)
    found = group_test(METRIC, [evaluate(METRIC, [fold(targets, own)], 3) for own in guesses], 0)
    assert found.p_value == pytest.approx(np.mean(means >= means[0] - 1e-9), abs=0.015)


def stimuli_in(classes):
    """Runs × trials of classes, with six stimuli of each."""
    rng, designs = np.random.default_rng(0), []
    for k, own in enumerate(classes):
        order = np.empty_like(own)
        for label in (0, 1):
            order[own == label] = 2 * np.resize(rng.permutation(6), sum(own == label)) + label
        designs.append(run(k, own, held=order.astype(str)))
    return designs, np.concatenate([design.roles.held for design in designs])


@pytest.mark.parametrize("block", [1, 6])
def test_held_out_stimuli_in_a_fixed_order_are_tested_by_stimulus_and_by_order(block):
    designs, stimuli = stimuli_in(np.tile(np.arange(36) // block % 2, (6, 1)))
    labels = relabel_each(choose_null(designs, True), designs, 30, 0)
    by_stimulus, by_order = labels[1:31], labels[31:]
    assert all(not np.ptp(by_stimulus[:, stimuli == one], axis=1).any() for one in set(stimuli))
    assert len(np.unique(by_stimulus, axis=0)) > 25
    assert not np.ptp(abs(by_order - labels[0]).reshape(30, 6, 36), axis=2).any()


def test_a_score_must_pass_each_of_two_nulls():
    targets = np.tile(np.arange(30) % 3, (41, 1))
    predictions = (targets + 1) % 3
    predictions[[0, *range(21, 30)]] = targets[0]
    two = replace(fold(targets, predictions), is_transfer=False, n_nulls=2)
    found = evaluate(METRIC, [two], 3)
    assert found.p_value == 10 / 21
    assert group_test(METRIC, [found, found], 0, ["all", "all"]).p_value == 10 / 21


def test_a_groups_rois_are_corrected_within_each_kind_of_null():
    """A noise ROI's null must not be set beside another kind's, drawn from other relabellings."""
    rng = np.random.default_rng(0)
    targets = rng.permuted(np.tile(np.arange(30) % 3, (40, 1)), axis=1)
    rois = [
        [evaluate(METRIC, [fold(targets, rng.integers(0, 3, (40, 30)))], 3) for _ in range(4)]
        for _ in range(5)
    ]
    groups = [group_test(METRIC, subjects, 0, ["one order"] * 4) for subjects in rois]
    by_kind = []
    for kind in range(4):
        scores = np.array([[group.mean, *group.nulls[kind]] for group in groups])
        z = zscore(scores, axis=1)
        by_kind.append(np.mean(z.max(axis=0) >= z[:, :1] - 1e-9, axis=1))
    assert corrected_p_values(groups) == pytest.approx(np.max(by_kind, axis=0))
