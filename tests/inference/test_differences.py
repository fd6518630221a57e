import numpy as np
import pytest
from scipy import stats

from boldproof.inference.scoring.differences import corrected_t_test, holm, sign_flip_test
from boldproof.inference.scoring.evaluation import evaluate
from boldproof.inference.scoring.held_out import HeldOut
from boldproof.inference.scoring.prevalence import attainable_alpha, estimate_prevalence


def flipped_p(values):
    how = {"permutation_type": "samples", "n_resamples": np.inf}
    return stats.permutation_test((values,), np.mean, **how).pvalue


@pytest.mark.parametrize("n", [6, 7, 10, 14])
def test_sign_flips_are_exact_and_the_interval_is_what_they_accept(n):
    values = np.random.default_rng(n).normal(0.5, size=n)
    found = sign_flip_test(values, seed=0)
    assert found.p_value == pytest.approx(flipped_p(values))
    for end, outwards in ((found.ci_low, -1e-6), (found.ci_high, 1e-6)):
        assert flipped_p(values - end - outwards) <= 0.05 < flipped_p(values - end + outwards)


def test_an_interval_that_ends_at_zero_includes_it():
    found = sign_flip_test(np.array([0.1 + 0.2 - 0.3, 0.1, 0.2, 0.3, 0.4, 0.5]), seed=0)
    assert (found.p_value, found.ci_low) == (2 / 32, 0)


def test_tied_subjects_count_against_a_difference():
    values = np.array([0, 0, 1, 1, 2, 3, -1]) / 12
    assert sign_flip_test(values, seed=0).p_value == pytest.approx(flipped_p(values))
    nothing = sign_flip_test(np.zeros(8), seed=0)
    assert nothing.p_value == 1
    assert np.isnan(nothing.ci_low)


def test_a_large_group_comes_close_to_student():
    values = np.random.default_rng(0).normal(0.2, size=60)
    found, student = sign_flip_test(values, seed=0), stats.ttest_1samp(values, 0)
    assert found.p_value == pytest.approx(student.pvalue, abs=0.01)
    assert (found.ci_low, found.ci_high) == pytest.approx(student.confidence_interval(), abs=0.01)


def scored(hits, repeats):
    """Runs of 20 samples, each held out alone, with so many right."""
    right, targets = np.arange(20) < hits[:, None], np.zeros((1, 20), int)
    folds = [
        HeldOut(repeat, k, targets, 1 - own[None], np.zeros((1, 20, 1)), None, np.full(20, k))
        for repeat in range(repeats)
        for k, own in enumerate(right)
    ]
    return evaluate("accuracy", folds, 2)


@pytest.mark.parametrize("repeats", [1, 5])
def test_one_decoder_gets_nadeau_and_bengio_s_t_however_often_it_is_repeated(repeats):
    hits = np.random.default_rng(0).integers([[12], [8]], 20, (2, 8))
    a, b = (scored(own, repeats) for own in hits)
    found = corrected_t_test(a.mean - b.mean, np.subtract(a.left_out, b.left_out), 8 / 7)
    differences = (hits[0] - hits[1]) / 20
    error = np.sqrt((1 / 8 + 1 / 7) * differences.var(ddof=1))
    assert found.p_value == pytest.approx(2 * stats.t.sf(abs(differences.mean()) / error, 7))
    assert (found.ci_low, found.ci_high) == pytest.approx(
        stats.t.interval(0.95, 7, differences.mean(), error)
    )


def test_runs_that_all_differ_alike_give_no_more_than_their_signs():
    assert corrected_t_test(0.25, np.full(6, 0.25), 1.2).p_value == 1 / 32
    assert corrected_t_test(0.0, np.zeros(6), 1.2).p_value == 1


def test_holm_counts_only_what_was_tested():
    found = holm([0.01, np.nan, 0.04, 0.03, 0.005, 0.9])
    np.testing.assert_allclose(found, [0.04, np.nan, 0.09, 0.09, 0.025, 0.9])


def test_eight_of_eight_has_the_closed_form():
    found = estimate_prevalence(8, 8, 0.05)
    assert found.lower_bound == pytest.approx((0.05 ** (1 / 9) - 0.05) / 0.95)
    assert round(found.lower_bound, 2) == 0.70
    assert (found.estimate, found.ci_low, found.ci_high) == pytest.approx((1, found.lower_bound, 1))


@pytest.mark.parametrize(("k", "n"), [(0, 8), (1, 30), (5, 12), (45, 50), (0, 2000), (2, 2)])
def test_prevalence_agrees_with_the_posterior_on_a_grid(k, n):
    shares = np.linspace(0, 1, 100_001)
    density = stats.binom.pmf(k, n, 0.05 + 0.95 * shares)
    density /= density.sum()
    order = np.argsort(-density)
    densest = shares[order[: np.searchsorted(density[order].cumsum(), 0.95) + 1]]
    bound = shares[np.searchsorted(density.cumsum(), 0.05)]
    expected = shares[order[0]], densest.min(), densest.max(), bound
    assert tuple(vars(estimate_prevalence(k, n, 0.05)).values()) == pytest.approx(
        expected, abs=2e-4
    )


def test_few_permutations_make_false_alarms_rarer_than_alpha():
    found = [attainable_alpha(0.05, n) for n in (0, 18, 19, 30, 59, 99)]
    assert found == [0, 0, 0.05, 1 / 31, 0.05, 0.05]
