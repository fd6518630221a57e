"""A source of error, and the ways in which one can go through many items at once."""

import copy
import dataclasses
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self, get_type_hints

import numpy as np
from numpy.random import Generator

from boldproof.errors import InputError
from boldproof.injection.parameters import Severity, settle
from boldproof.types import AnyArray


class Filter:
    """A source of error. Declare parameters as annotated attributes, and write `apply`.

    Any parameter may be given as a name, which `generate_error` looks up. By the time `apply` is
    called, the attributes hold checked values.
    """

    severity: ClassVar[Severity | None] = None
    is_random: ClassVar[bool] = True
    parameter_types: ClassVar[Mapping[str, Any]] = {}

    if TYPE_CHECKING:

        def __init__(self, *args: Any, **kwargs: Any) -> None: ...

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(cls, eq=False, repr=False, init=bool(cls.__annotations__))
        hints = get_type_hints(cls, include_extras=True)
        fields = dataclasses.fields(cls)  # type: ignore[arg-type]
        cls.parameter_types = {field.name: hints[field.name] for field in fields}

    @property
    def takes(self) -> tuple[str, ...]:
        """The kinds of data that `apply` understands, as keys of `tree.HOMES`."""
        return ("array",)

    @property
    def caveat(self) -> str:
        """Why a score may stay flat or rise as this error grows."""
        return ""

    def apply(self, data: Any, rng: Generator) -> Any:
        """The corrupted data. `data` is a copy, which may be changed in place and returned."""
        raise NotImplementedError(f"{type(self).__name__} must define apply(data, rng).")

    def apply_each(self, items: AnyArray, rng: Generator) -> AnyArray:
        """`apply` for every item along the first axis. Override it to do them all at once."""
        results = [self.checked(self.apply(items[i, ...], rng)) for i in range(len(items))]
        return np.stack(results) if results else items

    def checked(self, result: Any) -> Any:
        if result is None:
            raise InputError("apply gave None. It must return the corrupted data.")
        return result

    def bind(self, named: Mapping[str, Any]) -> Self:
        """A copy in which names are replaced by their values, and all values are checked."""
        bound = copy.copy(self)
        for name, hint in self.parameter_types.items():
            value = settle(name, getattr(self, name), hint, named)
            if hint is Filter and not isinstance(value, Filter):
                raise InputError(f"{name} is {value!r}, but must be a filter.")
            setattr(bound, name, value.bind(named) if isinstance(value, Filter) else value)
        return bound

    def parameters(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.parameter_types}

    def looks_up(self, name: str) -> list[str]:
        """The parameters that were given as `name`."""
        given = self.parameters().items()
        return [key for key, value in given if isinstance(value, str) and value == name]

    def walk(self) -> Iterator["Filter"]:
        """This filter, and those inside it."""
        yield self
        for value in self.parameters().values():
            if isinstance(value, Filter):
                yield from value.walk()

    def __repr__(self) -> str:
        shown = (
            f"{name}={getattr(value, '__name__', None) or repr(value)}"
            for name, value in self.parameters().items()
        )
        return f"{type(self).__name__}({', '.join(shown)})"

    def __add__(self, other: Any) -> "Filter":
        return _combine("Add", self, other)

    def __radd__(self, other: Any) -> "Filter":
        return _combine("Add", other, self)

    def __sub__(self, other: Any) -> "Filter":
        return _combine("Subtract", self, other)

    def __rsub__(self, other: Any) -> "Filter":
        return _combine("Subtract", other, self)

    def __mul__(self, other: Any) -> "Filter":
        return _combine("Multiply", self, other)

    def __rmul__(self, other: Any) -> "Filter":
        return _combine("Multiply", other, self)

    def __truediv__(self, other: Any) -> "Filter":
        return _combine("Divide", self, other)

    def __rtruediv__(self, other: Any) -> "Filter":
        return _combine("Divide", other, self)

    def __floordiv__(self, other: Any) -> "Filter":
        return _combine("FloorDivide", self, other)

    def __mod__(self, other: Any) -> "Filter":
        return _combine("Modulo", self, other)

    def __and__(self, other: Any) -> "Filter":
        return _combine("And", self, other)

    def __or__(self, other: Any) -> "Filter":
        return _combine("Or", self, other)

    def __xor__(self, other: Any) -> "Filter":
        return _combine("Xor", self, other)


class BatchFilter(Filter):
    """A filter that is written for many items at once: define `apply_each`."""

    def apply(self, data: Any, rng: Generator) -> Any:
        return self.apply_each(np.asarray(data)[np.newaxis], rng)[0, ...]


def _combine(operation: str, left: Any, right: Any) -> Filter:
    """The filter called `operation`, of two filters or values. Its module imports this one."""
    from boldproof.injection.generic import combine
    from boldproof.injection.generic.values import Constant

    sides = (side if isinstance(side, Filter) else Constant(side) for side in (left, right))
    return getattr(combine, operation)(*sides)
