"""Where a dataset's files lie. Quick to import, since a cached inventory is checked with it."""

from pathlib import Path

from boldproof.config.dataset import BidsDataset, ListedDataset
from boldproof.config.preprocess import Preprocess
from boldproof.datasets.reading.files import sidecar_of

SUBJECT = "{subject}"
NO_DERIVATIVES = Path("none")


def region_of(preprocess: Preprocess, subject: str) -> Path | None:
    region = preprocess.mask.region
    return region and Path(str(region).replace(SUBJECT, subject)).expanduser().absolute()


def has_subjects(folder: Path) -> bool:
    return any(path.is_dir() for path in folder.glob("sub-*"))


def raw_root(path: Path) -> Path:
    """The folder with the events: `path`, unless that is itself derived from a dataset nearby."""
    path = path.expanduser().absolute()
    above = [folder.parent for folder in [path, *path.parents][:3] if folder.name == "derivatives"]
    nearby = [path / "sourcedata" / "raw", path / "rawdata", *above]
    patterns = ("*_events.tsv", "sub-*/func/*_events.tsv", "sub-*/ses-*/func/*_events.tsv")
    with_events = (
        folder
        for folder in [path, *nearby]
        if any(any(folder.glob(pattern)) for pattern in patterns)
    )
    return next(with_events, path)


def derivative_roots(dataset: BidsDataset) -> list[Path]:
    """The folders that could be the study's derivatives."""
    path = dataset.path.expanduser().absolute()
    if dataset.derivatives == NO_DERIVATIVES:
        return []
    if dataset.derivatives:
        return _pipelines_in(path / dataset.derivatives.expanduser())
    if raw_root(path) != path and has_subjects(path):
        return [path]
    return _pipelines_in(path / "derivatives")


def _pipelines_in(folder: Path) -> list[Path]:
    if has_subjects(folder):
        return [folder]
    # Until version 21, fMRIPrep made a folder of its own name inside its output folder.
    inside = sorted([*folder.glob("[!.]*"), *folder.glob("[!.]*/fmriprep")])
    return [pipeline for pipeline in inside if has_subjects(pipeline)]


def watched_folders(dataset: BidsDataset | ListedDataset, preprocess: Preprocess) -> list[Path]:
    """The files, and the folders whose direct entries, an inventory depends on."""
    region = region_of(preprocess, "*")
    regions = (
        sorted(Path(region.anchor).glob(str(region.relative_to(region.anchor)))) if region else []
    )
    if isinstance(dataset, ListedDataset):
        described = [file for run in dataset.runs for file in (run.image, run.confounds) if file]
        others = (file for run in dataset.runs for file in (run.events, run.mask))
        files = (*described, *map(sidecar_of, described), *others)
        return regions + [(dataset.path / file).expanduser().absolute() for file in files if file]
    roots = [raw_root(dataset.path), *derivative_roots(dataset)]
    return regions + [folder for root in roots for folder in bids_folders(root)]


def bids_folders(root: Path) -> list[Path]:
    """The folders of a dataset that can hold a run's images and side files."""
    subjects = [path for path in sorted(root.glob("sub-*")) if path.is_dir()]
    sessions = [path for subject in subjects for path in sorted(subject.glob("ses-*"))]
    data = [folder / kind for folder in subjects + sessions for kind in ("func", "anat")]
    return [folder for folder in (root, *subjects, *sessions, *data) if folder.is_dir()]
