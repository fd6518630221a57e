"""The user's files that a study rests on. Quick to import, since every start checks them."""

from collections.abc import Iterable
from pathlib import Path

from boldproof.config.dataset import BidsDataset, ListedDataset
from boldproof.config.preprocess import Mask
from boldproof.config.rows import ArraysDataset, ImagesDataset
from boldproof.config.study import Dataset
from boldproof.core.runs import Run
from boldproof.reading.files import parts_of, sidecar_of
from boldproof.sources.bids.folders import bids_folders, derivative_roots, raw_root


def files_read(runs: Iterable[Run]) -> list[Path]:
    """Each file that a job opens by name, once."""
    return list(dict.fromkeys(file for run in runs for file in (*run.files, run.anatomy) if file))


def on_disk(files: Iterable[Path]) -> list[Path]:
    """The named files, and the other parts of those that are stored in several, once each."""
    parts = (part for file in files for part in parts_of(file) if part == file or part.exists())
    return list(dict.fromkeys(parts))


def watched_paths(dataset: Dataset, mask: Mask) -> list[Path]:
    """The files, and the folders whose direct entries, decide what a study finds.

    They are known from its settings alone, and need not exist.
    """
    return [*_regions(mask), *_places(dataset)]


def _regions(mask: Mask) -> list[Path]:
    if (pattern := mask.region_of("*")) is None:
        return []
    return sorted(Path(pattern.anchor).glob(str(pattern.relative_to(pattern.anchor))))


def _places(dataset: Dataset) -> list[Path]:
    match dataset:
        case BidsDataset():
            roots = [raw_root(dataset.path), *derivative_roots(dataset)]
            return [folder for root in roots for folder in bids_folders(root)]
        case ListedDataset():
            files = [dataset.locate(file) for run in dataset.runs for file in run.files]
            return [*files, *map(sidecar_of, files)]
        case ArraysDataset():
            return [dataset.path]
        case ImagesDataset() if dataset.images:
            return sorted(dataset.path.glob(dataset.images))
    return []
