"""Things that come between a scene and its picture."""

import math
from typing import Annotated, Any

import numpy as np
from numpy.random import Generator

from boldproof.injection.generic import spans
from boldproof.injection.generic.pictures import LightFilter
from boldproof.injection.parameters import NonNegative, Probability, Severity
from boldproof.rules import WHOLE
from boldproof.types import AnyArray, Bools, Floats

REFLECTIONS = 3


class Rain(LightFilter):
    """With probability `p`, a pixel starts a bright streak that falls `length` pixels."""

    p: Probability
    length: Annotated[int, WHOLE] = 8
    opacity: Probability = 0.5

    severity = Severity("p", "Drops per pixel", (0.002, 0.01, 0.03, 0.1))
    is_random = True

    def light(self, pictures: Floats, white: float, rng: Generator) -> Floats:
        drops = rng.random(pictures.shape[:3]) < self.p
        wet = np.zeros_like(drops)
        for fall in range(min(self.length, drops.shape[1])):
            wet[:, fall:] |= drops[:, : drops.shape[1] - fall]
        return _blend(pictures, wet, self.opacity, white)


class Snow(LightFilter):
    """With probability `p`, a pixel is the centre of a white flake of mean radius `radius`.

    Flakes too distant to see add a haze, which is `haze` times as dense as the near ones.
    """

    p: Probability
    radius: NonNegative = 1.0
    opacity: Probability = 0.9
    haze: NonNegative = 1.0

    severity = Severity("p", "Flakes per pixel", (0.002, 0.01, 0.03, 0.1))
    is_random = True

    def light(self, pictures: Floats, white: float, rng: Generator) -> Floats:
        flakes = _discs(pictures.shape[:3], self.p, self.radius, "gaussian", rng)
        haze = -math.expm1(-self.haze * self.p * math.pi * self.radius**2)
        return _blend(pictures + haze * (white - pictures), flakes, self.opacity, white)


class Stains(LightFilter):
    """Dirt on the lens: with probability `p`, a pixel is the centre of a dark disc.

    `distribution` draws radii with mean `radius`: "fixed", "gaussian" (SD a third of the mean) or
    "exponential". It may instead list the probabilities of radius 0, 1, 2 and so on.
    """

    p: Probability
    radius: NonNegative = 3.0
    distribution: Any = "fixed"
    opacity: Probability = 0.8

    severity = Severity("p", "Stains per pixel", (0.001, 0.003, 0.01, 0.03))
    is_random = True

    def light(self, pictures: Floats, white: float, rng: Generator) -> Floats:
        stains = _discs(pictures.shape[:3], self.p, self.radius, self.distribution, rng)
        return _blend(pictures, stains, self.opacity, 0.0)


class LensFlare(LightFilter):
    """Light scatters in the lens: a glow around the brightest pixel, and fainter reflections on
    the line from there through the picture's centre. `strength` is the glow's opacity."""

    strength: Probability

    severity = Severity("strength", "Flare opacity", (0.25, 0.5, 0.75, 1))
    is_random = True

    def light(self, pictures: Floats, white: float, rng: Generator) -> Floats:
        n, height, width, channels = pictures.shape
        brightness = pictures.reshape(-1, channels) @ np.ones(channels, pictures.dtype)
        source = np.unravel_index(brightness.reshape(n, -1).argmax(axis=1), (height, width))
        along, size = rng.random((2, n, 1 + REFLECTIONS, 1), np.float32)
        along, size = 2 * along, 0.03 + 0.07 * size
        along[:, 0], size[:, 0] = 0, 0.2
        profiles = []
        for start, side in zip(source, (height, width), strict=True):
            start = start.astype(np.float32)[:, None, None]
            offset = np.arange(side, dtype=np.float32) - (start + along * ((side - 1) / 2 - start))
            # The cap keeps the tails out of subnormal numbers, which are slow.
            profiles.append(
                np.exp(-0.5 * np.minimum((offset / (size * max(height, width))) ** 2, 60))
            )
        profiles[0][:, 1:] *= 0.4
        glow = np.minimum(profiles[0].transpose(0, 2, 1) @ profiles[1], 1)
        return _blend(pictures, glow, self.strength, white)


def _blend(pictures: Floats, cover: AnyArray, opacity: float, colour: float) -> Floats:
    return pictures + (opacity * cover.astype(pictures.dtype))[..., None] * (colour - pictures)


def _discs(
    shape: tuple[int, ...], p: float, radius: float, distribution: Any, rng: Generator
) -> Bools:
    _, height, width = shape
    at = spans.centres(math.prod(shape), p, rng)
    size = spans.radii(len(at), radius, distribution, rng)
    row, column = np.divmod(at, width)
    top, reach = row - row % height, size.astype(int)
    rows, disc = spans.ranges(
        np.maximum(row - reach, top), np.minimum(row + reach, top + height - 1), math.prod(shape)
    )
    half = np.sqrt(size[disc] ** 2 - (rows - row[disc]) ** 2).astype(int)
    edges = np.clip([column[disc] - half, column[disc] + half + 1], 0, width)
    return spans.paint(math.prod(shape), *(rows * width + edges)).reshape(shape)
