"""Errors of a sound, given as (rate, samples), with time along the samples' first axis."""

import math
from numbers import Real
from typing import Annotated, Any

import numpy as np
from numpy.random import Generator

from boldproof.errors import InputError
from boldproof.injection.filter import Filter
from boldproof.injection.generic.dtypes import as_float
from boldproof.injection.generic.spans import centres, paint
from boldproof.injection.generic.values import add_noise
from boldproof.injection.parameters import Limit, NonNegative, Positive, Probability, Severity
from boldproof.types import Floats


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

    snr: Annotated[float, Limit(lambda x: x > -200, "above -200")]

    severity = Severity("snr", "SNR (dB)", (30, 20, 10, 0, -10), neutral=math.inf)

    def distort(self, wave: Floats, rate: float, rng: Generator) -> Floats:
        loudness = math.sqrt(np.square(wave).mean(dtype=float))
        return add_noise(wave, loudness * 10 ** (-self.snr / 20), rng)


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
