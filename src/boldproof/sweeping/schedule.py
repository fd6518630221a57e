"""The order in which a sweep's rows are made, so that they share as much work as they can."""

import math
from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.progress import track

from boldproof.sweeping.table import Row
from boldproof.sweeping.trial import Condition, Experiment, Trial
from boldproof.sweeping.workers import Workers

# A fitted estimator can be as large as its training data, so only so many are held at once.
FITS_HELD = 16

Placed = tuple[tuple[Condition, int], Row]


def run_trials(
    experiment: Experiment,
    conditions: Sequence[Condition],
    trials: Sequence[Trial],
    workers: Workers,
    progress: bool,
) -> list[Row]:
    """The row of each trial, for one condition after another."""
    placed = (
        row
        for some in _rounds(experiment, trials, workers)
        for row in _run_round(experiment, conditions, some, workers)
    )
    total = len(conditions) * len(trials)
    rows = dict(
        track(placed, "Sweeping", total, console=Console(stderr=True), disable=not progress)
    )
    return [rows[condition, trial.place] for condition in conditions for trial in trials]


def _rounds(
    experiment: Experiment, trials: Sequence[Trial], workers: Workers
) -> Iterator[list[Trial]]:
    """The trials that each condition must fit anew, and then the others, fitted a few at a time."""
    # A preprocessor sees the test data too, so it may change even clean training data.
    fit_once = {
        trial.place
        for trial in trials
        if trial.trains_on == "clean" and trial.model.is_supervised and not experiment.preprocessor
    }
    if refitted := [trial for trial in trials if trial.place not in fit_once]:
        yield refitted
    waiting = [trial for trial in trials if trial.place in fit_once]
    for some in _cut(waiting, max(FITS_HELD, workers.count)):
        yield list(workers.map(experiment.fit, _cut(some, 1)))


def _run_round(
    experiment: Experiment, conditions: Sequence[Condition], trials: list[Trial], workers: Workers
) -> Iterator[Placed]:
    trials = sorted(trials, key=lambda trial: (trial.fold, str(trial.trains_on)))
    # Trials share one corrupted copy, unless there are too few copies to keep the workers busy.
    size = math.ceil(len(trials) / math.ceil(workers.count / len(conditions)))
    batches = [
        [(condition, trial) for trial in some]
        for condition in conditions
        for some in _cut(trials, size)
    ]
    places = ((condition, trial.place) for batch in batches for condition, trial in batch)
    return zip(places, workers.map(experiment.run, batches), strict=True)


def _cut(trials: list[Trial], size: int) -> list[list[Trial]]:
    return [trials[first : first + size] for first in range(0, len(trials), size)]
