"""One run's headers and tables, read and checked."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from boldproof.config.dataset import BidsDataset, ListedDataset
from boldproof.config.preprocess import Preprocess
from boldproof.datasets.checking import timing
from boldproof.datasets.cleaning import presets
from boldproof.datasets.cleaning.confounds import (
    FD,
    Confounds,
    base_of,
    read_confounds_table,
    scrub_limits,
)
from boldproof.datasets.reading.nifti import UNPLACED, open_image, open_volume, states_sides
from boldproof.datasets.reading.sidecars import read_metadata
from boldproof.datasets.reading.tables import plain
from boldproof.datasets.remarks import Remarks
from boldproof.datasets.runs import Run, RunFiles
from boldproof.datasets.targets.events import Trials
from boldproof.errors import InputError
from boldproof.injection.fmri.quality import MOTION, NOT_STEADY

CONTROLS = (*MOTION, FD)


@dataclass(frozen=True)
class Survey:
    run: Run
    trials: Trials
    confounds: Confounds
    """Only the columns that cleaning and the controls could need."""


def survey_run(
    source: RunFiles,
    trials: Trials | None,
    dataset: BidsDataset | ListedDataset,
    preprocess: Preprocess,
    remarks: Remarks,
) -> Survey | None:
    """None if a file cannot be used. Every file is tried, and `remarks` gets the problems."""
    run = remarks.attempt(_describe, source, dataset, preprocess, remarks)
    if run is None:
        return None
    if run.mask:
        remarks.attempt(open_volume, run.mask)
    if trials and len(trials.onset):
        remarks.attempt(timing.check_clock, trials, run, remarks)
    confounds = remarks.attempt(_read_confounds, run, preprocess)
    return Survey(run, trials, confounds) if trials and confounds is not None else None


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
        remarks.note(UNPLACED, source.name)
    metadata = read_metadata(source.sidecars)
    tr = dataset.tr or timing.repetition_time(source, metadata, image.header, remarks)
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
        start_time=timing.start_time(source, metadata, tr, remarks) if start is None else start,
        n_volumes=int(shape[3]),
        shape=(int(shape[0]), int(shape[1]), int(shape[2])),
        affine=image.affine.tolist(),
        space=source.space,
    )


def _is_blank(path: Path | None) -> bool:
    """Whether a file is empty, or a link to content that was never fetched."""
    return bool(path and (not path.stat().st_size if path.exists() else path.is_symlink()))


def _read_confounds(run: Run, preprocess: Preprocess) -> Confounds:
    if run.confounds is None:
        return {}
    table = read_confounds_table(run.confounds, run.n_volumes)
    names = [plain(name) for name in table.names]
    wanted = {*CONTROLS, *presets.TISSUES, "std_dvars"}
    if preprocess.confounds != "auto":
        regressors = presets.regressor_names(preprocess.confounds, names, run.confounds, run.image)
        wanted |= {*regressors, *map(base_of, regressors)}
    return {
        plain(name): table.numbers(name)
        for name in table.names
        if plain(name) in wanted or plain(name).startswith(NOT_STEADY)
    }


def with_regressors(survey: Survey, preprocess: Preprocess) -> Run:
    """The run with the names of its confounds, for settings that are resolved."""
    run, limits = survey.run, scrub_limits(preprocess.scrub)
    if run.confounds is None:
        if preprocess.confounds != "none" or limits:
            raise InputError(
                f"{run.image} has no confounds table, which preprocess.confounds "
                f"({preprocess.confounds}) or preprocess.scrub needs. Supply it, leave the run "
                "out, or set preprocess.confounds to none."
            )
        return run
    names = list(survey.confounds)
    for name in limits:
        presets.matching(name, names, run.confounds)
    regressors = presets.regressor_names(preprocess.confounds, names, run.confounds, run.image)
    for name in [*regressors, *limits]:
        if np.isnan(survey.confounds.get(base_of(name), 0)).all():
            raise InputError(
                f"{run.confounds}: column '{name}' holds nothing but n/a. "
                "Fill it, or list other columns in preprocess.confounds."
            )
    return run.model_copy(update={"regressors": regressors})
