"""The runs of a BIDS dataset, and the side files of each."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import model_validator

from boldproof.config.base import UserPath
from boldproof.config.dataset import Checks, Labels, RepetitionTime
from boldproof.core.remarks import Remarks
from boldproof.core.runs import Logged, RunFiles
from boldproof.errors import InputError
from boldproof.names import PARTICIPANTS
from boldproof.sources.bids.layout import (
    EVENTS,
    IMAGE,
    BidsFile,
    Folders,
    Layout,
    bids_folders,
    has_subjects,
    most_particular,
)
from boldproof.sources.bids.pipelines import choose_pipeline, derivative_roots, raw_root
from boldproof.sources.bids.selection import (
    EXCLUDED,
    Ambiguous,
    choose_versions,
    is_excluded,
    require_exclusions_fit,
    run_filter,
    wanted_subjects,
)
from boldproof.sources.source import Inventory, Request, Source

FIRST_VERSION = {"echo": "1", "part": "mag"}
"""An image that combines echoes has the timing of the first."""


class BidsDataset(Source):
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

    def take_inventory(self, request: Request) -> Inventory:
        from boldproof.sources.checking.inventory import check_runs

        remarks, people = Remarks(), raw_root(self.path) / PARTICIPANTS
        return check_runs(self.find_runs(remarks), request, remarks, people, self._logged)

    def _logged(self) -> list[Logged]:
        """The runs of its tasks that have events of their own, whatever its other filters."""
        files = _open_folders(self).layouts[0].of_runs(EVENTS)
        of_task = run_filter(BidsDataset(path=self.path, task=self.task), files)
        runs = {
            f.run_name: Logged(f.entities["sub"], f.run_name, f.path) for f in files if of_task(f)
        }
        return list(runs.values())

    def watched_paths(self) -> list[Path]:
        return [folder for root in self._roots() for folder in bids_folders(root)]

    def bids_roots(self) -> set[Path]:
        return {root.resolve() for root in (self.path, *self._roots())}

    def find_runs(self, remarks: Remarks, stand_in: Path | None = None) -> list[RunFiles]:
        """Runs that have no events are left out, unless there is a `stand_in` for those."""
        folders = _open_folders(self)
        if not folders.images:
            raise InputError(
                f"There is no sub-*/func/*_bold.nii[.gz] in {folders.layouts[-1].root}. If the "
                "images lie apart from the events, name their folder in dataset.derivatives. "
                "Surface and CIFTI files are not read."
            )
        task = self.task or (() if stand_in else _only_task(folders, remarks))
        dataset = self.model_copy(update={"task": task})
        is_wanted = run_filter(dataset, folders.acquisitions)
        require_exclusions_fit(
            self.exclude, [(f.run_name, f.entities) for f in folders.acquisitions]
        )
        images = choose_versions(dataset, list(filter(is_wanted, folders.images)))
        acquisitions = list(filter(is_wanted, folders.acquisitions))
        remarks.dropped += _without_image(acquisitions, images, folders)
        remarks.dropped += _without_runs(dataset, acquisitions, folders)
        misnamed = (path for layout in folders.layouts for path in layout.misnamed)
        remarks.dropped += [(path.name, "its name does not follow BIDS") for path in misnamed]
        if not any("desc" in image.entities or "space" in image.entities for image in images):
            text = "The images are used as they are, with no motion correction or registration"
            remarks.note(text, answer="decoding")
        runs = []
        for image in images:
            if is_excluded(image.entities, self.exclude):
                remarks.dropped.append((image.run_name, EXCLUDED))
            elif events := most_particular(folders.inherited(image, EVENTS)) or stand_in:
                runs.append(_files_of(image, events, folders, self))
            else:
                remarks.dropped.append((image.run_name, "it has no events file"))
        return runs

    def _roots(self) -> list[Path]:
        return [raw_root(self.path), *derivative_roots(self.path, self.derivatives)]


def _open_folders(dataset: BidsDataset) -> Folders:
    raw = raw_root(dataset.path)
    if not raw.is_dir():
        raise InputError(f"dataset.path: there is no folder {raw}. Check the path.")
    pipeline = choose_pipeline(dataset.path, dataset.derivatives)
    if not pipeline and not has_subjects(raw):
        raise InputError(
            f"dataset.path: {raw} has no sub-* folders, so it is not the top of a BIDS dataset. "
            "For images in another layout, list them in a dataset of kind runs."
        )
    return Folders((Layout(raw), pipeline) if pipeline else (Layout(raw),))


def _only_task(folders: Folders, remarks: Remarks) -> tuple[str, ...]:
    tasks = folders.tasks_with_events()
    if len(tasks) > 1:
        raise Ambiguous("task", tasks)
    if not any(folders.inherited(image, EVENTS) for image in folders.images):
        raise InputError(
            f"No run has a *_events.tsv in {folders.layouts[0].root}. dataset.path should be the "
            "raw BIDS folder, with the events, and dataset.derivatives the preprocessed one."
        )
    for task in sorted({image.entities.get("task", "") for image in folders.images} - {"", *tasks}):
        remarks.note(f"The task '{task}' is left out, as it has no events")
    return tuple(tasks)


def _without_image(
    acquisitions: Sequence[BidsFile], images: Sequence[BidsFile], folders: Folders
) -> list[tuple[str, str]]:
    covered = {image.identity for image in images}
    used = {file.path for image in images for file in folders.inherited(image, EVENTS)}
    lacking = {
        file.identity: file.run_name
        for file in acquisitions
        if file.identity not in covered and file.path not in used
    }
    reason = f"{folders.layouts[-1].root.name} has no image of it that fits the dataset's settings"
    return [(name, reason) for name in sorted(lacking.values())]


def _without_runs(
    dataset: BidsDataset, acquisitions: Sequence[BidsFile], folders: Folders
) -> list[tuple[str, str]]:
    subjects = {subject for layout in folders.layouts for subject in layout.subjects}
    lacking = wanted_subjects(dataset.subject, subjects) - {
        file.entities["sub"] for file in acquisitions
    }
    reason = "it has no run that fits the dataset's task and filters"
    return [(f"sub-{subject}", reason) for subject in sorted(lacking)]


def _files_of(image: BidsFile, events: Path, folders: Folders, dataset: BidsDataset) -> RunFiles:
    tables = [
        *folders.beside(image, "timeseries.tsv", "confounds"),
        *folders.beside(image, "regressors.tsv", "confounds"),
    ]
    brain = replace(image, entities={**image.entities, "desc": "brain"})
    masks = [file for file in folders.inherited(brain, "mask.nii") if file.space == image.space]
    first = replace(image, entities={**FIRST_VERSION, **image.entities})
    raw = [file.path for file in folders.layouts[0].beside(image, IMAGE)]
    outliers = (file.path for file in folders.layouts[-1].beside(image, "outliers.tsv"))
    return RunFiles(
        subject=image.entities["sub"],
        name=image.run_name,
        image=image.path,
        events=events,
        confounds=tables[0].path if tables else None,
        mask=next((f.path for f in masks[::-1] if f.entities.get("desc") == "brain"), None),
        anatomy=_anatomy(image, folders.layouts[-1]),
        space=image.space,
        sidecars=tuple(file.path for file in folders.inherited(first, "bold.json")),
        raw_image=raw[0] if raw and image.path not in raw else None,
        outliers=next(outliers, None),
        tr=dataset.tr,
        checked=dataset.checked,
    )


def _anatomy(image: BidsFile, layout: Layout) -> Path | None:
    """fMRIPrep names no space in the T1w image that defines the space `T1w`."""
    fitting = (
        file.path
        for file in layout.anatomies(image)
        if (file.space or "T1w") == image.space and file.entities.get("desc") == "preproc"
    )
    return next((path for path in fitting if path.exists() and path.stat().st_size), None)
