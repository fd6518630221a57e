"""The built-in models: of learning, of risk and of delay.

Typical values follow the size of the amounts and delays, so that no unit is favoured.
"""

from dataclasses import replace
from itertools import pairwise
from typing import ClassVar, Literal

import numpy as np

from boldproof.behaviour.model import (
    ChoiceModel,
    Parameter,
    Prediction,
    Trials,
    Values,
    of_chosen,
    positive,
    real,
    share,
)
from boldproof.types import Bools, Floats, Ints


class DeltaRule(ChoiceModel):
    """The chosen option's value moves towards its outcome (Rescorla and Wagner, 1972)."""

    initial_value: float = 0.0
    """What each option is worth before its first outcome."""

    columns = ("outcome",)
    defaults: ClassVar = {"cue": 0}
    labels = ("cue",)
    may_lack = ("outcome",)
    learns = True

    def parameters(self, trials: Trials) -> dict[str, Parameter]:
        size = np.nanstd(trials["outcome"][trials.counts]) or 1.0
        return {"learning_rate": share(0.3), "inverse_temperature": positive(1.5 / size)}

    def predict(self, values: Values, trials: Trials) -> Prediction:
        rate, choice, outcome = values["learning_rate"], trials.choice, trials["outcome"]
        if trials["cue"].any():
            # Each cue has values of its own, so its trials are put in a row, and learnt afresh.
            task = _tasks(trials)
            order = np.arange(len(task))[:, None], np.argsort(task, axis=1, kind="stable")
            is_first = np.diff(task[order], prepend=-1) != 0
            expected: Floats = np.empty((trials.n_options, *task.shape))
            expected[:, *order] = self._learn(
                rate, choice[order], outcome[order], is_first, trials.n_options
            )
        else:
            expected = self._learn(rate, choice, outcome, trials.is_first, trials.n_options)
        value = of_chosen(expected, choice)
        variables = {"value": value, "prediction_error": outcome - value}
        return list(values["inverse_temperature"] * expected), variables

    def objection(self, trials: Trials) -> str | None:
        """An option that was not on offer would count as one that was turned down."""
        tasks = zip(_tasks(trials), trials.choice, strict=True)
        pairs = (np.unique([task, choice], axis=1) for task, choice in tasks)
        most = max(np.unique(task, return_counts=True)[1].max() for task, _ in pairs)
        if 1 < most < trials.n_options:
            return (
                f"there are {trials.n_options} options, but at most {most} are chosen under one "
                "cue or between resets, so they seem not to be on offer together. List one value "
                "from each set under each option, as in `choices: {first: [A, C], second: [B, D]}`."
            )
        return None

    def _learn(
        self, rate: Floats, choice: Ints, outcome: Floats, is_first: Bools, n_options: int
    ) -> Floats:
        """Options × rows × trials: the values before each trial's outcome."""
        choice, outcome = choice.T.copy(), outcome.T.copy()  # Each trial's rows lie together.
        is_blank = np.isnan(outcome)
        choice[is_blank], outcome[is_blank] = -1, 0
        steps = rate.T * (choice[:, None] == np.arange(n_options)[:, None])
        values = np.full(steps.shape, float(self.initial_value))
        starts = set(is_first.nonzero()[1].tolist())
        for trial, (before, after) in enumerate(pairwise(values)):
            np.subtract(outcome[trial], before, out=after)
            after *= steps[trial]
            after += before
            if trial + 1 in starts:
                after[:, is_first[:, trial + 1]] = self.initial_value
        return values.transpose(1, 2, 0).copy()


