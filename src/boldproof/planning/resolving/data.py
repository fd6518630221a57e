"""What a study's dataset holds, found without reading any voxel."""

import math
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from boldproof.config.dataset import BidsDataset, ListedDataset
from boldproof.config.preprocess import Preprocess
from boldproof.config.rows import ArraysDataset, ImagesDataset
from boldproof.config.simulation import SimulatedDataset
from boldproof.config.study import Study
from boldproof.config.target import Target
from boldproof.core.design import RunDesign
from boldproof.core.remarks import Note
from boldproof.core.runs import Run
from boldproof.errors import InputError
from boldproof.files import partial_of
from boldproof.inference.folds import parse_method
from boldproof.names import digest
from boldproof.planning.cache.code import CodeIndex
from boldproof.planning.guard import absolute, claim
from boldproof.prepare.masking.regions import read_brain_mask
from boldproof.prepare.rows import rows_to_samples
from boldproof.reading.nifti import UNPLACED, open_image, states_sides
from boldproof.sources.checking.inventory import take_inventory
from boldproof.sources.kinds.arrays import label_arrays
from boldproof.sources.kinds.images import files_of, label_images, mask_of

# The brain's usual share of an image, for estimates made before there is a mask.
BRAIN_SHARE = 0.3


@dataclass(frozen=True)
class Data:
    preprocess: Preprocess
    target: Target
    """With no choice left open."""
    designs: list[RunDesign]
    n_features: int
    is_counted: bool
    """Whether `n_features` was counted, as in a mask, and not estimated from the images' size."""
    runs: list[Run] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    """The files of a dataset that has no runs."""
    dropped: list[tuple[str, str]] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    has_grid: bool = True


def find_data(study: Study) -> Data:
    dataset = study.dataset
    if isinstance(dataset, ArraysDataset | ImagesDataset):
        return _find_rows(dataset, study)
    if isinstance(dataset, SimulatedDataset):
        dataset = _simulated(dataset, study)
    return _find_runs(dataset, study)


def asks_across(study: Study) -> bool:
    """Whether the study asks for one decoder across its subjects."""
    leaves_subjects_out = bool(study.cv.method) and parse_method(study.cv.method or "")[0] == "lnso"
    if study.cv.subjects == "within" and leaves_subjects_out:
        raise InputError(f"cv: {study.cv.method} decodes across subjects. Remove cv.subjects.")
    return leaves_subjects_out or study.cv.subjects == "across"


def _find_runs(dataset: BidsDataset | ListedDataset, study: Study) -> Data:
    found = take_inventory(dataset, study.preprocess, study.target, asks_across(study))
    voxels = max(_n_voxels(run, found.preprocess.voxel_size) for run in found.runs)
    return Data(
        found.preprocess,
        found.target,
        found.designs,
        n_features=found.n_features or math.ceil(BRAIN_SHARE * voxels),
        is_counted=bool(found.n_features),
        runs=found.runs,
        dropped=found.dropped,
        notes=found.notes,
    )


def _n_voxels(run: Run, voxel_size: float | None) -> float:
    own_volume = abs(np.linalg.det(np.array(run.affine)[:3, :3]))
    return math.prod(run.shape) * (min(1, own_volume / voxel_size**3) if voxel_size else 1)


def _find_rows(dataset: ArraysDataset | ImagesDataset, study: Study) -> Data:
    _refuse_settings_for_runs(dataset, study)
    notes, is_counted = [], True
    if isinstance(dataset, ArraysDataset):
        labels, shape = label_arrays(dataset.path, study.target)
        files, n_features, has_grid = [dataset.path], math.prod(shape), len(shape) in (2, 3)
    else:
        labels, maps = label_images(dataset, study.target, named=())
        files = files_of(maps)
        images, has_grid = [open_image(file) for file in files], True
        grid, mask = (*images[0].shape, 1, 1)[:3], mask_of(dataset)
        n_features, is_counted = math.ceil(BRAIN_SHARE * math.prod(grid)), bool(mask)
        if mask:
            n_features = int(read_brain_mask(mask, grid, images[0].affine).sum())
        files += filter(None, (dataset.path / dataset.table, mask))
        if not all(map(states_sides, images)):
            notes.append(Note(UNPLACED, "regions"))
        if dataset.images:
            first, last = (Path(str(maps[row])).name for row in (0, -1))
            text = f"The table's rows were matched to {first} … {last}, in order."
            notes.append(Note(text, "decoding"))
    if labels.left_out:
        text = f"{labels.left_out} rows have no target, or another class, and were left out."
        notes.append(Note(text))
    dropped = [(f"sub-{name}", "None of its rows has a target.") for name in labels.lost_subjects]
    order = labels.order(dataset.ordered)
    designs = rows_to_samples(np.zeros((len(order), 1)), labels.values, labels, order).runs
    kind = "classes" if labels.classes else "continuous"
    target = study.target.model_copy(
        update={"kind": kind, "classes": tuple(labels.classes) or None}
    )
    return Data(
        study.preprocess,
        target,
        list(designs),
        n_features,
        is_counted,
        files=files,
        dropped=dropped,
        notes=notes,
        has_grid=has_grid,
    )


def _refuse_settings_for_runs(dataset: ArraysDataset | ImagesDataset, study: Study) -> None:
    usable = {"kind", "classes"} | ({"column"} if isinstance(dataset, ImagesDataset) else set())
    unusable = [
        f"target.{key}" for key in study.target.model_dump(exclude=usable, exclude_defaults=True)
    ]
    unusable += [f"preprocess.{key}" for key in study.preprocess.model_dump(exclude_defaults=True)]
    if unusable:
        raise InputError(
            f"A dataset of kind '{dataset.kind}' holds finished samples, so these settings would "
            f"do nothing: {', '.join(unusable)}. Remove them."
        )


def simulated_folder(settings: SimulatedDataset, study: Study) -> Path:
    code = CodeIndex().stamp("boldproof.sources.simulation")
    name = digest(f"{settings.model_dump_json()} {study.seed} {code}")
    return absolute(study.output) / "work" / "simulated" / name


def _simulated(settings: SimulatedDataset, study: Study) -> BidsDataset:
    """Write the simulated study, once, so that it can be read like any other."""
    folder = simulated_folder(settings, study)
    if not folder.exists():
        from boldproof.sources.simulation import simulate

        claim(absolute(study.output))
        simulate(settings, study.seed, partial := partial_of(folder))
        with suppress(OSError):  # Another run has written it meanwhile.
            partial.rename(folder)
    return BidsDataset(path=folder)
