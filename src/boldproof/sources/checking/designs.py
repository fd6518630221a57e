"""Each run is taken through cleaning and labelling without its voxels, to see what it gives."""

from collections.abc import Iterator, Sequence

import numpy as np

from boldproof.config.preprocess import Preprocess
from boldproof.config.target import Target
from boldproof.core.design import RunDesign
from boldproof.core.remarks import Remarks
from boldproof.core.runs import Run
from boldproof.core.scan import Events
from boldproof.errors import InputError
from boldproof.prepare.cleaning.confounds import base_of
from boldproof.prepare.sampling.recipe import (
    LEAST_FREEDOM,
    Recipe,
    make_recipe,
    make_timeline,
    unseen_trials,
)
from boldproof.prepare.targets.events import coinciding, encode, values_of, with_conditions
from boldproof.sources.checking.confounds import shared_controls, with_regressors
from boldproof.sources.checking.inspection import Inspection


def design_runs(
    inspections: Sequence[Inspection], preprocess: Preprocess, target: Target, remarks: Remarks
) -> tuple[list[tuple[Run, RunDesign]], list[tuple[Run, str]]]:
    """The runs that give samples, and the others with the reason."""
    controls = shared_controls([inspection.confounds for inspection in inspections])
    designed, undecoded = [], []
    for inspection in inspections:
        with remarks.collecting():
            run = with_regressors(inspection.run, inspection.confounds, preprocess)
            roles = with_conditions(run.roles, inspection.trials, target)
            run = run.model_copy(update={"roles": roles})
            timeline = make_timeline(run, inspection.confounds, preprocess)
            events = encode(inspection.trials, target, roles)
            recipe = make_recipe(run, timeline, events, target)
            design = recipe.design
            if len(design.values):
                _check_freedom(run, recipe, target)
                _check_mixing(design, target)
            _note_tables(inspection, run, target, remarks)
            if reason := _why_undecodable(design, target):
                remarks.dropped.append((run.name, reason))
                undecoded.append((run, reason))
                continue
            _note_gaps(run, recipe, target, remarks)
            remarks.dropped += _lost_trials(inspection, events, recipe, target)
            update = {"controls": controls, "n_samples": len(design.times)}
            designed.append((run.model_copy(update=update), design))
    return designed, undecoded


def _check_freedom(run: Run, recipe: Recipe, target: Target) -> None:
    timeline = recipe.timeline
    counts = {
        "for drift": timeline.drift.shape[1],
        "confounds": timeline.confounds.shape[1],
        "trials": len(recipe.pick) if target.estimator == "lsa" else 0,
    }
    if sum(counts.values()) + LEAST_FREEDOM > len(timeline.kept):
        parts = ", ".join(f"{count} {what}" for what, count in counts.items() if count)
        raise InputError(
            f"{run.image}: {sum(counts.values())} regressors ({parts}) leave nothing of its "
            f"{len(timeline.kept)} usable volumes (of {run.n_volumes}). Use fewer confounds, a "
            "lower high_pass, less scrubbing or the lss estimator, or leave the run out."
        )


def _check_mixing(design: RunDesign, target: Target) -> None:
    """A sample that mixes trials belongs to no one side, and to no one held-out value."""
    if target.samples == "volume" and target.hrf:
        mixed, what = np.zeros(len(design.values), int), "each volume mixes the trials of its run"
    elif target.samples == "block":
        mixed, what = design.blocks, "each sample is the mean of a block"
    else:
        return
    for key, role in (
        ("cv.train or cv.test", design.roles.sides),
        ("cv.hold_out", design.roles.held),
    ):
        if role and len(set(zip(mixed, role, strict=True))) > len(set(mixed)):
            raise InputError(
                f"{design.run}: {what}, but {key} parts them. Write `target: {{samples: trial}}`."
            )


def _why_undecodable(design: RunDesign, target: Target) -> str | None:
    if not len(design.values):
        return "it has no event to decode"
    if not len(design.times):
        return "none of its events has a usable volume"
    if target.kind == "continuous" and target.centre and not np.ptp(design.values):
        return "its value never changes, so nothing is left after centring (see target.centre)"
    return None


def _lost_trials(
    inspection: Inspection, events: Events, recipe: Recipe, target: Target
) -> Iterator[tuple[str, str]]:
    run, trials = inspection.run, inspection.trials
    unseen = unseen_trials(recipe.timeline, run.tr, events, target)
    # Of rows that repeat each other one stays, so nothing is lost.
    decoded_at = events.onset[~np.isnan(events.value)]
    clashing = coinciding(trials, values_of(trials, target)) & ~np.isin(events.onset, decoded_at)
    # The trials of a block stand for each other.
    design, seen = recipe.design, ~unseen[~np.isnan(events.value)]
    sampled = design.blocks if design.trial is None else design.blocks[design.trial]
    crowded = seen & ~np.isin(design.blocks, sampled)
    counts = {
        "each volume is nearer to another trial; see target.samples": crowded.sum(),
        "the response falls outside the scan, or on volumes that are left out": unseen.sum(),
        "events at the same time have different values": clashing.sum(),
    }
    for reason, count in counts.items():
        if count:
            yield f"{count} {'trial' if count == 1 else 'trials'} of {run.name}", reason


def _note_tables(inspection: Inspection, run: Run, target: Target, remarks: Remarks) -> None:
    if coinciding(inspection.trials, values_of(inspection.trials, target)).any():
        remarks.note(
            "Events with the same onset and duration count once, or not at all if their values "
            "differ; target.query can select one of them",
            run.name,
            answer="decoding",
        )
    for name in sorted(set(map(base_of, run.regressors)) & set(inspection.confounds)):
        if not np.isfinite(inspection.confounds[name][1:]).all():
            remarks.note(f"Gaps in the confound '{name}' are interpolated", run.name)


def _note_gaps(run: Run, recipe: Recipe, target: Target, remarks: Remarks) -> None:
    design = recipe.design
    if len(recipe.timeline.kept) < run.n_volumes:
        remarks.note("Volumes that are not steady, or are scrubbed, are left out", run.name)
    if target.classes:
        sampled = set(design.targets(design.values))
        for name in (name for index, name in enumerate(target.classes) if index not in sampled):
            remarks.note(f"There is no sample of '{name}'", run.name, answer="decoding")
