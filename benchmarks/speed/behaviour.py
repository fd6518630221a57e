"""The hierarchical fit of 100 subjects, against the same fit with `minimize` for each in turn.

The peer shares the priors and the update of the group, which keeps its rounds as few. Its
likelihoods are written for one subject, and each search starts where the last one ended.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.optimize import minimize
from scipy.signal import lfilter
from scipy.special import expit, log_expit

from benchmarks.choices import Subject, simulated
from benchmarks.harness import Row
from boldproof.behaviour import MODELS, Fit, Trials, fit_choices
from boldproof.behaviour.modes import Likelihood, Local, Prior

LogOdds = Callable[[np.ndarray], np.ndarray]
"""Of the second option on each of one subject's trials, from the unbounded parameters."""


def prospect(own: Subject, size: float) -> LogOdds:
    gain, loss, certain = (own[name] / size for name in ("gain", "loss", "certain"))

    def log_odds(x):
        aversion, power, beta = np.exp(x)
        return beta * ((gain**power - aversion * loss**power) / 2 - certain**power)

    return log_odds


def delta(own: Subject, size: float) -> LogOdds:
    """Each arm's value is a linear filter of its outcomes, so no loop over trials is needed."""
    picks = [own["choice"] == arm for arm in (0, 1)]
    outcomes = [np.r_[0, own["outcome"][picked]] for picked in picks]
    seen = [np.cumsum(picked) - picked for picked in picks]

    def log_odds(x):
        rate = expit(x[0])
        first, second = (lfilter([rate], [1, rate - 1], paid) for paid in outcomes)
        return np.exp(x[1]) * (second[seen[1]] - first[seen[0]])

    return log_odds


def hyperbolic(own: Subject, size: float) -> LogOdds:
    def log_odds(x):
        k, beta = np.exp(x)
        sooner = own["amount_1"] / (1 + k * own["delay_1"])
        return beta * (own["amount_2"] / (1 + k * own["delay_2"]) - sooner)

    return log_odds


def one_by_one(peers: list[LogOdds], likelihood: Likelihood, prior: Prior, start: Local):
    """BFGS begins with the curvature that the last round found, which saves it many steps."""
    found, signs = [], 2.0 * likelihood.trials.choice - 1
    for log_odds, sign, x, information in zip(
        peers, signs, start.x, start.information, strict=True
    ):

        def cost(x, log_odds=log_odds, sign=sign):
            distance = (x - prior.mean) / prior.sd
            return distance @ distance / 2 - log_expit(sign * log_odds(x)).sum()

        covariance = np.linalg.inv(information + prior.precision)
        options = {"gtol": 1e-3, "hess_inv0": (covariance + covariance.T) / 2}
        best = minimize(cost, x, options=options)
        z = log_odds(best.x)
        slopes = np.array([log_odds(best.x + d) - z for d in 1e-6 * np.eye(len(x))]) / 1e-6
        curvature = slopes * expit(z) * expit(-z) @ slopes.T
        gradient = slopes @ (sign * expit(-sign * z))
        found.append((best.x, log_expit(sign * z).sum(), gradient, curvature))
    return Local(*map(np.array, zip(*found, strict=True))), np.ones(len(found), bool)


def cpu_seconds(work: Callable[[], Fit]) -> tuple[float, Fit]:
    times = []
    for _ in range(3):
        start, fit = time.process_time(), work()
        times.append(time.process_time() - start)
    return min(times), fit


def rows(quick: bool) -> Iterator[Row]:
    n_subjects = 20 if quick else 100
    for peer in (delta, prospect, hyperbolic):
        name = peer.__name__
        subjects, _ = simulated(name, n_subjects, 200, seed=0)
        model, trials = MODELS[name](), Trials.of(subjects)
        amounts = np.array([own.get(key, 1) for own in subjects for key in ("gain", "loss")])
        looped = partial(
            one_by_one, [peer(own, np.median(amounts[amounts > 0])) for own in subjects]
        )
        ours, fit = cpu_seconds(partial(fit_choices, model, trials))
        theirs, other = cpu_seconds(partial(fit_choices, model, trials, looped))
        gap = max(np.abs(fit.estimates[n] / other.estimates[n] - 1).max() for n in fit.estimates)
        work = f"`{name}` model of choices, {n_subjects} subjects × 200 trials"
        agreement = f"estimates agree within {gap:.2%}"
        yield Row(work, "`scipy.optimize.minimize` in a loop", ours, theirs, agreement, "CPU-s")
