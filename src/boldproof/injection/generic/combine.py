"""Filters that are made of other filters."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.random import Generator

from boldproof.errors import InputError
from boldproof.injection.filter import BatchFilter, Filter
from boldproof.injection.generic.dtypes import as_float, exactly
from boldproof.injection.parameters import Probability, Severity
from boldproof.types import AnyArray


class WithProbability(Filter):
    """`filter` strikes with probability `p`. Under a `Series`, each item takes its own chance."""

    filter: Filter
    p: Probability

    severity = Severity("p", "Share of items hit", (0.05, 0.1, 0.25, 0.5, 1))

    @property
    def takes(self) -> tuple[str, ...]:
        return getattr(self.filter, "takes", ("array",))

    def apply(self, data: Any, rng: Generator) -> Any:
        return self.filter.apply(data, rng) if rng.random() < self.p else data

    def apply_each(self, items: AnyArray, rng: Generator) -> AnyArray:
        is_hit = rng.random((len(items),) + (1,) * (items.ndim - 1)) < self.p
        # All are corrupted, so that an item's error does not depend on which others were hit.
        return np.where(is_hit, self.filter.apply_each(items.copy(), rng), items)


class OnMember(Filter):
    """`filter` is applied to the member of a tuple at `index`."""

    filter: Filter
    index: int

    takes = ("tuple",)
    is_random = False

    def apply(self, data: tuple[Any, ...], rng: Generator) -> tuple[Any, ...]:
        if not -len(data) <= self.index < len(data):
            raise InputError(f"index is {self.index}, but the tuple has {len(data)} members.")
        members = list(data)
        member = members[self.index]
        member = member if "tuple" in self.filter.takes else np.array(member)
        members[self.index] = self.filter.checked(self.filter.apply(member, rng))
        return tuple(members)


class _OnArrays(BatchFilter):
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


class AsType(_OnArrays):
    """`filter` sees the data as `dtype`. A conversion to integers must change no value.

    With `restore`, the result returns to the data's own type; for integers that means rounding to
    the nearest and clipping to the type's range, as when a picture is saved.
    """

    filter: Filter
    dtype: Any
    restore: bool = False

    def apply_each(self, items: AnyArray, rng: Generator) -> AnyArray:
        result = self.filter.apply_each(_convert(items, self.dtype), rng)
        if not self.restore:
            return result
        if items.dtype.kind in "iu" and result.dtype.kind in "iuf":
            limits = np.iinfo(items.dtype)
            result = np.rint(as_float(result), dtype=float).clip(limits.min, limits.max)
        return _convert(result, str if items.dtype.kind == "U" else items.dtype)


def _convert(data: AnyArray, dtype: Any) -> AnyArray:
    try:
        kinds = data.dtype.kind + np.dtype(dtype).kind
        is_at_risk = set(kinds) <= set("biuf") and not set(kinds).isdisjoint("iu")
        return exactly(data, dtype) if is_at_risk else data.astype(dtype)
    except InputError:
        raise
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"the data cannot become {dtype}: {error}.") from None


class Difference(_OnArrays):
    """What `filter` changes: its result minus the data."""

    filter: Filter

    def apply_each(self, items: AnyArray, rng: Generator) -> AnyArray:
        return _wide(self.filter.apply_each(items.copy(), rng)) - _wide(items)


class _Combination(_OnArrays):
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
