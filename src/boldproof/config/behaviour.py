"""A model of the subjects' choices, whose latent variable is decoded."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, field_validator

from boldproof.config.base import Settings, as_list
from boldproof.imports import is_import_path


def _as_words(given: Any) -> Any:
    """YAML reads 1 as a number, where the events hold text."""
    return given if given is None else [str(word).strip() for word in as_list(given)]


Words = Annotated[
    tuple[str, ...],
    BeforeValidator(
        _as_words, json_schema_input_type=list[str | float | bool] | str | float | bool
    ),
]


class Behaviour(Settings):
    """A model that is fitted to all the subjects' choices, and the variable of it to decode."""

    model: str
    """`delta`, `prospect`, `hyperbolic`, or the import path of your own `ChoiceModel`."""
    variable: str = "value"
    """The latent variable to decode, such as `value` or `prediction_error`."""
    options: dict[str, Any] = {}  # noqa: RUF012
    """The model's settings, such as `{utility: linear, intercept: true}`."""
    columns: dict[str, float | str] = {}  # noqa: RUF012
    """The events' names for the model's columns, where they differ: `{choice: respcat}`. A number
    stands for a column that is the same on every trial."""
    choices: dict[str, Words] | None = None
    """How each option is logged, such as `{accept: [1, 2], reject: [3, 4]}`. It is needed unless
    the logged values speak for themselves."""
    missed: Words = ()
    """The logged values that mean no choice, besides `n/a`."""
    query: str | None = None
    """A pandas query that selects the events to fit. The others are not decoded either."""
    reset: Literal["run", "session", "never"] | None = None
    """When learning starts afresh. A model that learns needs it if a subject has several runs."""
    order: Words = ()
    """Parts of the runs' names in the order of acquisition, such as `[ses-pre, ses-post]`. It is
    needed where learning carries on across runs whose numbers do not give their order."""

    @property
    def code(self) -> list[str]:
        return [self.model] if is_import_path(self.model) else []

    @field_validator("choices", mode="before")
    @classmethod
    def _name_listed_options(cls, given: Any) -> Any:
        return {word: word for word in _as_words(given)} if isinstance(given, list) else given
