"""The empirical-Bayes fit: the group's distribution of parameters is each subject's prior.

It is expectation-maximisation with Laplace's approximation (Huys et al., 2011). The model's weak
prior holds the group's mean, and one imagined subject keeps its SD from shrinking to nothing.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from boldproof.behaviour.model import (
    ChoiceModel,
    Parameter,
    Trials,
    as_values,
    log_probabilities,
    of_chosen,
)
from boldproof.behaviour.modes import NUDGE, Likelihood, Local, Prior, find_modes, log_evidence
from boldproof.types import Bools, Floats, Ints

FEWEST_IN_GROUP = 3
"""Fewer subjects say too little about a group, and each is fitted under the weak prior."""
IMAGINED_DISTANCE = 1 / 3
"""How far the imagined subject lies from the group's mean, in SDs of the weak prior."""
MOST_ROUNDS, MOST_UPDATES, TOLERANCE = 100, 50, 5e-3
Z_95 = 1.959964

FEWEST_CHOICES_A_PARAMETER = 10
ONE_SIDED = 0.95
STRONG_EVIDENCE = 5.0
"""A difference in log evidence, which is odds of about 150 to 1."""

Search = Callable[[Likelihood, Prior, Local], tuple[Local, Bools]]


@dataclass(frozen=True)
class Fit:
    """Arrays have one entry a subject, or are subjects × trials."""

    estimates: dict[str, Floats]
    intervals: dict[str, Floats]
    """The low and the high end of each subject's 95% credible interval."""
    variables: dict[str, Floats]
    probability: Floats
    """Of each choice that was made."""
    predicted: Floats
    """The share of choices that were the model's likeliest option."""
    log_likelihood: Floats
    log_evidence: Floats
    log_guessing: Floats
    """The log likelihood of choosing at random, which is also its evidence."""
    total_evidence: float
    """The subjects' sum, less a penalty for fitting the group's means and SDs: -iBIC / 2."""
    flags: list[list[str]]
    """Why each subject's estimates deserve less trust."""
    is_hierarchical: bool


def fit_choices(model: ChoiceModel, trials: Trials, search: Search = find_modes) -> Fit:
    """Each subject's parameters, the latent variables that follow, and how well the model does."""
    likelihood = Likelihood(model, model.parameters(trials), trials)
    prior = likelihood.weak_prior
    modes, is_found = _fit_alone(likelihood, search)
    is_hierarchical = len(modes.x) >= FEWEST_IN_GROUP
    if is_hierarchical:
        prior, modes, is_found = _fit_together(likelihood, modes, search)

    values = as_values(likelihood.parameters, modes.x)
    log_p, n_choices = log_probabilities(model, values, trials), trials.counts.sum(axis=1)
    chosen, likeliest = of_chosen(log_p, trials.choice), log_p == log_p.max(axis=0)
    hits = of_chosen(likeliest / likeliest.sum(axis=0), trials.choice)
    evidence, guessing = log_evidence(modes, prior), -n_choices * np.log(trials.n_options)
    penalty = is_hierarchical * len(values) * np.log(n_choices.sum())
    is_one_sided = _tallies(trials).max(axis=0) >= ONE_SIDED * n_choices
    # A subject who has learnt which option is best does have a fixed preference.
    is_habit = (evidence <= _log_preference(trials)) & (not model.learns)
    signs = {
        "few choices": n_choices < FEWEST_CHOICES_A_PARAMETER * len(values),
        "one-sided choices": is_one_sided,
        "no better than chance": evidence <= guessing,
        "no better than a fixed preference": is_habit & ~is_one_sided & (evidence > guessing),
        "the fit did not converge": ~is_found,
    }
    return Fit(
        estimates={name: value[:, 0] for name, value in values.items()},
        intervals=_intervals(likelihood.parameters, modes, prior),
        variables=dict(model.predict(values, trials)[1]),
        probability=np.exp(chosen),
        predicted=(hits * trials.counts).sum(axis=1) / n_choices,
        log_likelihood=modes.log_likelihood,
        log_evidence=evidence,
        log_guessing=guessing,
        total_evidence=float(evidence.sum() - penalty),
        flags=[[text for text, of in signs.items() if of[row]] for row in range(len(evidence))],
        is_hierarchical=is_hierarchical,
    )


