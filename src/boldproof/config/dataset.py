"""Where a study's fMRI runs are."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from boldproof.config.base import Settings, UserPath, as_list
from boldproof.core.runs import Check

LONGEST_TR = 30.0
"""Seconds. A longer repetition time was given in milliseconds."""


Labels = Annotated[tuple[str, ...], BeforeValidator(as_list)]
Checks = Annotated[tuple[Check, ...], BeforeValidator(as_list)]
RepetitionTime = Annotated[float, Field(gt=0, le=LONGEST_TR)]


class BidsDataset(Settings):
    """A BIDS folder, raw or with derivatives such as fMRIPrep's."""

    kind: Literal["bids"] = "bids"
    path: UserPath
    """The folder that holds the `sub-*` folders with the events."""
    derivatives: UserPath | None = None
    """The folder of preprocessed images, masks and confounds, absolute or relative to `path`.
    It is found by itself when there is one; `none` uses the raw images alone."""
    task: Labels = ()
    """The task, or several to pool. Needed when more than one has events."""
    subject: Labels = ()
    """The subjects to use; all by default."""
    session: Labels = ()
    """The sessions to use; all by default. A subject's sessions are pooled."""
    run: Labels = ()
    """The run numbers to use; all by default."""
    acquisition: Labels = ()
    """The `acq` labels to use; all by default."""
    space: str | None = None
    """The space of the images; `native` for those that name none. Needed when there are several."""
    cohort: str | None = None
    """The `cohort` label of a template with several age groups. Needed when there are several."""
    resolution: str | None = None
    """The `res` label of the images. Needed when there are several."""
    echo: str | None = None
    """The echo to use. Needed when a run has several and no combined image."""
    reconstruction: str | None = None
    """The `rec` label of the images. Needed when there are several."""
    description: str | None = None
    """The `desc` label of the images; `preproc` where there is one."""
    exclude: Labels = ()
    """Runs to leave out, each by parts of its name, such as `sub-03` or `sub-05_run-2`."""
    tr: RepetitionTime | None = None
    """The repetition time in seconds, overruling sidecars and headers."""
    checked: Checks = ()
    """What you have checked yourself, so that signs against it do not stop the study: the
    `alignment` of runs and regions, the `timing` of events, the `length` of preprocessed runs."""

    @model_validator(mode="before")
    @classmethod
    def _read_fmripreps_spelling(cls, given: Any) -> Any:
        """A space may be written as fMRIPrep takes it, such as `MNIInfant:cohort-2:res-1`."""
        if not isinstance(given, dict) or not isinstance(given.get("space"), str):
            return given
        space, *parts = re.split(r"[:_](?=cohort-|res-)", given["space"])
        keys = {"cohort": "cohort", "res": "resolution"}
        named = {keys[key]: label for key, label in (part.split("-", 1) for part in parts)}
        return {**named, **given, "space": space}


class ListedRun(Settings):
    """One 4-D image and its tables."""

    image: UserPath
    """A 4-D image: NIfTI, Analyze or AFNI's `.HEAD`."""
    events: UserPath | Annotated[dict[str, UserPath], Field(min_length=1)]
    """A table with `onset` and `duration` in seconds, and the column to decode. Or one file a
    condition, such as `{face: face.txt, house: house.txt}`, with FSL's three columns: onset,
    duration and weight."""
    subject: str = "01"
    """Letters and digits that name the subject."""
    confounds: UserPath | None = None
    """A table with one row a volume, or the motion parameters of SPM (`rp_*.txt`), FSL (`*.par`)
    or AFNI (`*.1D`)."""
    mask: UserPath | None = None
    """A brain mask."""

    @property
    def files(self) -> list[Path]:
        conditions = self.events.values() if isinstance(self.events, dict) else ()
        return [*(value for _, value in self if isinstance(value, Path)), *conditions]


class ListedDataset(Settings):
    """A plain list of runs, for studies that are not in BIDS."""

    kind: Literal["runs"] = "runs"
    runs: Annotated[tuple[ListedRun, ...], Field(min_length=1)]
    """The runs, each subject's in the order they were acquired."""
    path: UserPath = Path()
    """The folder at which the runs' relative paths start."""
    tr: RepetitionTime | None = None
    """The repetition time in seconds; by default from a `.json` beside the image, or its header."""
    start_time: float | None = None
    """The time of the first volume on the events' clock, such as the reference time of
    slice-timing correction; by default `StartTime` from a `.json` beside the image, or 0."""
    space: str | None = None
    """The name of the images' space, such as `MNI152NLin2009cAsym`."""
    exclude: Labels = ()
    """Runs to leave out, by the names that `check` gives them, such as `sub-01_run-02`."""
    checked: Checks = ()
    """What you have checked yourself, so that signs against it do not stop the study: the
    `alignment` of runs and regions, or the `timing` of events."""

    def locate(self, file: Path) -> Path:
        return (self.path / file).absolute()
