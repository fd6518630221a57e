"""The trials of a simulated run, and the response that they evoke."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammainc

from boldproof.config.simulation import Simulation
from boldproof.types import Bools, Floats

CLASSES = ("face", "house")
FIRST_ONSET, LAST_REST = 8.0, 8.0
BLOCK_SECONDS, REST_SECONDS = 12.0, 6.0
EVENT_SECONDS, EVENT_SPACING, EVENT_JITTER = 2.0, 6.0, 1.5


@dataclass(frozen=True)
class Trials:
    onset: Floats
    duration: float
    is_face: Bools
    value: Floats


def draw_trials(settings: Simulation, rng: np.random.Generator) -> Trials:
    """As many faces as houses, each with a standard normal value."""
    is_event = settings.design == "event"
    duration = EVENT_SECONDS if is_event else BLOCK_SECONDS
    spacing = EVENT_SPACING if is_event else BLOCK_SECONDS + REST_SECONDS
    onset = np.arange(FIRST_ONSET, settings.volumes * settings.tr - duration - LAST_REST, spacing)
    onset = onset[: len(onset) // 2 * 2]
    if is_event:
        onset = onset + rng.uniform(-EVENT_JITTER, EVENT_JITTER, len(onset))
    is_face = np.arange(len(onset)) % 2 == 0
    if settings.design != "fixed":
        is_face = rng.permutation(is_face)
    return Trials(onset.round(2), duration, is_face, rng.standard_normal(len(onset)).round(3))


def evoked(trials: Trials, settings: Simulation, rng: np.random.Generator) -> Floats:
    """The change in each volume, as a share of the mean: of smooth, then fine-grained regions."""
    level = trials.value if settings.effect_of == "value" else np.where(trials.is_face, 1, -1)
    amplitude = level / 2 + settings.variability * rng.standard_normal(len(level))
    times = np.arange(settings.volumes) * settings.tr
    each = responses(trials, times)
    return np.array(
        [size / 100 * each @ amplitude for size in (settings.effect, settings.fine_effect)]
    )


def responses(trials: Trials, times: Floats) -> Floats:
    """Times × trials: each trial's boxcar through SPM's double-gamma HRF, with a peak of 1."""
    since = times[:, None] - trials.onset
    response = _step_response(since) - _step_response(since - trials.duration)
    return response / response.max()


def _step_response(seconds: Floats) -> Floats:
    seconds = np.maximum(seconds, 0)
    return gammainc(6, seconds) - gammainc(16, seconds) / 6
