import numpy as np

from boldproof.decoding.splits import GAP_SECONDS, split_samples


def test_every_group_is_held_out_once_and_whole():
    groups = np.array(list("abcabcddd"))
    splits = split_samples(9, 10, groups)
    assert [set(groups[held]) for _, held in splits] == [{name} for name in "abcd"]
    assert all(sorted([*train, *held]) == list(range(9)) for train, held in splits)


def test_a_single_run_is_cut_into_stretches_with_a_gap():
    times = 2.0 * np.arange(200)
    splits = split_samples(200, 4, np.zeros(200), times)
    assert np.concatenate([held for _, held in splits]).tolist() == list(range(200))
    for train, held in splits:
        assert np.abs(times[train, None] - times[held]).min() == GAP_SECONDS
