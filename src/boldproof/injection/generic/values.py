"""Errors of any array's values."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from boldproof.errors import InputError
from boldproof.injection.dtypes import as_float, exactly, widened_for
from boldproof.injection.filter import BatchFilter
from boldproof.injection.parameters import REQUIRED, Finite, NonNegative, Probability, Severity
from boldproof.types import AnyArray, Floats


class Missing(BatchFilter):
    """Each value goes missing with probability `p`, and `value` takes its place."""

    p: Probability
    value: Any = math.nan

    severity = Severity("p", "Share of values missing", (0.05, 0.1, 0.25, 0.5, 0.9))

    def apply_each(self, items: AnyArray, rng: Generator) -> AnyArray:
        items = widened_for(items, self.value)
        np.putmask(items, rng.random(items.shape) < self.p, self.value)
        return items


class Clip(BatchFilter):
    """A sensor saturates: values are held between `low` and `high`."""

    low: float = -math.inf
    high: float = math.inf

    is_random = False

    def apply_each(self, items: AnyArray, rng: Generator) -> AnyArray:
        if not self.low <= self.high:
            raise InputError(f"low is {self.low:g} and high is {self.high:g}. Swap them.")
        for limit, is_past in ((self.low, np.less), (self.high, np.greater)):
            if math.isfinite(limit):
                past = is_past(as_float(items), limit)
                items = widened_for(items, limit)
                np.putmask(items, past, limit)
        return items


class GaussianNoise(BatchFilter):
    """Independent normal noise is added to each value."""

    mean: Finite = 0.0
    std: NonNegative = REQUIRED

    severity = Severity("std", "Noise SD", (0.1, 0.3, 1, 3, 10))

    def apply_each(self, items: AnyArray, rng: Generator) -> AnyArray:
        return add_noise(as_float(items), self.std, rng) + self.mean


class ApplyFunction(BatchFilter):
    """Your own function of a value, such as `np.sqrt`; in a study file, its import path.

    It is called once, with all the values in an array. Wrap a function that takes only one value
    in `np.vectorize`. Integers arrive as int64, which wraps only beyond 9 × 10¹⁸.
    """

    function: Callable[[AnyArray], AnyArray]

    is_random = False

    def apply_each(self, items: AnyArray, rng: Generator) -> AnyArray:
        values = exactly(items, np.int64) if items.dtype.kind in "iu" else items
        result = np.asarray(self.function(values.ravel()))
        if result.shape != (items.size,):
            raise InputError(
                f"the function turned {items.size} values into an array of shape {result.shape}. "
                "It must give one value for each; for anything else, subclass Filter."
            )
        return result.reshape(items.shape)


class Identity(BatchFilter):
    """The data as it is, for use in combinations."""

    is_random = False

    def apply_each(self, items: AnyArray, rng: Generator) -> AnyArray:
        return items


def add_noise(values: Floats, std: float | Floats, rng: Generator) -> Floats:
    # Drawn in one type, so that a seed gives the same noise whatever the data's type.
    noise = rng.standard_normal(values.shape, np.float32).astype(values.dtype, copy=False)
    noise *= std
    values += noise
    return values
