"""Choices to fit: simulated from known parameters, or published with another package's estimates.

The simulations are written from the models' equations, and share no code with the fit.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from boldproof.behaviour import Trials

Subject = dict[str, np.ndarray]

# Each model's files in `choices`, with their names for its columns and its parameters.
PUBLISHED = {
    "prospect": (
        "ra_exampleData.txt",
        "ra_prospect.tsv",
        {"loss_aversion": "lambda", "curvature": "rho", "inverse_temperature": "tau"},
    ),
    "delta": (
        "bandit2arm_exampleData.txt",
        "bandit2arm_delta.tsv",
        {"learning_rate": "A", "inverse_temperature": "tau"},
    ),
    "hyperbolic": (
        "dd_exampleData.txt",
        "dd_hyperbolic.tsv",
        {"discount_rate": "k", "inverse_temperature": "beta"},
    ),
}
COLUMNS = {
    "prospect": lambda t: {
        "choice": t.gamble,
        "gain": t.gain,
        "loss": t.loss,
        "certain": t.cert,
        "probability": 0.5,
    },
    "delta": lambda t: {"choice": t.choice - 1, "outcome": t.outcome, "cue": 0},
    "hyperbolic": lambda t: {
        "choice": t.choice,
        "amount_1": t.amount_sooner,
        "delay_1": t.delay_sooner,
        "amount_2": t.amount_later,
        "delay_2": t.delay_later,
    },
}


def published(model: str, folder: Path) -> tuple[Trials, dict[str, np.ndarray]]:
    """hBayesDM's example choices and its estimates (Ahn, Haines and Zhang, 2017)."""
    choices, estimates, names = PUBLISHED[model]
    table, theirs = (pd.read_csv(folder / name, sep="\t") for name in (choices, estimates))
    own = (pd.DataFrame(COLUMNS[model](table[table.subjID == one])) for one in theirs.subjID)
    trials = Trials.of([dict(frame.items()) for frame in own])
    return trials, {name: theirs[column].to_numpy() for name, column in names.items()}


def gambles(rng, n, loss_aversion, curvature, inverse_temperature) -> Subject:
    """Mixed gambles, and a third with no loss against a certain amount, which show curvature."""
    is_mixed = rng.random(n) < 2 / 3
    gain, loss = rng.uniform(2, 30, n), rng.uniform(2, 20, n) * is_mixed
    certain = gain * rng.uniform(0.2, 0.7, n) * ~is_mixed
    value = (gain**curvature - loss_aversion * loss**curvature) / 2 - certain**curvature
    choice = rng.random(n) < expit(inverse_temperature * value)
    return {
        "choice": choice,
        "gain": gain,
        "loss": loss,
        "certain": certain,
        "probability": np.full(n, 0.5),
    }


def bandit(rng, n, learning_rate, inverse_temperature, reversal=25) -> Subject:
    """One arm pays on 80% of the trials and the other on 20%, and now and then they swap."""
    value, choice, outcome = [0.0, 0.0], np.zeros(n, int), np.zeros(n)
    for t, (choosing, paying) in enumerate(rng.random((n, 2))):
        arm = choice[t] = int(choosing < expit(inverse_temperature * (value[1] - value[0])))
        outcome[t] = paying < (0.8 if arm == t // reversal % 2 else 0.2)
        value[arm] += learning_rate * (outcome[t] - value[arm])
    return {"choice": choice, "outcome": outcome, "cue": np.zeros(n)}


def delays(rng, n, discount_rate, inverse_temperature) -> Subject:
    amount, delay = rng.uniform(21, 80, n), rng.choice([2, 7, 14, 30, 60, 120, 180], n)
    value = amount / (1 + discount_rate * delay)
    choice = rng.random(n) < expit(inverse_temperature * (value - 20))
    now = {"amount_1": np.full(n, 20), "delay_1": np.zeros(n)}
    return dict(choice=choice, **now, amount_2=amount, delay_2=delay)


# Each task, with the median of each parameter and the SD of its logarithm.
TASKS = {
    "prospect": (
        gambles,
        {"loss_aversion": (1.8, 0.4), "curvature": (0.85, 0.2), "inverse_temperature": (1, 0.5)},
    ),
    "delta": (bandit, {"learning_rate": (0.25, 0.6), "inverse_temperature": (4, 0.5)}),
    "hyperbolic": (delays, {"discount_rate": (0.02, 1), "inverse_temperature": (0.3, 0.5)}),
}


def simulated(
    model: str, n_subjects: int, n_trials: int, seed: int
) -> tuple[list[Subject], dict[str, np.ndarray]]:
    """Each subject's columns, and the true parameters."""
    rng, (task, population) = np.random.default_rng(seed), TASKS[model]
    truth = {name: m * rng.lognormal(0, sd, n_subjects) for name, (m, sd) in population.items()}
    if "learning_rate" in truth:
        truth["learning_rate"] = truth["learning_rate"].clip(max=0.95)
    subjects = [task(rng, n_trials, *own) for own in zip(*truth.values(), strict=True)]
    return subjects, truth
