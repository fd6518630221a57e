"""The errors that a study injects. Their parameters are declared by the filters themselves."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, field_validator, model_validator

from boldproof.config.base import Settings, as_list
from boldproof.errors import InputError, suggest

if TYPE_CHECKING:
    from boldproof.injection.filter import Filter
    from boldproof.injection.parameters import Severity
    from boldproof.injection.tree import Node

STANDARD: tuple[dict[str, Any], ...] = (
    {"name": "thermal", "error": "thermal_noise"},
    {"name": "motion", "error": "residual_motion"},
    {"name": "taskmotion", "error": "residual_motion", "parameters": {"locked": 0.5}},
    {"name": "spikes", "error": "spikes"},
    {"name": "drift", "error": "drift"},
    {"name": "physiology", "error": "physiological_noise"},
    {"name": "dropout", "error": "signal_dropout"},
    {"name": "lostvolumes", "error": "lost_volumes"},
    {"name": "labels", "error": "wrong_labels"},
    {"name": "timing", "error": "onset_shift"},
)


class Scenario(Settings):
    """One kind of error, at rising severity."""

    model_config = ConfigDict(ser_json_inf_nan="constants")  # A missing value may be NaN.

    name: str
    """What tables and file names call it: letters, digits, `-` and `_`. By default, its error."""
    error: str | dict[str, Any] | list[str | dict[str, Any]] | None = None
    """An error's name, or the import path of your own `Filter`. A list is applied in order, and
    each entry may fix its own parameters: `[{head_motion: {fd: 0.2}}, thermal_noise]`."""
    tree: dict[str, Any] | None = None
    """In place of `error`, for an `arrays` dataset: a tree such as
    `{series: {array: [gaussian_noise]}}`. A `tuple_series` at the root describes (X, y)."""
    parameters: dict[str, Any] = {}  # noqa: RUF012
    """Values that stay the same at every level."""
    sweep: dict[str, tuple[float, ...]] | None = None
    """One parameter and its levels. By default, the sweep of the first error that has one left."""
    applies_to: Literal["train", "test", "both"] = "both"
    """Whether the error reaches each fold's `train` samples, its `test` samples or `both`."""

    @model_validator(mode="before")
    @classmethod
    def _name_after_the_error(cls, given: Any) -> Any:
        given = {"error": given} if isinstance(given, str) else given
        if isinstance(given, dict) and isinstance(given.get("error"), str):
            return {"name": re.split(r"[.:]", given["error"])[-1], **given}
        return given

    @field_validator("name")
    @classmethod
    def _fit_a_file_name(cls, name: str) -> str:
        if name.lower() == "clean":
            raise ValueError("'clean' is the condition with no error. Choose another name.")
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name):
            raise ValueError(f"'{name}' goes into file names. Use up to 64 of A-z, 0-9, - and _.")
        return name

    @field_validator("sweep", mode="before")
    @classmethod
    def _list_a_single_level(cls, sweep: Any) -> Any:
        if not isinstance(sweep, dict):
            return sweep
        return {key: as_list(levels) for key, levels in sweep.items()}

    @model_validator(mode="after")
    def _have_one_error_and_one_axis(self) -> Self:
        if bool(self.error) == bool(self.tree):
            raise ValueError(f"scenario '{self.name}' needs either `error` or `tree`.")
        if self.sweep is not None and (len(self.sweep) != 1 or not all(self.sweep.values())):
            raise ValueError(
                f"scenario '{self.name}' must sweep one parameter, as in {{tsnr: [40, 20]}}. "
                "Fix the others under `parameters`, or write a scenario for each."
            )
        if self.sweep and self.parameter in self.parameters:
            raise ValueError(
                f"scenario '{self.name}' both fixes and sweeps '{self.parameter}'. Remove one."
            )
        return self

    @property
    def is_default_sweep(self) -> bool:
        return self.sweep is None

    @property
    def parameter(self) -> str:
        """The name of what is swept."""
        return next(iter(self.sweep)) if self.sweep else self._default_severity().parameter

    @property
    def levels(self) -> tuple[float, ...]:
        """Mildest first. Where the filter does not say which that is, in the direction written."""
        if self.sweep is None:
            return tuple(map(float, self._default_severity().levels))
        levels, severity = self.sweep[self.parameter], self._severity()
        falls = severity.falls_along(levels) if severity else levels[-1] < levels[0]
        return tuple(sorted(set(levels), reverse=falls))

    @property
    def axis_label(self) -> str:
        return severity.label if (severity := self._severity()) else self.parameter

    @property
    def measure(self) -> Literal["tsnr", "fd"] | None:
        """The measure of the clean data that is the study's own level on this axis."""
        return severity.measure if (severity := self._lone_severity()) else None

    @property
    def neutral(self) -> float | None:
        """The level that means no error, if there is a finite one."""
        neutral = severity.neutral if (severity := self._lone_severity()) else None
        return None if neutral is None or math.isinf(neutral) else float(neutral)

    @property
    def is_random(self) -> bool:
        return any(source.is_random for source in self.filters)

    @property
    def caveat(self) -> str:
        """Why the curve may be flat or rise; empty if it should fall."""
        values = self.at(self.levels[-1]).values
        caveats = (source.bind(values).caveat for source in self.filters)
        return " ".join(dict.fromkeys(filter(None, caveats)))

    @property
    def import_paths(self) -> tuple[str, ...]:
        """The users' code that the scenario names."""
        from boldproof.injection.specs import import_paths

        return tuple(dict.fromkeys(import_paths(self.tree or self._errors)))

    @property
    def values(self) -> dict[str, Any]:
        """The parameters at the mildest level, as `generate_error` takes them."""
        return {**self.parameters, self.parameter: self.levels[0]}

    @property
    def filters(self) -> list["Filter"]:
        """Every filter of the scenario, those inside others included."""
        parts: Sequence[Node | Filter] = [root] if (root := self.root()) else self.errors()
        return [source for part in parts for source in part.walk()]

    def at(self, level: float) -> "Scenario":
        """The scenario at one level, whatever its other levels are."""
        return self.model_copy(update={"sweep": {self.parameter: (float(level),)}})

    def errors(self) -> list["Filter"]:
        """The filters of `error`, in order, ready for `values`."""
        from boldproof.injection.specs import build_filter

        return [build_filter(spec, {*self.parameters, self.parameter}) for spec in self._errors]

    def root(self) -> "Node | None":
        """The root of `tree`, ready for `values`."""
        from boldproof.injection.specs import build_tree

        return build_tree(self.tree, {*self.parameters, self.parameter}) if self.tree else None

    @contextmanager
    def naming(self) -> Iterator[None]:
        """Name this scenario in any message about bad input."""
        try:
            yield
        except InputError as error:
            raise type(error)(f"Scenario '{self.name}': {error}") from None

    @property
    def _errors(self) -> list[Any]:
        return list(as_list(self.error or []))

    def _severity(self) -> "Severity | None":
        """The severity that the swept parameter sets, if it sets one."""
        for source in self.filters:
            if source.severity and source.severity.parameter in source.looks_up(self.parameter):
                return source.severity
        return None

    def _lone_severity(self) -> "Severity | None":
        """Beside other errors, no level of this axis is the clean data."""
        return self._severity() if len(self.filters) == 1 else None

    def _default_severity(self) -> "Severity":
        from boldproof.injection.specs import find_filter, split

        for name, given in map(split, self._errors):
            severity = find_filter(name).severity
            if severity and severity.parameter not in given | self.parameters:
                return severity
        raise InputError("it has no default sweep. Add one, as in `sweep: {parameter: [1, 2]}`.")


