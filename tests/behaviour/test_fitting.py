"""The fit against planted parameters, another package's estimates, and plain numerical methods."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_expit, logsumexp
from scipy.stats import norm

from benchmarks.choices import published, simulated
from boldproof.behaviour import MODELS, DeltaRule, Hyperbolic, Prospect, Trials, fit_choices
from boldproof.behaviour.hierarchy import find_reversed


@pytest.mark.parametrize("model", MODELS)
def test_simulated_parameters_are_recovered(model):
    subjects, truth = simulated(model, 60, 400, seed=1)
    fit = fit_choices(MODELS[model](), Trials.of(subjects))
    for name, true in truth.items():
        low, high = fit.intervals[name].T
        assert np.corrcoef(np.log(true), np.log(fit.estimates[name]))[0, 1] > 0.88
        assert np.median(fit.estimates[name] / true) == pytest.approx(1, abs=0.08)
        assert np.mean((low < true) & (true < high)) > 0.85


@pytest.mark.parametrize("model", MODELS)
def test_estimates_agree_with_hbayesdms(model, real_data):
    trials, theirs = published(model, real_data / "choices")
    ours = fit_choices(MODELS[model](), trials).estimates
    for name, values in theirs.items():
        assert np.corrcoef(values, ours[name])[0, 1] > 0.9
        assert np.median(ours[name] / values) == pytest.approx(1, abs=0.1)


def test_one_subjects_mode_and_evidence_match_scipy_and_a_grid():
    (own,), _ = simulated("hyperbolic", 1, 150, seed=2)
    trials = Trials.of([own])
    fit, priors = fit_choices(Hyperbolic(), trials), Hyperbolic().parameters(trials).values()

    def log_joint(*x):
        k, beta = (np.exp(one)[..., None] for one in x)
        log_odds = beta * (own["amount_2"] / (1 + k * own["delay_2"]) - 20)
        prior = sum(
            norm.logpdf(v, np.log(p.typical), p.spread) for v, p in zip(x, priors, strict=True)
        )
        return log_expit(np.where(own["choice"], log_odds, -log_odds)).sum(axis=-1) + prior

    mode = minimize(lambda x: -log_joint(*x), [-4, -1]).x
    np.testing.assert_allclose(np.ravel(list(fit.estimates.values())), np.exp(mode), rtol=1e-3)
    offsets = np.arange(-1.5, 1.5, 0.02)
    total = logsumexp(log_joint(*np.meshgrid(*(mode[:, None] + offsets)))) + 2 * np.log(0.02)
    assert not fit.is_hierarchical
    assert fit.total_evidence == pytest.approx(total, abs=0.1)


def test_the_delta_rule_by_hand():
    """Two cues take turns, one trial has no feedback, and the last starts afresh."""
    own = {
        "choice": [0, 0, 0, 2, 0, 0, 0],
        "cue": [0, 1, 0, 0, 0, 0, 0],
        "outcome": [1, -1, 0, 1, np.nan, 1, 1],
        "is_first": [1, 0, 0, 0, 0, 0, 1],
    }
    values = {"learning_rate": np.array([[0.5]]), "inverse_temperature": np.array([[2.0]])}
    preferences, found = DeltaRule(initial_value=0.2).predict(values, Trials.of([own], 3))
    np.testing.assert_allclose(found["value"], [[0.2, 0.2, 0.6, 0.2, 0.3, 0.3, 0.2]])
    np.testing.assert_allclose(
        found["prediction_error"], [[0.8, -1.2, -0.6, 0.8, np.nan, 0.7, 0.8]]
    )
    np.testing.assert_allclose(np.array(preferences)[:, 0, 4], [0.6, 0.4, 1.2])


def test_few_or_one_sided_choices_are_flagged_and_get_sensible_estimates():
    subjects, truth = simulated("prospect", 12, 200, seed=3)
    subjects[0] = {name: column[:6] for name, column in subjects[0].items()}
    subjects[1]["choice"] = np.ones(200)
    subjects[2]["choice"] = np.arange(200) % 2
    fit = fit_choices(Prospect(), Trials.of(subjects))
    assert "few choices" in fit.flags[0]
    assert fit.flags[1:3] == [["one-sided choices"], ["no better than chance"]]
    assert not any(fit.flags[3:])
    aversion = fit.estimates["loss_aversion"]
    assert truth["loss_aversion"].min() < aversion[0] < truth["loss_aversion"].max()
    assert 0.01 < aversion[1] == aversion.min()


def test_a_small_group_with_a_one_sided_subject_converges():
    subjects, _ = simulated("prospect", 3, 100, seed=0)
    subjects[0]["choice"] = np.zeros(100)
    flags = fit_choices(Prospect("linear"), Trials.of(subjects)).flags
    assert flags == [["one-sided choices"], [], []]


@pytest.mark.parametrize("model", MODELS)
def test_neither_the_unit_of_money_nor_the_order_of_subjects_matters(model):
    subjects, _ = simulated(model, 6, 80, seed=4)
    subjects[0] = {name: column[:50] for name, column in subjects[0].items()}
    money = ("gain", "loss", "certain", "outcome", "amount_1", "amount_2")
    in_cents = [{n: c * (100 if n in money else 1) for n, c in own.items()} for own in subjects]
    fit, other = (fit_choices(MODELS[model](), Trials.of(s)) for s in (subjects, in_cents[::-1]))
    for name in fit.estimates.keys() - {"inverse_temperature"}:
        np.testing.assert_allclose(other.estimates[name][::-1], fit.estimates[name], rtol=2e-3)
    assert other.total_evidence == pytest.approx(fit.total_evidence, abs=0.01)


def test_evidence_prefers_the_model_that_made_the_choices():
    trials = Trials.of(simulated("prospect", 20, 200, seed=5)[0])
    linear, true, roomier = (
        fit_choices(model, trials).total_evidence
        for model in (Prospect("linear"), Prospect("power"), Prospect("power", intercept=True))
    )
    assert true > max(linear, roomier) + 5


@pytest.mark.parametrize("model", [Prospect(), Prospect(intercept=True), Hyperbolic()], ids=repr)
def test_reversed_subjects_are_found_and_one_sided_ones_are_not(model):
    trials = Trials.of(simulated(type(model).__name__.lower(), 30, 150, seed=6)[0])
    choice = trials.choice.copy()
    choice[0], choice[1], choice[2], choice[3] = 1 - choice[0], 0, 1, np.arange(150) % 9 == 0
    assert np.flatnonzero(find_reversed(model, replace(trials, choice=choice))).tolist() == [0]
