"""Which pipeline's derivatives a study reads, and which pipeline made an image."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from boldproof.config.base import as_list
from boldproof.errors import InputError
from boldproof.reading.files import read_json
from boldproof.sources.bids.layout import IMAGE, Layout, bids_folders, has_subjects
from boldproof.sources.bids.selection import Ambiguous

NO_DERIVATIVES = Path("none")
FMRIPREP = re.compile("fmriprep|nibabies", re.IGNORECASE)
PREPROCESSING = re.compile("fmriprep|nibabies|xcp|c-?pac|halfpipe|preproc", re.IGNORECASE)
WITHOUT_BOLD = re.compile("mriqc|surfer|smriprep|qsi|dmri|dwi|anat|boldproof", re.IGNORECASE)
"""Pipelines whose folders hold no runs, so that nothing is lost if they are empty."""
OLD_NAME = re.compile(r"sub-.*_bold_space-.*_preproc\.nii.*")
"""fMRIPrep's, before version 1.2."""
SURFACE = re.compile(r"sub-.*bold.*\.(func\.gii|dtseries\.nii)")
ARCHIVE = re.compile(r"\.(zip|7z|tar|tgz|tar\.\w+)$")
FMRIPREP_IMAGE = re.compile(r"_desc-(preproc|smoothAROMAnonaggr)_bold\.")


def raw_root(path: Path) -> Path:
    """The folder with the events: `path`, unless that is itself derived from a dataset nearby."""
    path = path.absolute()
    above = [folder.parent for folder in [path, *path.parents][:3] if folder.name == "derivatives"]
    nearby = [path / "sourcedata" / "raw", path / "rawdata", *above]
    patterns = ("*_events.tsv", "sub-*/func/*_events.tsv", "sub-*/ses-*/func/*_events.tsv")
    with_events = (
        folder
        for folder in [path, *nearby]
        if any(any(folder.glob(pattern)) for pattern in patterns)
    )
    return next(with_events, path)


def derivative_roots(path: Path, derivatives: Path | None) -> list[Path]:
    """The folders that could be the study's derivatives."""
    path = path.absolute()
    if derivatives == NO_DERIVATIVES:
        return []
    if derivatives:
        return _pipelines_in(path / derivatives)
    if raw_root(path) != path and has_subjects(path):
        return [path]
    return _pipelines_in(path / "derivatives")


def _pipelines_in(folder: Path) -> list[Path]:
    if has_subjects(folder):
        return [folder]
    # Until version 21, fMRIPrep made a folder of its own name inside its output folder.
    inside = sorted([*folder.glob("[!.]*"), *folder.glob("[!.]*/fmriprep")])
    return [pipeline for pipeline in inside if has_subjects(pipeline)]


def choose_pipeline(path: Path, derivatives: Path | None) -> Layout | None:
    """The derivatives with the images or, failing those, with the raw images' side files."""
    if derivatives == NO_DERIVATIVES:
        return None
    pipelines = [Layout(root) for root in derivative_roots(path, derivatives)]
    useful = [layout for layout in pipelines if layout.of_runs(IMAGE)]
    if not useful:
        useful = [layout for layout in pipelines if _has_side_files(layout)]
        _refuse_falling_back(path, derivatives, [layout.root for layout in pipelines], bool(useful))
    if len(useful) > 1:
        raise Ambiguous("derivatives", (_shortest(layout.root, path) for layout in useful))
    return useful[0] if useful else None


def is_fmripreps(image: Path) -> bool:
    """By its name, unless its folder says which pipeline made it."""
    if not FMRIPREP_IMAGE.search(image.name):
        return bool(OLD_NAME.fullmatch(image.name))
    root = dataset_root(image)
    makers = _makers(root)
    if FMRIPREP.search(f"{root.name} {makers}"):
        return True
    transforms = image.parent.glob("*_to-T1w_mode-image*_xfm.txt")
    return not makers and ("_space-" in image.name or any(transforms))


