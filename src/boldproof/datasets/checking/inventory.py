"""What a study will use and drop, and all that is wrong with it, before any job starts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from boldproof.config.dataset import BidsDataset, ListedDataset
from boldproof.config.preprocess import Preprocess
from boldproof.config.target import Target
from boldproof.datasets.checking.headers import Survey, survey_run
from boldproof.datasets.checking.rehearsal import plan_runs
from boldproof.datasets.cleaning import presets
from boldproof.datasets.finding.bids import find_bids_runs
from boldproof.datasets.finding.listed import find_listed_runs
from boldproof.datasets.masking.regions import read_region, require_same_space
from boldproof.datasets.remarks import Remarks
from boldproof.datasets.runs import Run, RunFiles, require_one_grid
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
    notes: list[str]
    designs: list[RunDesign]
    """Each run's samples and trials, unless its image turns out to have blank volumes."""


def take_inventory(
    dataset: BidsDataset | ListedDataset, preprocess: Preprocess, target: Target
) -> Inventory:
    """Reads headers and tables but no run's voxels. One InputError lists every problem."""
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
    surveys = [
        survey
        for source, trials in zip(sources, events, strict=True)
        if (survey := survey_run(source, trials, dataset, preprocess, remarks))
    ]
    labels = {label for trials in events if trials for label in trials.labels if label}
    _require_some(surveys, remarks)

    preprocess = _resolve_confounds(surveys, preprocess, remarks)
    planned: list[tuple[Run, RunDesign]] = []
    with remarks.collecting():
        target = resolve_target(target, labels)
        planned = plan_runs(surveys, preprocess, target, remarks)
    runs = [run for run, _ in planned]
    _check_grids(runs or [survey.run for survey in surveys], preprocess, remarks)
    preprocess = _resolve_mask(runs, preprocess, remarks)
    remarks.raise_problems()
    _require_some(planned, remarks)
    designs = [design for _, design in planned]
    return Inventory(runs, remarks.dropped, preprocess, target, remarks.sentences(), designs)


def _require_some(runs: Sequence[object], remarks: Remarks) -> None:
    if not runs:
        remarks.raise_problems()
        reasons = [f"{name}: {reason}." for name, reason in remarks.dropped[:10]]
        raise InputError(
            "\n".join(
                ["No run is left to decode. Check the filters.", *reasons, *remarks.sentences()]
            )
        )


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


def _check_grids(runs: Sequence[Run], preprocess: Preprocess, remarks: Remarks) -> None:
    by_subject: dict[str, list[Run]] = {}
    for run in runs:
        by_subject.setdefault(run.subject, []).append(run)
    for own in by_subject.values():
        remarks.attempt(require_one_grid, own)
    for run in {(run.region, run.shape, run.affine): run for run in runs}.values():
        if run.region:
            remarks.attempt(require_same_space, run.region, run.space)
            remarks.attempt(
                read_region, run.region, preprocess.mask, run.shape, np.array(run.affine)
            )


def _resolve_confounds(
    surveys: Sequence[Survey], given: Preprocess, remarks: Remarks
) -> Preprocess:
    resolved = presets.resolve_confounds(given, [list(survey.confounds) for survey in surveys])
    has_tables = any(survey.run.confounds for survey in surveys)
    if has_tables and (given.confounds, resolved.confounds) == ("auto", "none"):
        remarks.note(
            "No confounds are removed, as the tables lack fMRIPrep's motion columns. List their "
            "columns in preprocess.confounds, or write ['*'] for all"
        )
    return resolved


def _resolve_mask(runs: Sequence[Run], preprocess: Preprocess, remarks: Remarks) -> Preprocess:
    brain = preprocess.mask.brain
    lacking = [run for run in runs if run.mask is None]
    if brain == "supplied":
        remarks.problems += [
            f"{run.image} has no brain mask in its space. Supply one, or set preprocess.mask.brain "
            "to computed."
            for run in lacking
        ]
    if brain != "auto":
        return preprocess
    if 0 < len(lacking) < len(runs):
        names = (run.name for run in lacking)
        remarks.note("The brain mask is computed for all runs, as none is supplied", *names)
    mask = preprocess.mask.model_copy(update={"brain": "computed" if lacking else "supplied"})
    return preprocess.model_copy(update={"mask": mask})