def find_reversed(model: ChoiceModel, trials: Trials) -> Bools:
    """The subjects whose choices between two options make sense only the other way round."""
    evidence = []
    for own in (trials, replace(trials, choice=1 - trials.choice)):
        likelihood = Likelihood(model, model.parameters(own), own)
        evidence.append(log_evidence(_fit_alone(likelihood)[0], likelihood.weak_prior))
    # A mere liking for one option may be easier to explain one way round, and shows nothing.
    return evidence[1] > np.maximum(evidence[0], _log_preference(trials)) + STRONG_EVIDENCE


def _fit_alone(likelihood: Likelihood, search: Search = find_modes) -> tuple[Local, Bools]:
    prior, subjects = likelihood.weak_prior, np.arange(len(likelihood.trials.choice))
    start = likelihood.at(np.tile(prior.mean, (len(subjects), 1)), subjects)
    if not all(np.isfinite(part).all() for part in start):
        raise ValueError("its preferences are not finite at the parameters' typical values")
    return search(likelihood, prior, start)


def _fit_together(
    likelihood: Likelihood, modes: Local, search: Search
) -> tuple[Prior, Local, Bools]:
    """Where a likelihood is far from quadratic, many updates at once overshoot: then take fewer."""
    prior, n_updates, last = likelihood.weak_prior, MOST_UPDATES, np.zeros(1)
    for _ in range(MOST_ROUNDS):
        updated = _update_group(modes, prior, likelihood.weak_prior, n_updates)
        change = np.subtract(updated, prior) / prior.sd
        n_updates = max(n_updates // 2, 1) if np.sum(change * last) < 0 else n_updates
        size, last = np.abs(change).max(), change
        prior = Prior(*(np.array(prior) + change * prior.sd / max(size, 1)))
        modes, is_found = search(likelihood, prior, modes)
        if size < TOLERANCE:
            return prior, modes, is_found
    return prior, modes, np.zeros_like(is_found)


def _update_group(modes: Local, prior: Prior, weak: Prior, n_updates: int) -> Prior:
    """Steps of EM on the subjects' quadratic likelihoods, which need no call of the model."""
    pull = modes.gradient + np.einsum("sij,sj->si", modes.information, modes.x)
    for _ in range(n_updates):
        covariance = np.linalg.inv(modes.information + prior.precision)
        x = np.einsum("sij,sj->si", covariance, pull + prior.mean / prior.sd**2)
        weight = (prior.sd / weak.sd) ** 2
        mean = (x.sum(axis=0) + weight * weak.mean) / (len(x) + weight)
        squares = np.sum((x - mean) ** 2 + covariance.diagonal(axis1=1, axis2=2), axis=0)
        sd = np.sqrt((squares + (IMAGINED_DISTANCE * weak.sd) ** 2) / (len(x) + 1))
        last, prior = prior, Prior(mean, sd)
        if np.abs(np.subtract(prior, last) / sd).max() < TOLERANCE / 10:
            break
    return prior


def _intervals(
    parameters: Mapping[str, Parameter], modes: Local, prior: Prior
) -> dict[str, Floats]:
    """By the delta method, since a parameter's unit may depend on another's estimate."""
    covariance, intervals = np.linalg.inv(modes.information + prior.precision), {}
    k = len(parameters)
    nudged = [as_values(parameters, modes.x + nudge) for nudge in NUDGE * np.eye(k + 1, k, -1)]
    for name, parameter in parameters.items():
        x = parameter.unbounded(np.hstack([values[name] for values in nudged]))
        slopes = (x[:, 1:] - x[:, :1]) / NUDGE
        sd = np.sqrt(np.einsum("si,sij,sj->s", slopes, covariance, slopes))
        intervals[name] = parameter.bounded(x[:, :1] + np.outer(sd, [-Z_95, Z_95]))
    return intervals


def _log_preference(trials: Trials) -> Floats:
    """The log likelihood if a subject takes each option at its own rate, whatever the trial."""
    tallies = _tallies(trials)
    return np.sum(tallies * np.log(tallies.clip(min=1) / tallies.sum(axis=0)), axis=0)


def _tallies(trials: Trials) -> Ints:
    """Options × subjects: how often each was chosen."""
    options = np.arange(trials.n_options)[:, None, None]
    return np.sum((trials.choice == options) & trials.counts, axis=2)
