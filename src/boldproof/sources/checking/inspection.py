"""One run's headers and tables, read and checked."""

from dataclasses import dataclass
from pathlib import Path

from boldproof.config.dataset import BidsDataset, ListedDataset
from boldproof.config.preprocess import Preprocess
from boldproof.config.target import Target
from boldproof.core.remarks import Remarks
from boldproof.core.runs import Run, RunFiles
from boldproof.errors import InputError
from boldproof.prepare.cleaning.confounds import (
    Confounds,
)
from boldproof.prepare.targets.events import Trials
from boldproof.reading.nifti import UNPLACED, open_image, open_volume, states_sides
from boldproof.reading.sidecars import read_metadata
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
    source: RunFiles,
    trials: Trials | None,
    dataset: BidsDataset | ListedDataset,
    preprocess: Preprocess,
    target: Target,
    remarks: Remarks,
) -> Inspection | None:
    """None if a file cannot be used. Every file is tried, and `remarks` gets the problems."""
    run = remarks.attempt(_describe, source, dataset, preprocess, remarks)
    if run is None:
        return None
    if run.mask:
        remarks.attempt(open_volume, run.mask)
    timing.check_length(run, source, target.onset_shift, remarks)
    if trials:
        remarks.attempt(check_clock, trials, run, target, remarks)
    confounds = remarks.attempt(needed_confounds, run, preprocess)
    return Inspection(run, trials, confounds) if trials and confounds is not None else None


def _describe(
    source: RunFiles, dataset: BidsDataset | ListedDataset, preprocess: Preprocess, remarks: Remarks
) -> Run:
    image = open_image(source.image)
    shape = image.shape
    if len(shape) < 4 or shape[3] < 2 or max(shape[4:], default=1) > 1:
        raise InputError(
            f"{source.image} has shape {shape}, but a run is a 4-D image: x × y × z × time. "
            "Join 3-D volumes into one file, for example with fslmerge -t."
        )
    if not states_sides(image):
        remarks.note(UNPLACED.removesuffix("."), source.name, answer="regions")
    metadata = read_metadata(source.sidecars)
    tr, is_tr_confirmed = timing.repetition_time(source, dataset.tr, metadata, image, remarks)
    start = dataset.start_time if isinstance(dataset, ListedDataset) else None
    is_unused = preprocess.confounds == "none" and _is_blank(source.confounds)
    return Run(
        subject=source.subject,
        name=source.name,
        image=source.image,
        events=source.events,
        confounds=None if is_unused else source.confounds,
        mask=source.mask if preprocess.mask.brain in ("auto", "supplied") else None,
        region=preprocess.mask.region_of(source.subject),
        anatomy=source.anatomy,
        tr=tr,
        is_tr_confirmed=is_tr_confirmed,
        start_time=timing.start_time(source, metadata, tr, remarks) if start is None else start,
        n_volumes=int(shape[3]),
        shape=(int(shape[0]), int(shape[1]), int(shape[2])),
        affine=image.affine.tolist(),
        space=source.space,
        own_space=own_space(source, image),
        checked=dataset.checked,
    )


def _is_blank(path: Path | None) -> bool:
    """Whether a file is empty, or a link to content that was never fetched."""
    if path is None:
        return False
    return path.stat().st_size == 0 if path.exists() else path.is_symlink()
