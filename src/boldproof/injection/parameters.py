"""What a filter's parameters may be, and which of them sets its severity."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Annotated, Any, Literal, get_args, get_origin

from boldproof import rules
from boldproof.errors import InputError, suggest
from boldproof.rules import Rule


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


Probability = Annotated[float, rules.SHARE]
NonNegative = Annotated[float, rules.NON_NEGATIVE]
Positive = Annotated[float, rules.POSITIVE]
Finite = Annotated[float, rules.FINITE]

REQUIRED: Any = None
"""The default of a parameter that must be given, although one before it need not be."""

_NUMBER = Rule("a number", lambda value: isinstance(value, Real) and not isinstance(value, bool))
_RULE_OF_TYPE: dict[Any, Rule] = {
    bool: rules.FLAG,
    float: _NUMBER,
    # Levels are floats, so 3.0 counts.
    int: Rule("a whole number", lambda value: rules.is_number(value) and value == int(value)),
    Callable: Rule("a function, written with its filter", callable),
}


def checked_value(name: str, given: Any, hint: Any, named: Mapping[str, Any]) -> Any:
    """The value of a parameter whose type is `hint`. Text is looked up in `named`, if there."""
    kind, *extras = get_args(hint) if get_origin(hint) is Annotated else (hint,)
    is_choice = get_origin(kind) is Literal
    value = named.get(given, given) if isinstance(given, str) else given
    if isinstance(given, str) and given not in named and not (is_choice or kind in (str, Any)):
        known = suggest(given, named) if named else "No parameters were given."
        raise InputError(f"`{name}` is to be looked up as '{given}', which is missing. {known}")
    if value is None and kind in (int, float):
        raise InputError(f"`{name}` has no value. Give it one.")
    rule = rules.OneOf(get_args(kind)) if is_choice else _RULE_OF_TYPE.get(get_origin(kind) or kind)
    if rule:
        rules.check_option(name, value, rule)
    value = kind(value) if kind in (int, float) else value
    for extra in extras:
        if isinstance(extra, Rule):
            rules.check_option(name, value, extra)
    return value
