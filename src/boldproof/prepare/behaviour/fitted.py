"""A fitted model of choices, as the plan keeps it, and the trials' values that follow from it."""

import dataclasses
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Literal

import numpy as np
from pydantic import BaseModel, TypeAdapter, ValidationError

from boldproof.behaviour import MODELS, ChoiceModel, Trials
from boldproof.behaviour.model import Parameter, Values, log_probabilities, of_chosen
from boldproof.config.behaviour import Behaviour
from boldproof.errors import InputError, suggest
from boldproof.imports import import_object, is_import_path, place_in_named_code
from boldproof.types import Floats


class RunTrials(BaseModel):
    """Where in one run's events its choices are."""

    name: str
    n_events: int
    n_missed: int
    places: list[int]
    """Among the events, in order of onset."""
    rows: list[int]
    """In the table, as pandas counts them."""
    onsets: list[float]


class ParameterEstimate(BaseModel):
    value: float
    ci_low: float
    ci_high: float
    scale: Literal["linear", "log", "logit"]

    def moved(self, distance: float) -> Floats:
        """Along the scale on which it was fitted."""
        parameter = Parameter(self.scale, self.value, spread=1)
        return parameter.bounded(parameter.unbounded(np.array(self.value)) + distance)


class SubjectFit(BaseModel):
    """All that one subject's targets rest on."""

    subject: str
    settings: Behaviour
    """With nothing left open."""
    runs: list[RunTrials]
    columns: dict[str, list[float | None]]
    """Of the choices in all those runs."""
    estimates: dict[str, ParameterEstimate]

    def variables(self, distances: Floats | None = None) -> dict[str, Floats]:
        """One value a choice. `distances` move the parameters away from their estimates."""
        trials = self._trials()
        with running_model(self.settings):
            found = build_model(self.settings).predict(self._values(distances), trials)[1]
            return {n: np.broadcast_to(own, trials.choice.shape)[0] for n, own in found.items()}

    def probabilities(self) -> Floats:
        """Of each choice that was made."""
        trials = self._trials()
        log_p = log_probabilities(build_model(self.settings), self._values(), trials)
        return np.exp(of_chosen(log_p, trials.choice)[0])

    def targets(self, distances: Floats | None = None) -> dict[str, Floats]:
        """The variable that is decoded, for each run's events in order of onset."""
        variables, name = self.variables(distances), self.settings.variable
        if name not in variables:
            raise InputError(f"the model has no variable '{name}'. {suggest(name, variables)}")
        targets, start = {}, 0
        for run in self.runs:
            targets[run.name] = np.full(run.n_events, np.nan)
            targets[run.name][run.places] = variables[name][
                start : (start := start + len(run.places))
            ]
        return targets

    def _trials(self) -> Trials:
        columns = {name: np.array(column, float) for name, column in self.columns.items()}
        return Trials.of([columns], len(self.settings.choices or ()))

    def _values(self, distances: Floats | None = None) -> Values:
        moves = np.zeros(len(self.estimates)) if distances is None else distances
        pairs = zip(self.estimates.items(), moves, strict=True)
        return {name: estimate.moved(move).reshape(1, 1) for (name, estimate), move in pairs}


class FitQuality(BaseModel):
    """How well the model does, for one subject or for all."""

    choices: int
    missed: int
    predicted: float
    log_likelihood: float
    log_evidence: float
    log_guessing: float
    flags: str | None = None


class StudyFit(BaseModel):
    settings: Behaviour
    subjects: dict[str, SubjectFit]
    quality: dict[str, FitQuality]
    """By subject, and for the group if there is one."""
    is_hierarchical: bool
    choices_digest: str
    """The same for fits to the same choices, whose evidence can be compared."""


def build_model(settings: Behaviour) -> ChoiceModel:
    name = settings.model
    kind = import_object(name) if is_import_path(name) else MODELS.get(name)
    if kind is None:
        raise InputError(f"there is no model '{name}'. {suggest(name, MODELS)}")
    if not (isinstance(kind, type) and issubclass(kind, ChoiceModel)) or kind.__abstractmethods__:
        raise InputError(
            f"'{name}' must be a subclass of boldproof.behaviour.ChoiceModel, with the methods "
            "`parameters` and `predict`."
        )
    return _with_options(kind, settings.options)


def _with_options(kind: type[ChoiceModel], options: Mapping[str, object]) -> ChoiceModel:
    known = [field.name for field in dataclasses.fields(kind)]  # type: ignore[arg-type]
    if unknown := [key for key in options if key not in known]:
        hint = suggest(unknown[0], known) if known else "It has none."
        raise InputError(f"options: the model has no option '{unknown[0]}'. {hint}")
    try:
        return TypeAdapter(kind).validate_python(options)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"options: {'.'.join(map(str, first['loc']))}: {first['msg']}.") from None


@contextmanager
def running_model(settings: Behaviour) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # A user's model may raise anything.
        place = place_in_named_code(error)
        raise InputError(
            f"the model '{settings.model}' failed{f' in {place}' if place else ''}: "
            f"{type(error).__name__}: {error}"
        ) from error
