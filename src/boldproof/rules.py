"""What the options of models and filters may hold. Each is a field, `Annotated[type, rule]`."""

import math
import reprlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, get_args

import numpy as np

from boldproof.errors import InputError, suggest


@dataclass(frozen=True)
class Rule:
    expected: str
    accepts: Callable[[Any], bool]

    def complaint(self, value: Any) -> str | None:
        return None if self.accepts(value) else f"It must be {self.expected}."


@dataclass(frozen=True)
class OneOf:
    names: tuple[Hashable, ...]

    def complaint(self, value: Any) -> str | None:
        known = isinstance(value, Hashable) and value in self.names
        return None if known else suggest(value, self.names)


def check_option(name: str, value: Any, rule: Any) -> None:
    if complaint := rule.complaint(value):
        raise InputError(f"`{name}` is {reprlib.repr(value)}. {complaint}")


def check_fields(options: Any) -> None:
    """Raise `InputError` for the first field that breaks its rule."""
    for option in fields(options):
        value = getattr(options, option.name)
        kind, rule = get_args(option.type)
        if value is not None or type(None) not in get_args(kind):
            check_option(option.name, value, rule)


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def is_whole(value: Any) -> bool:
    return is_number(value) and isinstance(value, Integral) and int(value) >= 0


def _is_mask(value: Any) -> bool:
    mask = np.asarray(value)
    return mask.ndim == 3 and bool(np.isin(mask, (0, 1)).all() and mask.any())


MASK = Rule("a 3-D array of true and false, with at least one true voxel", _is_mask)
FLAG = Rule("true or false", lambda value: isinstance(value, bool | np.bool_))
WHOLE = Rule("a whole number, 0 or more", is_whole)
COUNT = Rule("a whole number, 1 or more", lambda value: is_whole(value) and value > 0)
SEVERAL = Rule("a whole number, 2 or more", lambda value: is_whole(value) and value > 1)
FINITE = Rule("a finite number", is_number)
NON_NEGATIVE = Rule("a number, 0 or more", lambda value: is_number(value) and value >= 0)
POSITIVE = Rule("a number above 0", lambda value: is_number(value) and value > 0)
SHARE = Rule("a number from 0 to 1", lambda value: is_number(value) and 0 <= value <= 1)
FRACTION = Rule("a number above 0 and below 1", lambda value: is_number(value) and 0 < value < 1)
SEED = Rule(
    "a whole number, 0 or more",
    lambda value: is_whole(value) or isinstance(value, np.random.RandomState),
)
