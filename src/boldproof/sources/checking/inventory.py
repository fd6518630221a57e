"""What a study will use and drop, and all that is wrong with it, before any job starts."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from boldproof.config.target import Target
from boldproof.core.design import RunDesign
from boldproof.core.remarks import Remarks
from boldproof.core.runs import Latent, Run, RunFiles
from boldproof.errors import InputError
from boldproof.injection.fmri.quality import mean_displacement
from boldproof.prepare.targets.events import Trials, on_a_side, read_trials
from boldproof.prepare.targets.partition import partition_runs
from boldproof.prepare.targets.resolution import resolve_target
from boldproof.sources.checking.behaviour import Unused, fit_behaviour
from boldproof.sources.checking.clock import check_usual_clock
from boldproof.sources.checking.confounds import choose_confounds
from boldproof.sources.checking.copies import check_copies, check_links
from boldproof.sources.checking.designs import design_runs
from boldproof.sources.checking.inspection import Inspection, inspect_run
from boldproof.sources.checking.masks import check_voxels, resolve_mask
from boldproof.sources.source import BRAIN_SHARE, Inventory, Request, UnsoundData


def check_runs(
    found: Sequence[RunFiles],
    request: Request,
    remarks: Remarks,
    participants: Path | None = None,
    unused: Unused = tuple,
) -> Inventory:
    """Reads headers, tables and masks. One error lists every problem, with those in `remarks`."""
    preprocess, target = request.preprocess, request.target
    # Once it has freed a large block, glibc reuses the memory of one table for the next instead of
    # returning it to the system. That saves a third of the time.
    np.empty(2**24, np.uint8)
    check_links(found, remarks)
    behaviour, latent = None, dict[str, Latent]()
    if target.behaviour and found:
        with remarks.collecting():
            behaviour, latent = fit_behaviour(found, unused, target.behaviour, remarks)
            target = target.model_copy(update={"behaviour": behaviour.settings})
        if not behaviour:
            remarks.raise_problems()
    wanted = _wanted_runs(found, target, latent, remarks)
    inspections = [
        inspection
        for files, trials in wanted
        if (inspection := inspect_run(files, trials, preprocess, target, remarks))
    ]
    labels = {label for _, trials in wanted if trials for label in trials.labels if label}
    _require_some(inspections, remarks)
    check_copies([inspection.run for inspection in inspections], remarks)
    check_usual_clock([(each.trials, each.run) for each in inspections], target, remarks)

    tables = [(each.run, each.confounds) for each in inspections]
    preprocess = choose_confounds(tables, preprocess, remarks)
    designed: list[tuple[Run, RunDesign]] = []
    undecoded: list[tuple[Run, str]] = []
    n_problems = len(remarks.problems)
    with remarks.collecting():
        inspections = _with_roles(inspections, request, participants)
        if any(each.run.roles.sides for each in inspections) and not target.classes:
            labels = {label for each in inspections for label in each.trials.labels if label}
        target = resolve_target(target, labels)
        designed, undecoded = design_runs(inspections, preprocess, target, remarks)
    is_whole = len(inspections) == len(wanted) and len(remarks.problems) == n_problems

    def with_latent(run: Run) -> Run:
        return run.model_copy(update={"latent": latent.get(run.name, ())})

    runs = [with_latent(run) for run, _ in designed]
    readable = runs or [inspection.run for inspection in inspections]
    preprocess = resolve_mask(readable, preprocess, remarks)
    n_features = check_voxels(readable, preprocess, request.across, remarks)
    _require_some(designed, remarks)
    designs = [design for _, design in designed]
    voxels = max(_n_voxels(run, preprocess.voxel_size) for run in runs)
    inventory = Inventory(
        preprocess,
        target,
        designs,
        n_features=n_features or math.ceil(BRAIN_SHARE * voxels),
        is_counted=bool(n_features),
        runs=runs,
        undecoded=[(with_latent(run), why) for run, why in undecoded],
        dropped=remarks.dropped,
        notes=remarks.notes,
        behaviour=behaviour,
    )
    try:
        remarks.raise_problems()
    except InputError as error:
        if is_whole:
            raise UnsoundData(str(error), inventory) from error
        raise
    return inventory


def _wanted_runs(
    found: Sequence[RunFiles], target: Target, latent: Mapping[str, Latent], remarks: Remarks
) -> list[tuple[RunFiles, Trials | None]]:
    """With their trials, if readable. As under a filter, the others do not count as dropped."""
    read = [(f, remarks.attempt(read_trials, f, target, latent.get(f.name, ()))) for f in found]
    wanted = [(files, trials) for files, trials in read if not (trials and trials.is_passed_over)]
    if found and not wanted:
        raise InputError(
            f"target.query '{target.query}' selects none of the runs, which have names such as "
            f"{found[0].name}. Check the query, and that dataset includes what it asks for."
        )
    return wanted


def _with_roles(
    inspections: Sequence[Inspection], request: Request, participants: Path | None
) -> list[Inspection]:
    runs = [each.run for each in inspections]
    mean_fd = [mean_displacement(each.confounds) for each in inspections]
    of_rows = partition_runs(runs, request.partition, mean_fd, participants)
    parted = []
    for each, rows in zip(inspections, of_rows, strict=True):
        run = each.run.model_copy(update={"roles": rows.of(each.trials.rows)})
        parted.append(replace(each, run=run, trials=on_a_side(each.trials, run.roles)))
    return parted


def _n_voxels(run: Run, voxel_size: float | None) -> float:
    own_volume = abs(np.linalg.det(np.array(run.affine)[:3, :3]))
    return math.prod(run.shape) * (min(1, own_volume / voxel_size**3) if voxel_size else 1)


def _require_some(runs: Sequence[object], remarks: Remarks) -> None:
    if not runs:
        remarks.raise_problems()
        reasons = [f"{name}: {reason}." for name, reason in remarks.dropped[:10]]
        lines = ["No run is left to decode. Check the filters.", *reasons, *map(str, remarks.notes)]
        raise InputError("\n".join(lines))
