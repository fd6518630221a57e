"""What a study will use and drop, and all that is wrong with it, before any job starts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from boldproof.config.dataset import BidsDataset, ListedDataset
from boldproof.config.preprocess import Preprocess
from boldproof.config.target import Target
from boldproof.datasets.checking.inspection import Inspection, inspect_run
from boldproof.datasets.checking.masks import check_voxels, resolve_mask
from boldproof.datasets.checking.rehearsal import rehearse_runs
from boldproof.datasets.cleaning import presets
from boldproof.datasets.finding.bids import find_bids_runs
from boldproof.datasets.finding.listed import find_listed_runs
from boldproof.datasets.remarks import Note, Remarks
from boldproof.datasets.runs import Run, RunFiles
from boldproof.datasets.targets.events import read_trials
from boldproof.datasets.targets.resolution import resolve_target
from boldproof.errors import InputError
from boldproof.inference.design import RunDesign


@dataclass(frozen=True)
class Inventory:
    runs: list[Run]
    dropped: list[tuple[str, str]]
    """The name of each run that is left out, and why."""
    preprocess: Preprocess
    """With no choice left open; so is `target`."""
    target: Target
    notes: list[Note]
    designs: list[RunDesign]
    """Each run's samples and trials, unless its image turns out to have blank volumes."""


def take_inventory(
    dataset: BidsDataset | ListedDataset, preprocess: Preprocess, target: Target
) -> Inventory:
    """Reads headers, tables and masks, but no run's voxels. One error lists every problem."""
    # Once it has freed a large block, glibc reuses the memory of one table for the next instead of
    # returning it to the system. That saves a third of the time.
    np.empty(2**24, np.uint8)
    remarks = Remarks()
    if isinstance(dataset, ListedDataset):
        sources = find_listed_runs(dataset)
    else:
        sources = find_bids_runs(dataset, remarks)
    _check_for_repeats(sources, remarks)
    events = [remarks.attempt(read_trials, source.events, target) for source in sources]
    inspections = [
        inspection
        for source, trials in zip(sources, events, strict=True)
        if (inspection := inspect_run(source, trials, dataset, preprocess, remarks))
    ]
    labels = {label for trials in events if trials for label in trials.labels if label}
    _require_some(inspections, remarks)

    preprocess = _resolve_confounds(inspections, preprocess, remarks)
    rehearsed: list[tuple[Run, RunDesign]] = []
    with remarks.collecting():
        target = resolve_target(target, labels)
        rehearsed = rehearse_runs(inspections, preprocess, target, remarks)
    runs = [run for run, _ in rehearsed]
    readable = runs or [inspection.run for inspection in inspections]
    preprocess = resolve_mask(readable, preprocess, remarks)
    check_voxels(readable, preprocess, remarks)
    remarks.raise_problems()
    _require_some(rehearsed, remarks)
    designs = [design for _, design in rehearsed]
    return Inventory(runs, remarks.dropped, preprocess, target, remarks.notes, designs)


def _require_some(runs: Sequence[object], remarks: Remarks) -> None:
    if not runs:
        remarks.raise_problems()
        reasons = [f"{name}: {reason}." for name, reason in remarks.dropped[:10]]
        lines = ["No run is left to decode. Check the filters.", *reasons, *map(str, remarks.notes)]
        raise InputError("\n".join(lines))


def _check_for_repeats(sources: Sequence[RunFiles], remarks: Remarks) -> None:
    """A run that is in the study twice would be in the training set that predicts it."""
    seen: dict[object, str] = {}
    for source in sources:
        # DataLad links equal files, such as empty placeholders, to one place.
        other = seen.setdefault(source.image.resolve(), source.name)
        if other != source.name and source.image.is_file() and source.image.stat().st_size:
            remarks.problems.append(
                f"{source.image} is the image of both {other} and {source.name}. Use it once."
            )


def _resolve_confounds(
    inspections: Sequence[Inspection], given: Preprocess, remarks: Remarks
) -> Preprocess:
    resolved = presets.resolve_confounds(
        given, [list(inspection.confounds) for inspection in inspections]
    )
    has_tables = any(inspection.run.confounds for inspection in inspections)
    if has_tables and (given.confounds, resolved.confounds) == ("auto", "none"):
        remarks.note(
            "No confounds are removed, as the tables lack fMRIPrep's motion columns. List their "
            "columns in preprocess.confounds, or write ['*'] for all"
        )
    return resolved
