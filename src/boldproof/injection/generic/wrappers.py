"""Filters that say when, where and in what type another filter is applied."""

from typing import Any

import numpy as np
from numpy.random import Generator

from boldproof.errors import InputError
from boldproof.injection.dtypes import as_float, exactly
from boldproof.injection.filter import Filter, OnArrays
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


class AsType(OnArrays):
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
