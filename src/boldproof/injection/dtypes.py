"""Changes of type under which no integer is rounded or wrapped."""

from numbers import Real
from typing import Any

import numpy as np

from boldproof.errors import InputError
from boldproof.types import AnyArray, Floats


def as_float(data: AnyArray) -> Floats:
    """`data` in a type that holds fractions: float32, or float64 where that is needed."""
    if data.dtype.kind not in "biuf":
        raise InputError(f"it needs numbers, but the data is of type {data.dtype}.")
    if data.dtype.kind != "f" and data.itemsize == 8:
        return exactly(data, np.float64)
    return data.astype(np.result_type(data.dtype, np.float32), copy=False)


def exactly(data: AnyArray, dtype: Any) -> AnyArray:
    """`data` as `dtype`, or a refusal if that would change any value."""
    converted = _if_exact(data, dtype)
    if converted is None:
        raise InputError(
            f"the data, of type {data.dtype}, has values that {np.dtype(dtype)} would round or "
            "wrap. Rescale or convert it first."
        )
    return converted


def widened_for(data: AnyArray, value: Any) -> AnyArray:
    """`data` in its own type if that can hold `value`, and otherwise in one that can."""
    if isinstance(value, str):
        if data.dtype.kind not in "UO":
            raise InputError(f"'{value}' is neither a number nor the name of a given parameter.")
        return data.astype(np.result_type(data.dtype, np.array(value).dtype), copy=False)
    if not isinstance(value, Real) or data.dtype.kind not in "biuf":
        return data.astype(object)
    if data.dtype.kind == "f" or _if_exact(np.array(value), data.dtype) is not None:
        return data
    return exactly(data, np.int64) if float(value).is_integer() else as_float(data)


def _if_exact(data: AnyArray, dtype: Any) -> AnyArray | None:
    with np.errstate(invalid="ignore", over="ignore"):
        converted = data.astype(dtype, copy=False)
        is_same = np.all(converted == data) and np.all(converted.astype(data.dtype) == data)
    return converted if is_same else None
