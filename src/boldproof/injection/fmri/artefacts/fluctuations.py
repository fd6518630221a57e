"""Signal changes that are smooth in space, from the scanner and from the body."""

import numpy as np
from numpy.random import Generator

from boldproof.core.scan import Scan
from boldproof.injection.fmri import fields
from boldproof.injection.fmri.run import ScanFilter
from boldproof.injection.parameters import NonNegative, Positive, Probability, Severity
from boldproof.types import Floats

RATE_VARIABILITY = 0.05


class Drift(ScanFilter):
    """The gradients warm up and the field creeps, so each region's signal slowly bends away.

    The drift is a random cubic in time. `percent` is its SD, as a share of each voxel's mean, and
    as a root mean square over the brain.
    """

    percent: NonNegative

    severity = Severity("percent", "Drift SD (% of signal)", (0.5, 1, 2, 5, 10))
    caveat = "Detrending and the high-pass filter remove slow drift, so the curve may be flat."
    scales_with_mean = True

    def apply(self, scan: Scan, rng: Generator) -> Scan:
        time = np.linspace(-1, 1, len(scan.signal))
        courses = np.polynomial.legendre.legvander(time, 3)[:, 1:] * [1, 1 / 2, 1 / 3]
        patterns = fields.smooth_fields(scan, 3, 40, rng)
        return _add_percent(scan, self.percent, courses, patterns)


class PhysiologicalNoise(ScanFilter):
    """Pulse and breath, which are too fast for the TR and so appear at slower, aliased rates.

    Breathing shifts the field, and with it the whole brain's signal. The pulse moves patches of
    tissue, each with its own phase. Both rates, given per minute, wander by 5%. `percent` is the
    noise's SD as for `Drift`, and `cardiac` is the pulse's share of its variance.
    """

    percent: NonNegative
    cardiac: Probability = 0.5
    heart_rate: Positive = 66.0
    breathing_rate: Positive = 16.0

    severity = Severity("percent", "Physiological noise SD (% of signal)", (0.25, 0.5, 1, 2, 4))
    caveat = "Tissue and CompCor confounds do not see this noise; on a real scan they remove some."
    scales_with_mean = True

    def apply(self, scan: Scan, rng: Generator) -> Scan:
        pulse, breath = (_phase(scan, rate, rng) for rate in (self.heart_rate, self.breathing_rate))
        courses = np.column_stack([np.cos(pulse), np.sin(pulse), np.cos(breath)])
        patches = fields.smooth_fields(scan, 2, 10, rng) * (self.cardiac / 2) ** 0.5
        whole = 1 + fields.smooth_fields(scan, 1, 40, rng) / 2
        whole *= np.sqrt((1 - self.cardiac) / np.square(whole[:, scan.brain]).mean())
        return _add_percent(scan, self.percent, courses, np.concatenate([patches, whole]))


class BiasField(ScanFilter):
    """The head shifts within the receive coils, whose smooth gain then changes from volume to
    volume. `percent` is the SD of the gain, which forgets its past in about `seconds`."""

    percent: NonNegative
    seconds: Positive = 30.0

    severity = Severity("percent", "Gain SD (%)", (0.5, 1, 2, 5, 10))
    caveat = "Z-scoring removes a steady gain, and the high-pass filter a slowly changing one."
    scales_with_mean = True

    def apply(self, scan: Scan, rng: Generator) -> Scan:
        patterns = fields.smooth_fields(scan, 4, 60, rng)
        steps = rng.standard_normal((len(scan.signal), len(patterns)))
        courses = fields.autoregress(steps, np.exp(-scan.tr / self.seconds))
        courses = _scaled(scan, self.percent, courses, patterns).astype(np.float32)
        for volume, weights in zip(scan.signal, courses, strict=True):
            volume *= np.exp(np.tensordot(weights, patterns, 1))
        return scan


def _phase(scan: Scan, per_minute: float, rng: Generator) -> Floats:
    memory = np.exp(-scan.tr / 10)
    steps = rng.normal(0, RATE_VARIABILITY * np.sqrt(1 - memory**2), len(scan.signal))
    cycles = np.cumsum(per_minute / 60 * scan.tr * (1 + fields.autoregress(steps, memory)))
    return 2 * np.pi * (cycles + rng.random())


def _scaled(scan: Scan, percent: float, courses: Floats, patterns: Floats) -> Floats:
    """Centred courses that give `patterns` an RMS of `percent` / 100 over time and the brain."""
    courses = courses - courses.mean(axis=0)
    inside = patterns[:, scan.brain]
    power = np.sum((courses.T @ courses) * (inside @ inside.T)) / len(courses) / inside.shape[1]
    return courses * percent / 100 / np.sqrt(power) if power else courses


def _add_percent(scan: Scan, percent: float, courses: Floats, patterns: Floats) -> Scan:
    courses = _scaled(scan, percent, courses, patterns)
    return fields.add_patterns(scan, courses, patterns * fields.mean_volume(scan))
