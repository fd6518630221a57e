"""What a model of choices is: its trials, its parameters and what it predicts."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, dataclass_transform

import numpy as np

from boldproof.types import AnyArray, Bools, Floats, Ints

Values = Mapping[str, Floats]
"""Each parameter's value as a column, with one row a subject."""
Prediction = tuple[Sequence[Floats | float], Mapping[str, Floats]]


@dataclass(frozen=True)
class Trials:
    """Subjects × the trials on which they chose, in order. `trials["gain"]` is a column."""

    choice: Ints
    """The option that was chosen, counted from 0."""
    is_first: Bools
    """Where learning starts afresh."""
    columns: Mapping[str, Floats]
    n_options: int
    counts: Bools
    """False where a row is filled up to the length of the longest."""

    @classmethod
    def of(cls, subjects: Sequence[Mapping[str, AnyArray]], n_options: int = 2) -> "Trials":
        """From each subject's columns, which include `choice` and may include `is_first`."""
        lengths = np.array([len(own["choice"]) for own in subjects])
        place = np.arange(lengths.max())
        taken = (np.cumsum(lengths) - lengths)[:, None] + np.minimum(place, lengths[:, None] - 1)
        columns = {
            name: np.concatenate([own[name] for own in subjects], dtype=float)[taken]
            for name in subjects[0]
        }
        choice = columns.pop("choice").astype(int)
        is_first = columns.pop("is_first", np.zeros(choice.shape)).astype(bool) | (place == 0)
        return cls(choice, is_first, columns, n_options, place < lengths[:, None])

    def __getitem__(self, name: str) -> Floats:
        return self.columns[name]

    def take(self, rows: Ints) -> "Trials":
        columns = {name: column[rows] for name, column in self.columns.items()}
        return Trials(
            self.choice[rows], self.is_first[rows], columns, self.n_options, self.counts[rows]
        )


@dataclass(frozen=True)
class Parameter:
    """It is fitted on a scale without bounds, where subjects are taken to differ normally."""

    scale: Literal["linear", "log", "logit"]
    typical: float
    spread: float
    """The SD of a weak prior around `typical`, on that scale."""
    per: Callable[[Values], Floats] | None = None
    """What the fitted number is divided by, where its unit depends on earlier parameters."""

    def unbounded(self, value: Floats | float) -> Floats:
        if self.scale == "linear":
            return np.asarray(value, float)
        return np.log(value / (1 - np.asarray(value)) if self.scale == "logit" else value)

    def bounded(self, x: Floats) -> Floats:
        if self.scale == "linear":
            return x
        return 1 / (1 + np.exp(-x)) if self.scale == "logit" else np.exp(x)


def real(typical: float = 0.0, spread: float = 2.0) -> Parameter:
    """A parameter that can be any number."""
    return Parameter("linear", typical, spread)


def positive(typical: float = 1.0, spread: float = 1.5) -> Parameter:
    """A parameter above 0. `spread` is the SD of its logarithm."""
    return Parameter("log", typical, spread)


def share(typical: float = 0.5, spread: float = 1.5) -> Parameter:
    """A parameter between 0 and 1. `spread` is the SD of its log odds."""
    return Parameter("logit", typical, spread)


def as_values(parameters: Mapping[str, Parameter], x: Floats) -> dict[str, Floats]:
    """From subjects × parameters on their unbounded scales."""
    values: dict[str, Floats] = {}
    for (name, parameter), column in zip(parameters.items(), x.T, strict=True):
        unit = parameter.per(values) if parameter.per else 1
        values[name] = parameter.bounded(column[:, None]) / unit
    return values


@dataclass_transform(frozen_default=True)
class ChoiceModel(ABC):
    """A model of choices. Name its `columns`, and write `parameters` and `predict`.

    Annotated attributes are its settings, which a study gives under `options`.
    """

    columns: ClassVar[Sequence[str]] = ()
    """What it needs to know of each trial, besides the choice."""
    defaults: ClassVar[Mapping[str, float]] = {}
    """Further columns, with the value that each has if the events lack it."""
    labels: ClassVar[Sequence[str]] = ()
    """Those of its columns that hold names. It gets a whole number for each name."""
    may_lack: ClassVar[Sequence[str]] = ()
    """Those of its columns that may be NaN on some trials."""
    choices: ClassVar[Sequence[str]] = ()
    """The names of its options, unless it treats them all alike."""
    codings: ClassVar[Sequence[Sequence[str]]] = ()
    """Other usual ways to log `choices`, in their order."""
    learns: ClassVar[bool] = False
    """Whether a trial depends on earlier ones."""

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(cls, frozen=True)

    @abstractmethod
    def parameters(self, trials: Trials) -> Mapping[str, Parameter]:
        """What is fitted. `trials` are everyone's, for typical values that depend on units."""

    @abstractmethod
    def predict(self, values: Values, trials: Trials) -> Prediction:
        """Each option's preference, and the latent variables by name, all as rows × trials.

        A softmax turns the preferences into probabilities. Rows must not affect each other.
        """

    def objection(self, trials: Trials) -> str | None:
        """What is wrong with the columns' values, and how to put it right."""
        return None


def log_probabilities(model: ChoiceModel, values: Values, trials: Trials) -> Floats:
    """Options × rows × trials."""
    preferences = np.empty((trials.n_options, *trials.choice.shape))
    for option, given in zip(preferences, model.predict(values, trials)[0], strict=True):
        option[...] = given
    preferences -= preferences.max(axis=0)
    return preferences - np.log(np.exp(preferences).sum(axis=0))


def of_chosen(options: Floats, choice: Ints) -> Floats:
    """From an array with the options along its first axis."""
    return options.take(choice * choice.size + np.arange(choice.size).reshape(choice.shape))
