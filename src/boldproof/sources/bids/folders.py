"""The folders of a BIDS dataset. Quick to import, since every start of a study lists them."""

from pathlib import Path

from boldproof.config.dataset import BidsDataset

NO_DERIVATIVES = Path("none")


def has_subjects(folder: Path) -> bool:
    return any(path.is_dir() for path in folder.glob("sub-*"))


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


def derivative_roots(dataset: BidsDataset) -> list[Path]:
    """The folders that could be the study's derivatives."""
    path = dataset.path.absolute()
    if dataset.derivatives == NO_DERIVATIVES:
        return []
    if dataset.derivatives:
        return _pipelines_in(path / dataset.derivatives)
    if raw_root(path) != path and has_subjects(path):
        return [path]
    return _pipelines_in(path / "derivatives")


def _pipelines_in(folder: Path) -> list[Path]:
    if has_subjects(folder):
        return [folder]
    # Until version 21, fMRIPrep made a folder of its own name inside its output folder.
    inside = sorted([*folder.glob("[!.]*"), *folder.glob("[!.]*/fmriprep")])
    return [pipeline for pipeline in inside if has_subjects(pipeline)]


def bids_folders(root: Path) -> list[Path]:
    """The folders of a dataset that can hold a run's images and side files."""
    subjects = [path for path in sorted(root.glob("sub-*")) if path.is_dir()]
    sessions = [path for subject in subjects for path in sorted(subject.glob("ses-*"))]
    data = [folder / kind for folder in subjects + sessions for kind in ("func", "anat")]
    return [folder for folder in (root, *subjects, *sessions, *data) if folder.is_dir()]