def resolve(scenario: Scenario) -> Scenario:
    """The scenario, once its names and the values at every level are known to suit its filters."""
    with scenario.naming():
        _refuse_unused(scenario)
        for level in scenario.levels:
            values = scenario.at(level).values
            for source in reversed(scenario.filters):
                source.bind(values)
    return scenario


def find_scenario(name: str, scenarios: Sequence[Scenario]) -> Scenario:
    """The scenario called `name`: the study's own, a standard one, or a built-in error alone."""
    from boldproof.injection.specs import registry

    entries = [*({"error": error} for error in registry()), *STANDARD, *scenarios]
    known = {one.name: one for one in map(Scenario.model_validate, entries)}
    if name not in known:
        raise InputError(
            f"There is no scenario or error '{name}'. {suggest(name, reversed(known))}"
        )
    return known[name]


def _refuse_unused(scenario: Scenario) -> None:
    from boldproof.injection.specs import find_filter

    names = [*scenario.parameters, scenario.parameter]
    if isinstance(scenario.error, str):
        # Before building, which would only say that the parameter that was meant has no value.
        known = find_filter(scenario.error).parameter_types
        if name := next((name for name in names if name not in known), None):
            raise InputError(f"{scenario.error} has no parameter '{name}'. {suggest(name, known)}")
    for name in names:
        if not any(source.looks_up(name) for source in scenario.filters):
            hint = suggest(
                name, [key for source in scenario.filters for key in source.parameters()]
            )
            raise InputError(f"no error takes its '{name}' from `sweep` or `parameters`. {hint}")


def _expand_standard(given: Any) -> Any:
    if given is None:
        return []
    entries = [given] if isinstance(given, str | dict) else given
    if not isinstance(entries, list | tuple):
        return given
    return [one for entry in entries for one in (STANDARD if entry == "standard" else [entry])]


def _refuse_repeats(scenarios: tuple[Scenario, ...]) -> tuple[Scenario, ...]:
    names = [scenario.name.lower() for scenario in scenarios]
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"two scenarios are called '{name}'. Give each its own name.")
    return scenarios


Scenarios = Annotated[
    tuple[Scenario, ...],
    BeforeValidator(
        _expand_standard, json_schema_input_type=list[Scenario | str] | Literal["standard"]
    ),
    AfterValidator(_refuse_repeats),
]
