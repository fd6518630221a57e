"""One run's headers and tables, read and checked."""

from dataclasses import dataclass
from pathlib import Path

from boldproof.config.preprocess import Preprocess
from boldproof.config.target import Target
from boldproof.core.remarks import Remarks
from boldproof.core.runs import Run, RunFiles
from boldproof.errors import InputError
from boldproof.prepare.cleaning.confounds import Confounds
from boldproof.prepare.targets.events import Trials
from boldproof.reading.files import read_metadata
from boldproof.reading.nifti import UNPLACED, open_image, open_volume, states_sides
from boldproof.reading.tables import is_blank
from boldproof.sources.checking import timing
from boldproof.sources.checking.clock import check_clock
from boldproof.sources.checking.confounds import needed_confounds
from boldproof.sources.checking.spaces import own_space


@dataclass(frozen=True)
class Inspection:
    run: Run
    trials: Trials
    confounds: Confounds


def inspect_run(
    files: RunFiles,
    trials: Trials | None,
    preprocess: Preprocess,
    target: Target,
    remarks: Remarks,
) -> Inspection | None:
    """None if a file cannot be used. Every file is tried, and `remarks` gets the problems."""
    run = remarks.attempt(_describe, files, preprocess, remarks)
    if run is None:
        return None
    if run.mask:
        remarks.attempt(open_volume, run.mask)
    timing.check_length(run, files, target.onset_shift, remarks)
    if trials:
        _note_empty_conditions(files, remarks)
        remarks.attempt(check_clock, trials, run, target, remarks)
    confounds = remarks.attempt(needed_confounds, run, preprocess)
    return Inspection(run, trials, confounds) if trials and confounds is not None else None


def _describe(files: RunFiles, preprocess: Preprocess, remarks: Remarks) -> Run:
    image = open_image(files.image)
    shape = image.shape
    if len(shape) < 4 or shape[3] < 2 or max(shape[4:], default=1) > 1:
        raise InputError(
            f"{files.image} has shape {shape}, but a run is a 4-D image: x × y × z × time. "
            "Join 3-D volumes into one file, for example with fslmerge -t."
        )
    if not states_sides(image):
        remarks.note(UNPLACED.removesuffix("."), files.name, answer="regions")
    metadata = read_metadata(files.sidecars)
    tr, is_tr_confirmed = timing.repetition_time(files, metadata, image, remarks)
    is_unused = preprocess.confounds == "none" and _is_unfetched(files.confounds)
    return Run(
        subject=files.subject,
        name=files.name,
        image=files.image,
        events=files.events,
        confounds=None if is_unused else files.confounds,
        mask=files.mask if preprocess.mask.brain in ("auto", "supplied") else None,
        region=preprocess.mask.region_of(files.subject),
        anatomy=files.anatomy,
        tr=tr,
        is_tr_confirmed=is_tr_confirmed,
        start_time=timing.start_time(files, metadata, tr, remarks),
        n_volumes=int(shape[3]),
        shape=(int(shape[0]), int(shape[1]), int(shape[2])),
        affine=image.affine.tolist(),
        space=files.space,
        own_space=own_space(files, image),
        checked=files.checked,
    )


def _note_empty_conditions(files: RunFiles, remarks: Remarks) -> None:
    for name, path in files.events.items() if isinstance(files.events, dict) else ():
        if is_blank(path):
            text = f"The file of '{name}' is empty, so that condition is taken not to have occurred"
            remarks.note(text, files.name, answer="decoding")


def _is_unfetched(path: Path | None) -> bool:
    """Whether a file is empty, or a link to content that was never fetched."""
    if path is None:
        return False
    return path.stat().st_size == 0 if path.exists() else path.is_symlink()
