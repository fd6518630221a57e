"""Which row of a user's file each sample came from, and why the other rows gave none."""

from dataclasses import dataclass, replace

import numpy as np

from boldproof.config.target import Target
from boldproof.core.design import RunDesign
from boldproof.core.roles import NEITHER
from boldproof.core.runs import Run
from boldproof.prepare.rows import NO_SIDE, NO_TARGET, OTHER_CLASS, RowLabels, gather_runs
from boldproof.prepare.sampling.weights import windows
from boldproof.prepare.targets.events import Trials, read_trials, selected_events, values_of
from boldproof.reading.events import read_events
from boldproof.types import AnyArray, Floats, Ints

NO_EVENT = -1


@dataclass(frozen=True)
class Origins:
    """Samples, or rows that gave none. Each field has an entry for each."""

    subject: AnyArray
    run: AnyArray
    event: Ints
    """The row of the events file or table, from 0. A volume that mixes events has `NO_EVENT`."""
    onset: Floats
    """As the file has it."""
    time: Floats
    value: Floats
    """A class's index, or a continuous value before any centring. NaN if there is none."""
    why: AnyArray
    """Why it gave no sample; empty text for a sample."""

    def __len__(self) -> int:
        return len(self.event)

    def take(self, rows: AnyArray) -> "Origins":
        return Origins(*(column[rows] for column in vars(self).values()))


def join_origins(parts: list[Origins]) -> Origins:
    return Origins(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def trace_run(run: Run, design: RunDesign, target: Target) -> Origins:
    """The run's samples in their order, and then the events that gave none."""
    assert design.rows is not None
    trials = read_trials(run, target, run.latent)
    logged = _logged(run, trials, target, "another event has the same onset and duration")
    decoded, why = trials.rows[design.rows], logged.why.astype(object)
    trial = design.stands_for if design.trial is None else design.trial
    why[decoded] = "" if trial is None else _why_not_sampled(design, trial, trials, run.tr, target)
    logged = replace(logged, why=why.astype(str))
    samples = logged.take(decoded[np.zeros(len(design.times), int) if trial is None else trial])
    samples.time[:] = design.times
    if trial is None:  # Each volume's target is a sum of the events' responses.
        samples.event[:], samples.onset[:] = NO_EVENT, np.nan
        samples.value[:] = design.targets(design.values)
    return join_origins([samples, logged.take(logged.why != "")])


def trace_undecoded(run: Run, why: str, target: Target) -> Origins:
    """The events of a run that gave no sample."""
    trials = read_trials(run, target, run.latent)
    return _logged(run, trials, target, f"its run was left out: {why}")


def _logged(run: Run, trials: Trials, target: Target, otherwise: str) -> Origins:
    """Each row of the events, with the reason that holds if it is not among the decoded ones."""
    table = read_events(run.events)
    values, why = np.full(len(table), np.nan), np.full(len(table), otherwise, object)
    values[trials.rows] = values_of(trials, target)
    if run.roles.sides:
        why[trials.rows[np.array(run.roles.sides) == NEITHER]] = NO_SIDE
    why[np.isnan(values)] = NO_TARGET
    if target.classes:
        has_label = trials.rows[[label is not None for label in trials.labels]]
        why[has_label[np.isnan(values[has_label])]] = OTHER_CLASS
    why[~selected_events(table, run, target)] = "target.query leaves it out"
    why[np.isnan(table.numbers("onset"))] = "it has no onset"
    return Origins(
        subject=np.full(len(table), run.subject),
        run=np.full(len(table), run.name),
        event=np.array(table.index),
        onset=table.numbers("onset"),
        time=np.full(len(table), np.nan),
        value=values,
        why=why.astype(str),
    )


def _why_not_sampled(
    design: RunDesign, sampled: Ints, trials: Trials, tr: float, target: Target
) -> AnyArray:
    """For each decoded trial; empty text for those that are `sampled`."""
    why = np.full(len(design.values), "its response falls on no usable volume", object)
    if target.samples == "block":
        why[np.isin(design.blocks, design.blocks[sampled])] = "its block has one sample"
    elif target.samples == "volume":
        duration = np.nan_to_num(trials.duration)[design.rows]
        inside, _ = windows(design.times, tr, design.onsets + (target.lag or 0), duration)
        why[inside.any(axis=0)] = "its volumes are nearer to another event"
    why[sampled] = ""
    return why


def trace_rows(labels: RowLabels, order: Ints, subject: str | None) -> Origins:
    """The samples of the rows `order`, and then the subject's rows that gave none.

    The rows of a subject who has no sample at all are listed with those of the first subject.
    """
    rows, file = gather_runs(labels.values, labels, order)[0], labels.file
    unused = file.why != ""
    if subject is not None:
        is_first = subject == labels.subjects[0]
        unused &= np.isin(file.subjects, [subject, *(labels.lost_subjects if is_first else ())])
    untimed = np.full(len(file.why), np.nan)
    logged = Origins(file.subjects, file.runs, file.index, untimed, untimed, file.values, file.why)
    return logged.take(np.r_[labels.rows[rows], np.flatnonzero(unused)])
