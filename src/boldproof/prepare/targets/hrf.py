"""The haemodynamic response to each trial, at any times."""

import math
from functools import cache

import numpy as np

from boldproof.types import Floats

LENGTH = 32.0
PEAK = 5.0
"""Seconds from a brief event to about the height of its response."""
STEP = 0.02
# The delays of peak and undershoot, their dispersion, and the undershoot's relative size.
SHAPES = {"spm": (6.0, 16.0, 1.0, 0.167), "glover": (6.0, 12.0, 0.9, 0.48)}


def trial_responses(times: Floats, onset: Floats, duration: Floats, hrf: str = "spm") -> Floats:
    """Times × trials. A long event levels off at 1; one of no duration counts as a second's worth.

    Onsets are not rounded to any grid: a response is a difference of the HRF's integral.
    """
    lags, integral = _integral(hrf)
    brief = duration <= 0
    width = np.where(brief, STEP, duration)
    since = times[:, None] - np.where(brief, onset - STEP / 2, onset)
    area = np.interp(since, lags, integral) - np.interp(since - width, lags, integral)
    return area / np.where(brief, STEP, 1.0)


@cache
def _integral(hrf: str) -> tuple[Floats, Floats]:
    peak, undershoot, dispersion, ratio = SHAPES[hrf]
    edges = np.arange(0, LENGTH + STEP / 2, STEP)
    lags = edges[1:] - STEP / 2
    response = _gamma(lags, peak, dispersion) - ratio * _gamma(lags, undershoot, dispersion)
    return edges, np.append(0, response.cumsum() / response.sum())


def _gamma(lags: Floats, mean: float, scale: float) -> Floats:
    shape = mean / scale
    return (lags / scale) ** (shape - 1) * np.exp(-lags / scale) / (scale * math.gamma(shape))
