"""What a filter's parameters may be, and which of them sets its severity."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Annotated, Any, Literal, get_args, get_origin

import numpy as np

from boldproof.errors import InputError, suggest


class LevelExceeded(InputError):
    """The data cannot be brought to the level that was asked for, as when it is already worse."""


@dataclass(frozen=True)
class Severity:
    """The parameter that a scenario sweeps unless told otherwise."""

    parameter: str
    label: str
    """For an axis, with the unit."""
    levels: tuple[float, ...]
    """The default sweep, mildest first."""
    neutral: float | None = 0.0
    """The level at which the filter changes nothing, if there is one; it may be infinite."""
    measure: Literal["tsnr", "fd"] | None = None
    """The measure of quality that is in the same unit."""

    def falls_along(self, levels: Sequence[float]) -> bool:
        """Whether, among `levels`, the lower are the worse, as for shifts that are negative."""
        if self.neutral is None:
            return self.levels[-1] < self.levels[0]
        if min(levels) < self.neutral < max(levels):
            raise InputError(
                f"its levels lie on both sides of {self.neutral:g}, which is no error, so they "
                "have no order of severity. Write a scenario for each side."
            )
        return min(levels) < self.neutral


@dataclass(frozen=True)
class Limit:
    """A condition on a number, for `Annotated`. `wording` completes "must be ..."."""

    holds: Callable[[float], bool]
    wording: str


Probability = Annotated[float, Limit(lambda x: 0 <= x <= 1, "between 0 and 1")]
NonNegative = Annotated[float, Limit(lambda x: 0 <= x < math.inf, "0 or more")]
Positive = Annotated[float, Limit(lambda x: 0 < x < math.inf, "above 0")]
Finite = Annotated[float, Limit(math.isfinite, "finite")]

REQUIRED: Any = None
"""The default of a parameter that must be given, although one before it need not be."""


def settle(name: str, given: Any, hint: Any, named: Mapping[str, Any]) -> Any:
    """The checked value of a parameter. Text is looked up in `named`, if it is there."""
    kind, *limits = get_args(hint) if get_origin(hint) is Annotated else (hint,)
    value = given
    if isinstance(given, str):
        if given in named:
            value = named[given]
        elif not _takes_text(kind):
            known = suggest(given, named) if named else "No parameters were given."
            raise InputError(f"{name} is to be looked up as '{given}', which is missing. {known}")

    if get_origin(kind) is Literal and value not in get_args(kind):
        raise InputError(f"{name} is {value!r}. {suggest(value, get_args(kind))}")
    if get_origin(kind) is Callable and not callable(value):
        raise InputError(f"{name} is {value!r}, but must be a function, written with its filter.")
    if kind is bool and not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} is {value!r}, but must be true or false.")
    if kind in (int, float):
        value = _number(name, value, kind)
    for limit in limits:
        if isinstance(limit, Limit) and not limit.holds(value):
            raise InputError(f"{name} is {value:g}, but must be {limit.wording}.")
    return value


def _takes_text(kind: Any) -> bool:
    return kind in (str, Any) or get_origin(kind) is Literal


def _number(name: str, value: Any, kind: type) -> float:
    if value is None:
        raise InputError(f"{name} has no value. Give it one.")
    if isinstance(value, bool) or not isinstance(value, Real):
        raise InputError(f"{name} is {value!r}, but must be a number.")
    if kind is int and not float(value).is_integer():
        raise InputError(f"{name} is {value}, but must be a whole number.")
    return kind(value)
