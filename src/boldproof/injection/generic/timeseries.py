"""Errors that unfold in time, which is the first axis of the `Array` that they are given."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from boldproof.errors import InputError
from boldproof.injection.filter import BatchFilter
from boldproof.injection.generic.dtypes import as_float, holding
from boldproof.injection.generic.values import add_noise
from boldproof.injection.parameters import Finite, NonNegative, Probability, Severity
from boldproof.types import AnyArray, Bools, Ints


class GrowingNoise(BatchFilter):
    """A sensor wears out: normal noise whose SD starts at `std` and gains `growth` each step."""

    growth: NonNegative
    std: NonNegative = 0.0

    severity = Severity("growth", "Noise SD gained per step", (0.001, 0.01, 0.1, 1))

    def apply_each(self, items: AnyArray, rng: Generator) -> AnyArray:
        return add_noise(as_float(items), self.std + self.growth * _steps(items), rng)


class SensorDrift(BatchFilter):
    """A sensor loses its calibration: each reading is off by `rate` more than the one before."""

    rate: Finite

    severity = Severity("rate", "Drift per step", (0.001, 0.01, 0.1, 1))
    is_random = False

    def apply_each(self, items: AnyArray, rng: Generator) -> AnyArray:
        values = as_float(items)
        values += self.rate * (_steps(items) + 1)
        return values


class Gaps(BatchFilter):
    """A sensor breaks with probability `p_break` at each step, and then reads `value` on all its
    channels until it recovers, with probability `p_recover` at each step."""

    p_break: Probability
    p_recover: Probability = 0.1
    value: Any = math.nan

    severity = Severity("p_break", "Chance of a break per step", (0.005, 0.02, 0.05, 0.2))

    def apply_each(self, items: AnyArray, rng: Generator) -> AnyArray:
        broken = self._broken(len(items), len(_steps(items)), rng)
        items = holding(items, self.value)
        items[broken] = self.value
        return items

    def _broken(self, n_items: int, n_steps: int, rng: Generator) -> Bools:
        """The Markov chain, without a loop: most draws settle the state whatever it was, and the
        others all keep it, or all flip it."""
        chance = rng.random((n_items, n_steps))
        breaks, stays_broken = chance < self.p_break, chance < 1 - self.p_recover
        is_settled = breaks == stays_broken
        is_settled[:, :1] = True
        now = np.arange(chance.size)
        last = np.maximum.accumulate(now * is_settled.ravel())
        broken = breaks.ravel()[last]
        if self.p_break > 1 - self.p_recover:
            broken ^= (now - last) % 2 == 1
        return broken.reshape(chance.shape)


def _steps(items: AnyArray) -> Ints:
    """0, 1, 2... along the items' time axis."""
    if items.ndim < 2:
        raise InputError(
            "it needs a time axis, but is given single values. "
            "Put it on the Array that holds the whole series."
        )
    return np.arange(items.shape[1]).reshape((-1,) + (1,) * (items.ndim - 2))
