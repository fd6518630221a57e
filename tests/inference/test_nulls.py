import itertools
import json
from dataclasses import asdict, replace

import numpy as np
import pytest

from boldproof.core.roles import Roles
from boldproof.inference.permutations import Null, choose_null, orders, relabel


def sequences(kind, runs=6):
    rng = np.random.default_rng(1)
    draw = {
        "shuffled": lambda: rng.permutation(np.arange(12) % 3),
        "values": lambda: rng.standard_normal(20),
        "alternating": lambda: np.arange(8) % 2,
        "oddball": lambda: np.arange(16) % 4 == 3,
        "streaks": lambda: np.cumsum(rng.random(60) < 0.25) % 2,
        "walk": lambda: np.cumsum(rng.standard_normal(rng.integers(30, 40))),
    }[kind]
    return [draw() for _ in range(runs)]


KINDS = {
    "shuffled": (True, "shuffle"),
    "values": (False, "shuffle"),
    "alternating": (True, "rename"),
    "oddball": (True, "rotate"),
    "streaks": (True, "rotate"),
    "walk": (False, "exchange"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_order_gets_its_null_and_it_is_the_same_in_every_condition(make_runs, kind):
    is_classes, scheme = KINDS[kind]
    designs = make_runs(sequences(kind))
    null = choose_null(designs, is_classes)
    assert null.scheme == scheme
    assert Null(**json.loads(json.dumps(asdict(null)))) == null

    targets = relabel(null, designs, 30, seed=0)
    assert np.array_equal(targets[0], np.concatenate(sequences(kind)))
    assert len(np.unique(targets, axis=0)) > 20
    assert np.array_equal(relabel(null, designs, 7, seed=0), targets[:8])
    assert np.array_equal(relabel(null, designs, 0, seed=0), targets[:1])
    assert np.array_equal(relabel(null, designs[1:], 30, 0), targets[:, len(designs[0].times) :])
    assert not np.array_equal(relabel(null, designs, 30, seed=1), targets)


def test_a_shuffle_moves_whole_blocks_and_reaches_every_order_equally(make_run):
    design = make_run(np.repeat([0, 1, 1, 0], 3), blocks=np.repeat([2, 5, 6, 9], 3), each=2)
    targets = relabel(Null("shuffle", ""), [design], 3000, seed=0)
    found, counts = np.unique(targets[1:], axis=0, return_counts=True)
    assert np.array_equal(found, np.repeat(sorted(set(itertools.permutations([0, 0, 1, 1]))), 6, 1))
    assert counts == pytest.approx(500, rel=0.15)


@pytest.mark.parametrize(
    ("runs", "is_classes"),
    [
        ([[0, 1], [1, 0]] * 3, True),
        ([[0, 1, 1, 0], [1, 0, 1], [0, 0, 1]], True),
        ([[0, 1, 2, 0, 1, 2]] * 3, True),
        ([[0], [1], [1], [0], [1], [0], [0], [1]], True),
        ([[0.1, 0.9, 0.4, 0.2]], False),
    ],
)
def test_distinct_relabellings_match_those_that_are_drawn(make_runs, runs, is_classes):
    designs = make_runs(runs)
    null = choose_null(designs, is_classes)
    drawn = np.unique(relabel(null, designs, 5000, seed=0), axis=0)
    if is_classes:
        # Classes renamed by first appearance, so that mere swaps of names coincide.
        drawn = np.unique([[list(row).index(v) for v in row] for row in drawn], axis=0)
    assert null.distinct == len(drawn)


@pytest.mark.parametrize("kind", KINDS)
def test_a_run_with_no_trials_adds_no_samples(make_runs, kind):
    designs = make_runs([*sequences(kind), []])
    null = choose_null(designs, KINDS[kind][0])
    assert np.array_equal(relabel(null, designs, 5, 0), relabel(null, designs[:-1], 5, 0))


def test_a_fixed_order_is_kept(make_runs):
    designs = make_runs(sequences("alternating"))
    runs = relabel(choose_null(designs, True), designs, 50, seed=0).reshape(51, 6, 8)
    assert np.all(np.abs(np.diff(runs)) == 1)


def test_runs_that_share_a_random_order_share_its_relabellings(make_runs):
    designs = make_runs(sequences("shuffled", runs=1) * 3)
    runs = relabel(choose_null(designs, True), designs, 50, seed=0).reshape(51, 3, 12)
    assert np.all(runs == runs[:, :1])
    assert len(np.unique(runs, axis=0)) > 45


def test_subjects_with_one_score_each_exchange_it(make_run):
    scores = [3.0, 1.0, 4.0, 1.5, 9.0]
    designs = [make_run([v], f"{v}{r}", str(v), timed=False) for v in scores for r in "ab"]
    null = choose_null(designs, False)
    assert (null.by_subject, null.distinct) == (True, 120)
    targets = relabel(null, designs, 50, seed=0)
    assert np.array_equal(targets[:, ::2], targets[:, 1::2])
    assert np.all(np.sort(targets[:, ::2]) == sorted(scores))


def test_runs_with_one_label_exchange_it_within_their_subject(make_run):
    designs = [make_run([v], s + str(r), s) for s in "ab" for r, v in enumerate([0, 1, 1, 0, 1])]
    targets = relabel(choose_null(designs, True), designs, 50, seed=0)
    assert np.all(targets.reshape(51, 2, 5).sum(axis=2) == 3)


@pytest.mark.parametrize(
    ("runs", "is_classes", "reason"),
    [
        ([[0] * 8 + [1] * 8], True, "one after the other"),
        ([[0, 1]] * 12, True, "one after the other"),
        ([[0, 1]] * 17 + [[1, 0]], True, "only 18 distinct"),
        ([[0]] * 5 + [[1]] * 5, True, "order of the runs"),
        ([[0, 1], [1, 0]] * 2, True, "only 8 distinct"),
        ([[0, 1] * 10], True, "only 1 distinct"),
        (sequences("walk", runs=1), False, "drifts"),
        ([np.arange(30.0)] * 8, False, "values come one after the other"),
        ([[1, 2, 3]] * 6, False, "values come one after the other"),
    ],
)
def test_no_p_value_comes_with_its_reason(make_runs, runs, is_classes, reason):
    designs = make_runs(runs)
    null = choose_null(designs, is_classes)
    assert null.scheme is None
    assert reason in null.description
    assert len(relabel(null, designs, 10, seed=0)) == 1


def test_untimed_rows_listed_class_by_class_in_turn_are_shuffled(make_runs):
    assert choose_null(make_runs([[0, 1] * 10] * 2, timed=False), True).scheme == "shuffle"


@pytest.mark.parametrize(
    ("runs", "is_classes", "reason"),
    [
        ([[0] * 9 + [1] * 9] * 12, True, "set “ordered” to false"),
        ([[0, 0, 1, 1, 2, 2]] * 12, True, "set “ordered” to false"),
        ([[1, 1, 1, 2, 2, 2, 3, 3, 3]] * 12, False, "set “ordered” to false"),
        ([[0] * 9 + [1] * 9] * 17 + [[1] * 9 + [0] * 9], True, "only 18 distinct"),
    ],
)
def test_untimed_blocks_that_follow_a_drift_get_no_p_value(make_runs, runs, is_classes, reason):
    null = choose_null(make_runs(runs, timed=False), is_classes)
    assert null.scheme is None
    assert reason in null.description


def test_one_row_a_condition_keeps_its_p_value(make_runs):
    assert choose_null(make_runs([[0, 1]] * 8, timed=False), True).distinct == 2**7
    merged = make_runs([[0, 0, 1, 1]] * 8, timed=False)
    merged = [replace(run, roles=Roles(conditions=(0, 1, 2, 3))) for run in merged]
    assert choose_null(merged, True).distinct == 2**7


@pytest.mark.parametrize("rows", [1, 9])
def test_subjects_share_an_order_of_untimed_blocks_but_not_a_listing(make_run, rows):
    rng = np.random.default_rng(0)
    session = [rng.permutation(8).repeat(rows) for _ in range(3)]
    blocks = np.arange(8).repeat(rows)
    designs = [
        make_run(labels, f"sub-{subject}_run-{k}", subject, blocks, timed=False)
        for subject in "abcd"
        for k, labels in enumerate(session)
    ]
    assert len(choose_null(designs, True).shared) == (12 if rows > 1 else 0)


OBJECTS = ["bottle", "cat", "chair", "face", "house", "scissors", "scrambledpix", "shoe"]


@pytest.mark.parametrize(
    ("pattern", "column", "classes", "scheme"),
    [
        ("ds105/sub-1/func/*events.tsv", "trial_type", ["face", "house"], "shuffle"),
        ("ds105/sub-*/func/*events.tsv", "trial_type", OBJECTS, "shuffle"),
        ("ds005/sub-01/func/*events.tsv", "gain", None, "shuffle"),
        ("ds003/sub-01/func/*events.tsv", "trial_type", ["word", "pseudoword"], None),
        ("ds003/sub-*/func/*events.tsv", "trial_type", ["word", "pseudoword"], "rename"),
        ("ds114/task-finger*events.tsv", "trial_type", ["Finger", "Foot", "Lips"], None),
    ],
)
def test_published_designs(published_runs, pattern, column, classes, scheme):
    designs = published_runs(f"bids_events/{pattern}", column, classes)
    assert choose_null(designs, bool(classes)).scheme == scheme


def test_haxbys_subjects_saw_the_same_twelve_orders(published_runs):
    designs = published_runs("bids_events/ds105/sub-*/func/*events.tsv", "trial_type", OBJECTS)
    shared = choose_null(designs, True).shared
    pairs = {(shared[design.run].order, design.block_labels.tobytes()) for design in designs}
    assert len(pairs) == len({order for order, _ in pairs}) == 12


def test_relabellings_keep_how_often_a_class_comes_first(make_runs):
    runs = make_runs([[0, 1]] * 22 + [[1, 0]] * 3)
    targets = relabel(choose_null(runs, True), runs, 50, 0)
    assert (targets[:, ::2].sum(axis=1) == 3).all()
    assert len(np.unique(targets, axis=0)) > 40


def test_wrong_classes_stay_wrong_in_every_relabelling(make_runs):
    (clean,) = make_runs(sequences("shuffled", runs=1))
    wrong = np.arange(12) % 4 == 0
    spoilt = replace(clean, values=(clean.values + wrong) % 3)
    null = choose_null([clean], True)
    assert np.array_equal(
        relabel(null, [spoilt], 20, 0), (relabel(null, [clean], 20, 0) + wrong) % 3
    )


def test_a_borrowed_value_is_borrowed_from_the_same_trial_again(make_runs):
    (clean,) = make_runs(sequences("values", runs=1))
    source = np.r_[5, 0, np.arange(2, 20)]
    spoilt = replace(clean, values=clean.values[source])
    null = choose_null([clean], False)
    assert np.array_equal(relabel(null, [spoilt], 20, 0), relabel(null, [clean], 20, 0)[:, source])


def test_relabelled_values_pass_through_the_response(make_runs):
    (plain,) = make_runs(sequences("values", runs=1))
    response = np.random.default_rng(0).random((7, 20))
    convolved = replace(plain, trial=None, response=response)
    null = choose_null([plain], False)
    assert relabel(null, [convolved], 5, 0) == pytest.approx(
        relabel(null, [plain], 5, 0) @ response.T
    )


@pytest.mark.parametrize("is_classes", [True, False])
def test_the_neighbour_statistic_is_standard_over_all_orders(is_classes):
    every = np.array(list(itertools.permutations([0.0, 0, 1, 1, 1, 4])))
    z = [orders._neighbour_z([orders._centred_columns(row, is_classes)]) for row in every]
    assert (np.mean(z), np.std(z)) == pytest.approx((0, 1))
