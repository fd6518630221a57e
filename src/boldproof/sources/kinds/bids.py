"""Finds the runs of a BIDS dataset, and the side files of each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from boldproof.config.dataset import BidsDataset
from boldproof.core.remarks import Remarks
from boldproof.core.runs import RunFiles
from boldproof.errors import InputError
from boldproof.sources.bids.folders import has_subjects, raw_root
from boldproof.sources.bids.layout import EVENTS, IMAGE, BidsFile, Layout, most_particular
from boldproof.sources.bids.pipelines import choose_pipeline
from boldproof.sources.bids.selection import (
    EXCLUDED,
    Ambiguous,
    choose_versions,
    is_excluded,
    run_filter,
    unknown_exclusion,
    wanted_subjects,
)

FIRST_VERSION = {"echo": "1", "part": "mag"}
"""An image that combines echoes has the timing of the first."""


@dataclass(frozen=True)
class Folders:
    """The raw folder and, after it, the derivatives if there are any."""

    layouts: tuple[Layout, ...]

    @cached_property
    def images(self) -> list[BidsFile]:
        return self.layouts[-1].of_runs(IMAGE) or self.layouts[0].of_runs(IMAGE)

    @cached_property
    def acquisitions(self) -> list[BidsFile]:
        """Every file that shows that a run took place."""
        layouts = self.layouts
        return [f for kind in (IMAGE, EVENTS) for layout in layouts for f in layout.of_runs(kind)]

    def inherited(self, image: BidsFile, kind: str) -> list[BidsFile]:
        return [f for layout in self.layouts for f in layout.inherited(image, kind)]

    def beside(self, image: BidsFile, kind: str, desc: str) -> list[BidsFile]:
        files = (file for layout in self.layouts for file in layout.beside(image, kind))
        return [file for file in files if file.entities.get("desc") == desc]

    def tasks_with_events(self) -> list[str]:
        images = (image for image in self.images if self.inherited(image, EVENTS))
        return sorted({image.entities["task"] for image in images if "task" in image.entities})


def open_folders(dataset: BidsDataset) -> Folders:
    raw = raw_root(dataset.path)
    if not raw.is_dir():
        raise InputError(f"dataset.path: there is no folder {raw}. Check the path.")
    pipeline = choose_pipeline(dataset)
    if not pipeline and not has_subjects(raw):
        raise InputError(
            f"dataset.path: {raw} has no sub-* folders, so it is not the top of a BIDS dataset. "
            "For images in another layout, list them in a dataset of kind runs."
        )
    return Folders((Layout(raw), pipeline) if pipeline else (Layout(raw),))


def find_bids_runs(dataset: BidsDataset, remarks: Remarks) -> list[RunFiles]:
    folders = open_folders(dataset)
    if not folders.images:
        raise InputError(
            f"There is no sub-*/func/*_bold.nii[.gz] in {folders.layouts[-1].root}. If the images "
            "lie apart from the events, name their folder in dataset.derivatives. Surface and "
            "CIFTI files are not read."
        )
    dataset = dataset.model_copy(update={"task": dataset.task or _only_task(folders, remarks)})
    is_wanted = run_filter(dataset, folders.acquisitions)
    _check_exclusions(dataset.exclude, folders.acquisitions)
    images = choose_versions(dataset, list(filter(is_wanted, folders.images)))
    acquisitions = list(filter(is_wanted, folders.acquisitions))
    remarks.dropped += _without_image(acquisitions, images, folders)
    remarks.dropped += _without_runs(dataset, acquisitions, folders)
    misnamed = (path for layout in folders.layouts for path in layout.misnamed)
    remarks.dropped += [(path.name, "its name does not follow BIDS") for path in misnamed]
    if not any("desc" in image.entities or "space" in image.entities for image in images):
        text = "The images are used as they are, with no motion correction or registration"
        remarks.note(text, answer="decoding")
    sources = []
    for image in images:
        if any(is_excluded(image.entities, pattern) for pattern in dataset.exclude):
            remarks.dropped.append((image.run_name, EXCLUDED))
        elif events := most_particular(folders.inherited(image, EVENTS)):
            sources.append(_source(image, events, folders))
        else:
            remarks.dropped.append((image.run_name, "it has no events file"))
    return sources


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


def _check_exclusions(patterns: Sequence[str], files: Sequence[BidsFile]) -> None:
    for pattern in patterns:
        if not any(is_excluded(file.entities, pattern) for file in files):
            raise unknown_exclusion(pattern, files[0].run_name)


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
    lacking = wanted_subjects(dataset, subjects) - {file.entities["sub"] for file in acquisitions}
    reason = "it has no run that fits the dataset's task and filters"
    return [(f"sub-{subject}", reason) for subject in sorted(lacking)]


def _source(image: BidsFile, events: Path, folders: Folders) -> RunFiles:
    tables = [
        *folders.beside(image, "timeseries.tsv", "confounds"),
        *folders.beside(image, "regressors.tsv", "confounds"),
    ]
    brain = replace(image, entities={**image.entities, "desc": "brain"})
    masks = _in_space_of(image, folders.inherited(brain, "mask.nii"))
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
    )


def _in_space_of(image: BidsFile, files: list[BidsFile]) -> list[BidsFile]:
    return [file for file in files if file.space == image.space]


def _anatomy(image: BidsFile, layout: Layout) -> Path | None:
    """fMRIPrep names no space in the T1w image that defines the space `T1w`."""
    fitting = (
        file.path
        for file in layout.anatomies(image)
        if (file.space or "T1w") == image.space and file.entities.get("desc") == "preproc"
    )
    return next((path for path in fitting if path.exists() and path.stat().st_size), None)
