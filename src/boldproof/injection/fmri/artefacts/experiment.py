"""Errors in the record of the experiment. They leave the signal as it is."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.random import Generator

from boldproof.core.scan import Events, Scan
from boldproof.errors import InputError
from boldproof.injection.fmri.run import ScanFilter
from boldproof.injection.parameters import Finite, NonNegative, Probability, Severity
from boldproof.types import AnyArray, Floats, Ints

NO_MODEL = (
    "parameter_error changes the parameters of target.behaviour, so it works only in running a "
    "study with such a target. Move the scenario to an analysis that has one, or remove it."
)


class WrongLabels(ScanFilter):
    """A log is wrong, or the subject was not doing the task.

    With probability `p`, a `unit` (a trial or a whole block) takes another class, or another
    trial's continuous value. On an array of labels, each takes another of the values in it.
    """

    p: Probability
    unit: Literal["trial", "block"] = "trial"

    takes = ("scan", "labels")
    reach = "events"
    severity = Severity("p", "Share of wrong labels", (0.05, 0.1, 0.2, 0.35, 0.5))
    caveat = (
        "Where test labels are wrong too, even a perfect decoder loses that share of its score. "
        "With applies_to: train, the curve shows the harm to learning alone."
    )

    def apply(self, data: Any, rng: Generator) -> Any:
        if isinstance(data, Scan):
            return _with_events(data, value=self._relabel(data.events, rng))
        return self.apply_each(np.asarray(data)[np.newaxis], rng)[0]

    def apply_each(self, items: AnyArray, rng: Generator) -> AnyArray:
        if self.unit == "block":
            raise InputError("an array of labels has no blocks. Leave `unit` out.")
        known = items == items  # NaN is no label.
        names, index = np.unique(items[known], return_inverse=True)
        items[known] = names[self._swap(index, len(names), np.arange(len(index)), rng)]
        return items

    def _relabel(self, events: Events, rng: Generator) -> Floats:
        decoded = np.flatnonzero(events.decoded)
        names = (
            np.arange(events.n_classes) if events.n_classes else np.unique(events.value[decoded])
        )
        units = events.block[decoded] if self.unit == "block" else decoded
        value = events.value.copy()
        index = np.searchsorted(names, value[decoded])
        value[decoded] = names[self._swap(index, len(names), units, rng)]
        return value

    def _swap(self, index: Ints, n_names: int, units: Ints, rng: Generator) -> Ints:
        unit = np.unique(units, return_inverse=True)[1]
        is_wrong = rng.random(len(unit)) < self.p
        step = is_wrong * rng.integers(1, max(n_names, 2), len(unit))
        return (index + step[unit]) % max(n_names, 1)


class ParameterError(ScanFilter):
    """The model of choices was fitted badly: each of a subject's parameters is off by a normal
    error with an SD of `sd`, and the targets are computed again.

    The error is added on the scale of the fit. That is the logarithm of a positive parameter, so
    0.1 is about 10%, and the log odds of one that lies between 0 and 1.
    """

    sd: NonNegative

    severity = Severity("sd", "SD of the parameters’ error", (0.1, 0.25, 0.5, 1, 2))
    reach = "events"
    caveat = (
        "Quite different parameters often give targets that correlate closely. A flat curve means "
        "that the result does not rest on the estimates, and that it cannot confirm them."
    )

    def apply(self, scan: Scan, rng: Generator) -> Scan:
        if scan.misfit is None:
            raise InputError(NO_MODEL)
        value = scan.events.value + scan.misfit(self.sd)
        if (np.isfinite(value) != scan.events.decoded).any():
            raise InputError(f"at an sd of {self.sd:g} the model's values overflow. Lower it.")
        return _with_events(scan, value=value, is_revalued=self.sd > 0)


class OnsetShift(ScanFilter):
    """The log's clock and the scanner's disagree, as when dummy volumes are miscounted: every
    onset is recorded `seconds` late, or early if negative."""

    seconds: Finite

    severity = Severity("seconds", "Onset shift (s)", (1, 2, 4, 8, 16))
    is_random = False
    reach = "events"
    caveat = "A shift helps if the study's own lag is too short, and long blocks tolerate one."

    def apply(self, scan: Scan, rng: Generator) -> Scan:
        return _with_events(scan, onset=scan.events.onset + self.seconds)


class OnsetJitter(ScanFilter):
    """Stimuli are shown or logged at uneven delays: each onset is off by a normal error with an SD
    of `seconds`."""

    seconds: NonNegative

    severity = Severity("seconds", "Onset jitter SD (s)", (0.5, 1, 2, 4, 8))
    reach = "events"
    caveat = "Long blocks tolerate errors of timing."

    def apply(self, scan: Scan, rng: Generator) -> Scan:
        return _with_events(scan, onset=rng.normal(scan.events.onset, self.seconds))


class FewerRuns(ScanFilter):
    """A session is cut short: a `share` of each subject's runs, rounded up, is dropped."""

    share: Probability

    severity = Severity("share", "Share of runs dropped", (0.125, 0.25, 0.5))
    reach = "events"

    def apply(self, scan: Scan, rng: Generator) -> Scan | None:
        return None if scan.rank < self.share else scan


def _with_events(scan: Scan, **changes: Any) -> Scan:
    return replace(scan, events=replace(scan.events, **changes))
