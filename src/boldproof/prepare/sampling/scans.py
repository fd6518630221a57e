"""A run as the errors see it."""

from pathlib import Path

from boldproof.config.target import Target
from boldproof.core.runs import Run
from boldproof.core.scan import Scan
from boldproof.prepare.cleaning.confounds import numeric_columns, read_confounds_table
from boldproof.prepare.masking.brain import Brain
from boldproof.prepare.targets.events import encode, read_trials
from boldproof.reading.signal import load_signal
from boldproof.types import Floats


def open_scan(run: Run, signal: Path, brain: Brain, target: Target) -> Scan:
    """`signal` is the run's cached signal, and `target` is the inventory's."""
    return Scan(
        signal=load_signal(signal),
        brain=brain.voxels,
        affine=brain.affine,
        tr=run.tr,
        events=encode(read_trials(run.events, target), target, run.roles),
        confounds=read_confounds(run),
        start_time=run.start_time,
    )


def read_confounds(run: Run) -> dict[str, Floats]:
    if run.confounds is None:
        return {}
    table = read_confounds_table(run.confounds, run.n_volumes)
    return numeric_columns(table, table.names)
