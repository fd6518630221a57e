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


def test_a_cohort_takes_one_labelling_for_all_its_members():
    scores = np.random.default_rng(1).random((5, 8))
    subjects = [subject(row[0], row[1:]) for row in scores]
    together = scores.sum(axis=0)
    assert group_test("f1", subjects, 0, ["a"] * 5).p_value == np.mean(together >= together[0])
    parts = scores[[0, 2]].sum(axis=0), scores[[1, 3]].sum(axis=0), scores[4]
    sums = np.sum(list(itertools.product(*parts)), axis=1)
    result = group_test("f1", subjects, 0, ["a", "b", "a", "b", None])
    assert result.p_value == pytest.approx(np.mean(sums >= sums[0]), abs=0.015)
    assert result.null.std() == pytest.approx(sums.std() / 5, rel=0.03)


def test_a_group_without_permutations_has_no_p_value():
    assert np.isnan(group_test("accuracy", [subject(1.0), subject(0.9)], seed=0).p_value)


def test_a_subject_with_no_score_is_left_out():
    assert group_test("auc", [subject(np.nan), subject(0.6), subject(0.8)], 0).mean == 0.7


def test_intervals_stay_possible_and_never_close():
    assert 0 < group_test("accuracy", [subject(0.99), subject(0.7)], 0).ci_high <= 1
    assert group_test("accuracy", [subject(1.0)] * 3, 0).ci_low == pytest.approx(0.9)
