"""What is decoded."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from boldproof.config.base import Settings, as_list
from boldproof.config.behaviour import Behaviour


class Target(Settings):
    """Classes or a continuous value: a column of the events, a function of them, or a variable of
    a model of the choices in them."""

    column: str | None = None
    """The column to decode; `trial_type` by default. Rows with `n/a` in it are not decoded."""
    function: str | None = None
    """In place of `column`, the import path of a function that takes one run's events, as a
    DataFrame in order of onset, and returns one value a row."""
    behaviour: Behaviour | None = None
    """In place of `column`, a model to fit to the choices, and its latent variable to decode."""
    classes: tuple[str, ...] | dict[str, tuple[str, ...]] | None = None
    """The values to tell apart; all of them by default. Of two, the first is positive in maps
    and metrics. Unlisted ones are sorted, except that 1, true or yes comes first. A mapping
    merges conditions into classes: `{animate: [face, cat], inanimate: [chair, shoe]}`."""
    kind: Literal["classes", "continuous"] | None = None
    """By default, classes if they are listed, or the values are text or just two numbers; else
    continuous. It must be given where the values are a few whole numbers."""
    query: str | None = None
    """A pandas query that selects the events to decode, such as `response_time > 0.2`. It also
    sees the entities of the run's name, so `task == 'seen'` gives an analysis one task's runs."""
    samples: Literal["volume", "block", "trial"] | None = None
    """One sample per `volume` (the default), the mean of each `block`'s volumes, or an estimate of
    each `trial`'s response."""
    estimator: Literal["lss", "lsa"] | None = None
    """How trials are estimated: least squares separate (the default) or least squares all."""
    lag: float | None = Field(default=None, ge=-30, le=30)
    """Seconds from an event to the volumes that take its label; 5 by default. Trial estimates and
    continuous targets per volume use `hrf` instead."""
    hrf: Literal["spm", "glover"] | None = None
    """The haemodynamic response for trial estimates and continuous targets; `spm` by default."""
    onset_shift: float = 0.0
    """Seconds added to every onset, for events whose clock did not start with the first volume."""
    centre: bool = True
    """Centre a continuous value in each run, and remove the response that all trials share from
    target and data. Without this, any voxel that responds to the task predicts the target."""

    @property
    def name(self) -> str | None:
        """What the values are called."""
        return self.behaviour.variable if self.behaviour else self.function or self.column

    @property
    def code(self) -> list[str]:
        """The import paths of the user's code that gives the values."""
        named = self.behaviour.code if self.behaviour else []
        return [self.function] if self.function else named

    @property
    def class_of(self) -> dict[str, int]:
        """Each value that is listed, with the index of the class that it belongs to."""
        if isinstance(self.classes, dict):
            return {name: k for k, names in enumerate(self.classes.values()) for name in names}
        return {name: k for k, name in enumerate(self.classes or ())}

    @field_validator("classes", mode="before")
    @classmethod
    def _as_text(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return dict(zip(_names(list(given)), map(_names, given.values()), strict=True))
        return None if given is None else _names(given)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if sum(map(bool, (self.column, self.function, self.behaviour))) > 1:
            raise ValueError("give only one of column, function and behaviour")
        if self.behaviour and (self.classes or self.kind == "classes"):
            raise ValueError("a model's variable is continuous, so it has no classes")
        if self.classes is not None and self.kind == "continuous":
            raise ValueError("a continuous target has no classes; select events with query")
        if self.classes is not None and not 2 <= len(set(self.classes)) == len(self.classes):
            raise ValueError("classes must list two or more values, each once")
        if isinstance(self.classes, dict):
            sizes = [len(names) for names in self.classes.values()]
            if not all(sizes) or sum(sizes) > len(self.class_of):
                raise ValueError("each merged class needs a value or more, and no value may repeat")
        return self


def _names(given: Any) -> list[str]:
    if given is None or None in as_list(given):
        raise ValueError("YAML reads null as no value. Put a class of that name in quotes")
    if any(isinstance(name, dict | list) for name in as_list(given)):
        raise ValueError("to merge classes, write them like {animate: [face, cat], tool: [shoe]}")
    return [str(name).strip() for name in as_list(given)]