def dataset_root(file: Path) -> Path:
    """The top of the dataset that holds a file; for a loose file, its folder."""
    return next(p for p in file.parents if not re.fullmatch(r"func|(sub|ses)-\w+", p.name))


def _refuse_falling_back(
    path: Path, derivatives: Path | None, roots: list[Path], has_side_files: bool
) -> None:
    """The raw images must not stand in for preprocessed ones that cannot be read."""
    top = path / derivatives if derivatives else None
    if top and not top.exists() and not top.is_symlink():
        raise InputError(
            f"dataset.derivatives: there is no folder with sub-* folders at {top}. "
            "A relative path starts at dataset.path."
        )
    folder = top or raw_root(path) / "derivatives"
    findings = [*_unread([*roots, folder, *sorted(folder.glob("[!.]*"))])]
    findings += _out_of_reach(folder)
    if top and not has_side_files:
        findings.append(f"{top} has no sub-*/func/*_bold.nii[.gz], confounds or brain masks")
    if findings:
        raise InputError(
            f"The derivatives have no images that can be read: {findings[0]}. To decode the raw "
            "images instead, with no motion correction, write `dataset: {derivatives: none}`."
        )


def _unread(folders: list[Path]) -> Iterator[str]:
    """Signs that one of the folders was meant to hold preprocessed runs."""
    for folder in folders:
        if WITHOUT_BOLD.search(folder.name) or folder.is_file():
            continue
        if folder.is_symlink() or folder.is_dir():
            names = [file.name for place in bids_folders(folder) for file in place.glob("[!.]*")]
            if not names:
                yield f"{folder} is empty. In a DataLad dataset, fetch it with `datalad get`"
            elif any(map(OLD_NAME.fullmatch, names)):
                yield (
                    f"{folder} has the file names of fMRIPrep before 1.2. List its images and "
                    "confounds in a dataset of kind runs"
                )
            elif any(map(SURFACE.fullmatch, names)):
                yield f"{folder} has only surface files. Run the pipeline with a volume space"
            elif _expects_images(folder, names):
                yield f"{folder} has no sub-*/func/*_bold.nii[.gz]. Fetch, unpack or compute them"


def _out_of_reach(folder: Path) -> Iterator[str]:
    """Preprocessed runs that are packed, or lie deeper than they are sought."""
    for path in sorted(folder.glob("[!.]*")):
        if ARCHIVE.search(path.name) and PREPROCESSING.search(path.name):
            yield f"{path} is an archive. Unpack it"
    for above in ("[!.]*/*", "[!.]*/*/*"):
        for place in ("sub-*/func", "sub-*/ses-*/func"):
            for image in folder.glob(f"{above}/{place}/*_desc-preproc_bold.nii*"):
                if not WITHOUT_BOLD.search(image.relative_to(folder).parts[0]):
                    yield f"{dataset_root(image)} lies too deep. Name it in dataset.derivatives"
                    return


def _expects_images(folder: Path, names: list[str]) -> bool:
    is_preprocessing = PREPROCESSING.search(f"{folder.name} {_makers(folder)}")
    return bool(is_preprocessing) or any(re.search(r"preproc_bold\.|_boldref\.", n) for n in names)


def _makers(root: Path) -> str:
    with suppress(InputError):
        description = read_json(root / "dataset_description.json")
        makers = as_list(description.get("GeneratedBy") or description.get("PipelineDescription"))
        return " ".join(str(m.get("Name", "") if isinstance(m, dict) else m) for m in makers or ())
    return ""


def _has_side_files(layout: Layout) -> bool:
    kinds = ("timeseries.tsv", "regressors.tsv", "mask.nii")
    files = (file for kind in kinds for file in layout.of_runs(kind))
    return any(file.entities.get("desc") in ("confounds", "brain") for file in files)


def _shortest(folder: Path, dataset: Path) -> str:
    start = dataset.absolute()
    return str(folder.relative_to(start) if folder.is_relative_to(start) else folder)
