"""A source of error, and the arithmetic that makes one of several."""

import copy
import dataclasses
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self, get_type_hints

import numpy as np
from numpy.random import Generator

from boldproof.errors import InputError
from boldproof.injection.dtypes import as_float, exactly, widened_for
from boldproof.injection.parameters import Severity, checked_value
from boldproof.rules import Rule, check_option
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
        """The kinds of data that `apply` understands, as keys of `tree.DATA_KINDS`."""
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
            value = checked_value(name, getattr(self, name), hint, named)
            if hint is Filter:
                check_option(name, value, Rule("a filter", lambda inner: isinstance(inner, Filter)))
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
        return Add(self, _as_filter(other))

    def __radd__(self, other: Any) -> "Filter":
        return Add(_as_filter(other), self)

    def __sub__(self, other: Any) -> "Filter":
        return Subtract(self, _as_filter(other))

    def __rsub__(self, other: Any) -> "Filter":
        return Subtract(_as_filter(other), self)

    def __mul__(self, other: Any) -> "Filter":
        return Multiply(self, _as_filter(other))

    def __rmul__(self, other: Any) -> "Filter":
        return Multiply(_as_filter(other), self)

    def __truediv__(self, other: Any) -> "Filter":
        return Divide(self, _as_filter(other))

    def __rtruediv__(self, other: Any) -> "Filter":
        return Divide(_as_filter(other), self)

    def __floordiv__(self, other: Any) -> "Filter":
        return FloorDivide(self, _as_filter(other))

    def __mod__(self, other: Any) -> "Filter":
        return Modulo(self, _as_filter(other))

    def __and__(self, other: Any) -> "Filter":
        return And(self, _as_filter(other))

    def __or__(self, other: Any) -> "Filter":
        return Or(self, _as_filter(other))

    def __xor__(self, other: Any) -> "Filter":
        return Xor(self, _as_filter(other))


class BatchFilter(Filter):
    """A filter that is written for many items at once: define `apply_each`."""

    def apply(self, data: Any, rng: Generator) -> Any:
        return self.apply_each(np.asarray(data)[np.newaxis], rng)[0, ...]


class Constant(BatchFilter):
    """A sensor is stuck: every value becomes `value`."""

    value: Any

    is_random = False

    def apply_each(self, items: AnyArray, rng: Generator) -> AnyArray:
        items = widened_for(items, self.value)
        items[...] = self.value
        return items


def _as_filter(operand: Any) -> Filter:
    return operand if isinstance(operand, Filter) else Constant(operand)


class OnArrays(BatchFilter):
    """It hands arrays to the filters inside it."""

    is_random = False

    def bind(self, named: Mapping[str, Any]) -> Self:
        for inner in self.parameters().values():
            if isinstance(inner, Filter) and set(inner.takes) <= {"scan", "tuple"}:
                raise InputError(
                    f"it needs filters of arrays, and {type(inner).__name__} is none. "
                    "To apply several errors, list them one after another."
                )
        return super().bind(named)


class Difference(OnArrays):
    """What `filter` changes: its result minus the data."""

    filter: Filter

    def apply_each(self, items: AnyArray, rng: Generator) -> AnyArray:
        return _wide(self.filter.apply_each(items.copy(), rng)) - _wide(items)


class _Combination(OnArrays):
    """Both filters get the data, and `operation` joins their results."""

    left: Filter
    right: Filter

    operation: ClassVar[np.ufunc]

    def apply_each(self, items: AnyArray, rng: Generator) -> AnyArray:
        first, second = rng.spawn(2)
        left = self.left.apply_each(items.copy(), first)
        return self.join(left, self.right.apply_each(items, second))

    def join(self, left: AnyArray, right: AnyArray) -> AnyArray:
        result = self.operation(_wide(left), _wide(right))
        is_whole = left.dtype.kind in "iu" and right.dtype.kind in "iu"
        if is_whole and np.abs(result).max(initial=0, where=np.isfinite(result)) >= 2**53:
            raise InputError("whole numbers beyond 2⁵³ would be rounded. Rescale the data first.")
        return result


class _Logical(_Combination):
    def join(self, left: AnyArray, right: AnyArray) -> AnyArray:
        if left.dtype == right.dtype and left.dtype.kind in "biu":
            return self.operation(left, right)
        return self.operation(exactly(left, np.int64), exactly(right, np.int64))


def _wide(values: AnyArray) -> AnyArray:
    return values if values.dtype.kind == "f" else as_float(values).astype(float, copy=False)


class Add(_Combination):
    """The sum of two filters' results: `left + right`."""

    operation = np.add


class Subtract(_Combination):
    """One filter's result minus another's: `left - right`."""

    operation = np.subtract


class Multiply(_Combination):
    """The product of two filters' results: `left * right`."""

    operation = np.multiply


class Divide(_Combination):
    """One filter's result over another's: `left / right`."""

    operation = np.divide


class FloorDivide(_Combination):
    """The whole part of one filter's result over another's: `left // right`."""

    operation = np.floor_divide


class Modulo(_Combination):
    """The remainder of one filter's result over another's: `left % right`."""

    operation = np.mod


class Minimum(_Combination):
    """The smaller of two filters' results."""

    operation = np.minimum


class Maximum(_Combination):
    """The larger of two filters' results."""

    operation = np.maximum


class And(_Logical):
    """Two filters' booleans, or the bits of their whole numbers, joined: `left & right`."""

    operation = np.bitwise_and


class Or(_Logical):
    """Two filters' booleans, or the bits of their whole numbers, joined: `left | right`."""

    operation = np.bitwise_or


class Xor(_Logical):
    """Two filters' booleans, or the bits of their whole numbers, joined: `left ^ right`."""

    operation = np.bitwise_xor
