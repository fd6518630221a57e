"""Errors that unfold in time: in a sensor's readings, and in a sound given as (rate, samples).

Time is the first axis of the `Array`, or of the samples.
"""

import math
from numbers import Real
from typing import Annotated, Any

import numpy as np
from numpy.random import Generator

from boldproof.errors import InputError
from boldproof.injection.dtypes import as_float, widened_for
from boldproof.injection.filter import BatchFilter, Filter
from boldproof.injection.generic.spans import centres, paint
from boldproof.injection.generic.values import add_noise
from boldproof.injection.parameters import Finite, NonNegative, Positive, Probability, Severity
from boldproof.rules import Rule
from boldproof.types import AnyArray, Bools, Floats, Ints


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
        items = widened_for(items, self.value)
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


class _SoundFilter(Filter):
    takes = ("tuple",)

    def apply(self, data: tuple[Any, ...], rng: Generator) -> tuple[Any, Floats]:
        if len(data) != 2 or not isinstance(data[0], Real) or not np.ndim(data[1]) or data[0] <= 0:
            raise InputError("it needs (rate, samples), as scipy.io.wavfile.read gives.")
        rate, samples = data[0], np.asarray(data[1])
        # Unsigned samples, as in 8-bit WAV files, rest at the middle of their range.
        silence = 2 ** (8 * samples.itemsize - 1) if samples.dtype.kind == "u" else 0
        wave = as_float(samples) - silence
        return rate, (self.distort(wave, float(rate), rng) if wave.size else wave) + silence

    def distort(self, wave: Floats, rate: float, rng: Generator) -> Floats:
        raise NotImplementedError


class SoundClipping(_SoundFilter):
    """An amplifier is overdriven: the wave is cut off at `ceiling` times its peak."""

    ceiling: Probability

    severity = Severity("ceiling", "Ceiling (share of peak)", (0.5, 0.2, 0.05, 0.01), neutral=1)
    is_random = False

    def distort(self, wave: Floats, rate: float, rng: Generator) -> Floats:
        limit = self.ceiling * np.abs(wave).max()
        return wave.clip(-limit, limit)


class SoundNoise(_SoundFilter):
    """Hiss: white noise whose power is `snr` decibels below the sound's."""

    snr: Annotated[float, Rule("above -200", lambda x: x > -200)]

    severity = Severity("snr", "SNR (dB)", (30, 20, 10, 0, -10), neutral=math.inf)

    def distort(self, wave: Floats, rate: float, rng: Generator) -> Floats:
        rms = math.sqrt(np.square(wave).mean(dtype=float))
        return add_noise(wave, rms * 10 ** (-self.snr / 20), rng)


class SoundDropouts(_SoundFilter):
    """Packets are lost: `per_second` times a second, on average, `duration` seconds fall silent."""

    per_second: NonNegative
    duration: Positive = 0.02

    severity = Severity("per_second", "Dropouts per second", (1, 3, 10, 30))

    def distort(self, wave: Floats, rate: float, rng: Generator) -> Floats:
        starts = centres(len(wave), self.per_second / rate, rng)
        stops = np.minimum(starts + math.ceil(self.duration * rate), len(wave))
        wave[paint(len(wave), starts, stops)] = 0
        return wave
