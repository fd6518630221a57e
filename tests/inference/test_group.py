import itertools

import numpy as np
import pytest
from scipy import stats

from boldproof.inference.scoring.evaluation import Evaluation
from boldproof.inference.scoring.group import group_test


def subject(mean, null=()):
    return Evaluation(np.array([mean]), mean, np.array(null), np.nan, 0.5, mean - 0.1, mean, True)


def test_p_matches_enumeration_and_the_interval_is_students():
    scores = np.random.default_rng(0).random((3, 8))
    result = group_test("f1", [subject(row[0], row[1:]) for row in scores], seed=0)
    sums = np.sum(list(itertools.product(*scores)), axis=1)
    assert result.p_value == pytest.approx(np.mean(sums >= sums[0]), abs=0.015)
    expected = stats.ttest_1samp(scores[:, 0], 0).confidence_interval()
    assert (result.ci_low, result.ci_high) == pytest.approx(tuple(expected))


def test_a_subject_with_no_null_is_no_evidence():
    result = group_test("accuracy", [subject(1.0), subject(0.5, [0.4, 0.6, 0.7])], seed=0)
    assert result.mean == 0.75
    assert result.p_value == pytest.approx(3 / 4, abs=0.015)
    assert np.isnan(group_test("accuracy", [subject(1.0), subject(0.9)], seed=0).p_value)


def test_a_subject_with_no_score_is_left_out():
    assert group_test("auc", [subject(np.nan), subject(0.6), subject(0.8)], 0).mean == 0.7


def test_intervals_stay_possible_and_never_close():
    assert 0 < group_test("accuracy", [subject(0.99), subject(0.7)], 0).ci_high <= 1
    assert group_test("accuracy", [subject(1.0)] * 3, 0).ci_low == pytest.approx(0.9)
