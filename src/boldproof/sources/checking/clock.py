"""Whether the events fit the clock of their runs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from boldproof.config.target import Target
from boldproof.core.remarks import Remarks
from boldproof.core.runs import Run, if_checked
from boldproof.errors import InputError
from boldproof.prepare.targets.events import Trials
from boldproof.prepare.targets.labels import spelling_key
from boldproof.types import Bools

MOST_LATE_SHARE = 0.25
"""More events than this after a run's end mean a wrong clock rather than a scan cut short."""
MOST_USUALLY_LATE = 0.05
"""The same, where it is so in most of the runs."""


def check_clock(trials: Trials, run: Run, target: Target, remarks: Remarks) -> None:
    """Refuses events that cannot be in seconds from the start of this run."""
    if trials.n_untimed:
        remarks.note("Events with no onset are left out", run.name)
    trials = _without_earlier(trials, target)
    if not len(trials.onset):
        return
    _check_units(trials, run)
    outside = _outside(trials, run)
    if outside.mean() > MOST_LATE_SHARE:
        raise InputError(
            f"{trials.path}: {outside.sum()} of {len(outside)} events, with onsets from "
            f"{trials.onset[0]:g} to {trials.onset[-1]:g} s, lie outside the {run.length:g} s of "
            f"{run.image.name} ({run.n_volumes} volumes of {run.tr:g} s). Check the TR, and that "
            "onsets count from the first volume (see target.onset_shift). If the scan was cut "
            f"short, remove those events or write `dataset: {{exclude: [{run.name}]}}`."
        )
    if outside.any():
        remarks.note("Some events lie outside the scan", run.name, answer="decoding")
    if _ends_early(trials, run.length):
        remarks.note("The events end long before the scan", run.name, answer="decoding")
    if np.isnan(trials.duration[_is_decoded(trials, target)]).any():
        remarks.note("Events with no duration are taken as instants", run.name, answer="decoding")


def check_usual_clock(
    timed: Sequence[tuple[Trials, Run]], target: Target, remarks: Remarks
) -> None:
    """One run may have been cut short, or left running. If most were, the clock is wrong."""
    late, early = [], []
    for logged, run in timed:
        trials = _without_earlier(logged, target)
        if "timing" in run.checked or not len(trials.onset):
            continue
        outside = _outside(trials, run) & _is_decoded(trials, target)
        if outside.sum() > max(1, MOST_USUALLY_LATE * len(outside)):
            late.append(run.name)
        if _ends_early(trials, run.length) and not run.is_tr_confirmed:
            early.append(run.name)
    symptoms = {
        "In most runs several events to decode lie outside the scan": late,
        "In most runs the events end long before the scan, and nothing confirms the TR": early,
    }
    for symptom, names in symptoms.items():
        if len(names) > len(timed) / 2:
            remarks.stop(
                symptom,
                "Correct dataset.tr, or target.onset_shift if the onsets do not count from the "
                "first volume. " + if_checked("timing", "both are right"),
                *names,
            )


def _is_decoded(trials: Trials, target: Target) -> Bools:
    listed = set(map(spelling_key, target.class_of))
    labels = trials.labels
    return np.array([bool(n and (not listed or spelling_key(n) in listed)) for n in labels], bool)


def _without_earlier(trials: Trials, target: Target) -> Trials:
    """BIDS gives negative onsets to what came before the scan, such as practice."""
    kept = np.flatnonzero((trials.onset >= 0) | _is_decoded(trials, target))
    return replace(
        trials,
        rows=trials.rows[kept],
        onset=trials.onset[kept],
        duration=trials.duration[kept],
        labels=[trials.labels[row] for row in kept.tolist()],
    )


def _outside(trials: Trials, run: Run) -> Bools:
    start = max(run.start_time - run.tr, 0)  # Volumes may have been cut from the start.
    end = trials.onset + np.nan_to_num(trials.duration)
    return (trials.onset >= start + run.length) | (end < start - run.tr)


def _check_units(trials: Trials, run: Run) -> None:
    length = run.length
    if unit := _other_unit_of_onsets(trials, run.tr, length):
        raise InputError(
            f"{trials.path}: the last onset is {trials.onset[-1]:g} but the run lasts {length:g} s."
            f" Onsets must be in seconds; these look like {unit}."
        )
    steps, duration = np.diff(np.unique(trials.onset)), np.nan_to_num(trials.duration)
    overlap = steps.size and np.median(duration) > max(15, 10 * float(np.median(steps)))
    if overlap or duration.max() > 2 * length:
        raise InputError(
            f"{trials.path}: events last up to {duration.max():g}, in a run of {length:g} s. "
            "Durations must be in seconds; these look like milliseconds or end times."
        )


def _other_unit_of_onsets(trials: Trials, tr: float, length: float) -> str | None:
    onset = trials.onset
    if np.ptp(onset) > 10 * length:
        return "milliseconds"
    if len(np.unique(onset)) < 4 or not _ends_early(trials, length):
        return None
    if onset[-1] < length / 50:
        return "minutes"
    if np.all(onset == onset.round()) and 0.85 * length < onset[-1] * tr <= length:
        return "volume numbers. If they are seconds, add a row for the rest at the end of the run"
    return None


def _ends_early(trials: Trials, length: float) -> bool:
    return bool(np.max(trials.onset + np.nan_to_num(trials.duration)) < 0.6 * length)