class Prospect(ChoiceModel):
    """A gamble is weighed against a certain amount, and losses count for more than gains
    (Kahneman and Tversky, 1979). Probabilities are taken as they are."""

    utility: Literal["power", "linear"] | None = None
    """Whether amounts are raised to a fitted power, the `curvature`. By default they are if some
    trials offer a certain amount. Without those, curvature and loss aversion can trade places."""
    intercept: bool = False
    """Whether a `bias` towards accepting is fitted."""

    columns = ("gain", "loss")
    defaults: ClassVar = {"certain": 0, "probability": 0.5}
    choices = ("reject", "accept")
    codings = (
        ("0", "1"),
        ("no", "yes"),
        ("false", "true"),
        ("rejected", "accepted"),
        *((safe, risky) for safe in ("safe", "sure", "certain") for risky in ("risky", "gamble")),
    )

    def parameters(self, trials: Trials) -> dict[str, Parameter]:
        size = _size(trials, "gain", "loss")
        fitted = {"loss_aversion": positive(1.5, 1.0)} if trials["loss"].any() else {}
        if self.utility == "power" or (self.utility is None and trials["certain"].any()):
            fitted["curvature"] = positive(0.9, 0.5)
        fitted["inverse_temperature"] = replace(
            positive(10), per=lambda values: np.power(size, values.get("curvature", 1))
        )
        return fitted | ({"bias": real()} if self.intercept else {})

    def predict(self, values: Values, trials: Trials) -> Prediction:
        aversion, chance = values.get("loss_aversion", 1), trials["probability"]
        gain, loss, certain = (
            np.abs(trials[name]) ** values.get("curvature", 1)
            for name in ("gain", "loss", "certain")
        )
        value = chance * gain - (1 - chance) * aversion * loss
        certain = np.where(trials["certain"] < 0, -aversion * certain, certain)
        difference = value - certain
        chosen = np.where(trials.choice == 1, value, certain)
        log_odds = values["inverse_temperature"] * difference + values.get("bias", 0)
        return [0, log_odds], {"value": value, "chosen_value": chosen, "difference": difference}

    def objection(self, trials: Trials) -> str | None:
        if trials["gain"].min() < 0:
            return "some gains are negative. Check that gain and loss are not swapped."
        if trials["loss"].min() < 0 < trials["loss"].max():
            return "some losses are positive and some negative. Give them all one sign."
        if trials["probability"].min() < 0 or trials["probability"].max() > 1:
            return "a probability must lie from 0 to 1. Divide percentages by 100."
        return None


class Hyperbolic(ChoiceModel):
    """An amount is worth less the later it comes: amount / (1 + k × delay) (Mazur, 1987)."""

    intercept: bool = False
    """Whether a `bias` towards option 2 is fitted."""

    columns = ("amount_1", "delay_1", "amount_2", "delay_2")
    choices = ("1", "2")

    def parameters(self, trials: Trials) -> dict[str, Parameter]:
        return {
            "discount_rate": positive(0.5 / _size(trials, "delay_1", "delay_2"), 2.0),
            "inverse_temperature": positive(10 / _size(trials, "amount_1", "amount_2")),
        } | ({"bias": real()} if self.intercept else {})

    def predict(self, values: Values, trials: Trials) -> Prediction:
        first, second = (
            trials[f"amount_{option}"] / (1 + values["discount_rate"] * trials[f"delay_{option}"])
            for option in self.choices
        )
        is_second_later = trials["delay_2"] >= trials["delay_1"]
        log_odds = values["inverse_temperature"] * (second - first) + values.get("bias", 0)
        return [0, log_odds], {
            "value": np.where(is_second_later, second, first),
            "chosen_value": np.where(trials.choice == 1, second, first),
            "difference": np.where(is_second_later, second - first, first - second),
        }

    def objection(self, trials: Trials) -> str | None:
        if min(trials["delay_1"].min(), trials["delay_2"].min()) < 0:
            return "some delays are negative. Write 0 for an amount that is paid at once."
        return None


def _tasks(trials: Trials) -> Floats:
    """The same number for those of a subject's trials that learn from each other."""
    return trials.is_first.cumsum(axis=1) * (trials["cue"].max() + 1) + trials["cue"]


def _size(trials: Trials, *names: str) -> float:
    """The median of these columns' values, without signs and zeros."""
    sizes = np.abs([trials[name][trials.counts] for name in names])
    return float(np.median(sizes[sizes > 0])) if sizes.any() else 1.0


MODELS: dict[str, type[ChoiceModel]] = {
    "delta": DeltaRule,
    "prospect": Prospect,
    "hyperbolic": Hyperbolic,
}
