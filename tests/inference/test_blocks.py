import numpy as np
import pytest

from boldproof.inference.design import find_blocks


def blocks_of(labels, onsets=None):
    onsets = 2.0 * np.arange(len(labels)) if onsets is None else onsets
    return find_blocks(onsets, np.ones(len(labels)), np.array(list(labels))).tolist()


def test_rows_of_one_block_share_a_number():
    assert blocks_of(np.repeat(list("abab"), 8)) == np.repeat(range(4), 8).tolist()


def test_a_pause_parts_two_blocks_of_one_class():
    block = np.repeat(range(6), 3)
    onsets = 2.0 * np.arange(18) + 15 * block
    assert blocks_of(np.repeat(list("aabbab"), 3), onsets) == block.tolist()


def test_a_cue_before_each_block_does_not_hide_it():
    labels = [label for name in "abba" for label in ["cue", *name * 10]]
    assert np.bincount(blocks_of(labels)).tolist() == [1, 10] * 4


def test_undecoded_rows_with_nan_form_blocks_too():
    assert blocks_of(np.repeat([0.5, np.nan, 2.0], 8)) == np.repeat(range(3), 8).tolist()


@pytest.mark.parametrize("n_classes", [2, 4])
def test_chance_neighbours_of_a_random_order_stay_apart(n_classes):
    rng = np.random.default_rng(0)
    for _ in range(200):
        labels = rng.permutation(np.arange(40) % n_classes)
        assert blocks_of(labels, np.cumsum(rng.uniform(2, 8, 40))) == list(range(40))


@pytest.mark.parametrize("labels", ["", "a", "aaaaaa", "abcdef"])
def test_runs_with_nothing_to_merge(labels):
    assert blocks_of(labels) == list(range(len(labels)))


@pytest.mark.parametrize(("study", "rows"), [("ds105", 12), ("ds001", 1), ("ds005", 1)])
def test_rows_per_block_in_published_studies(published_runs, study, rows):
    column, classes = {
        "ds105": ("trial_type", ["face", "house"]),
        "ds001": ("trial_type", ["pumps_demean", "cash_demean"]),
        "ds005": ("gain", None),
    }[study]
    for run in published_runs(f"bids_events/{study}/sub-*/func/*events.tsv", column, classes):
        assert set(np.unique(run.blocks, return_counts=True)[1]) == {rows}
