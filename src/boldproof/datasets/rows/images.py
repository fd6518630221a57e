"""One brain map per subject or trial, with a table of targets."""

from pathlib import Path

import numpy as np

from boldproof.affines import same_grid
from boldproof.config.rows import ImagesDataset
from boldproof.config.target import Target
from boldproof.datasets.geometry import Geometry
from boldproof.datasets.masking.regions import read_brain_mask
from boldproof.datasets.reading.nifti import open_volume, read_volume
from boldproof.datasets.reading.tables import Table, read_table
from boldproof.datasets.remarks import Remarks
from boldproof.datasets.rows.labels import RowLabels, label_rows
from boldproof.datasets.rows.map_names import find_groups, find_maps
from boldproof.datasets.targets.labels import class_spellings, column_labels, distinct
from boldproof.datasets.targets.resolution import resolve_kind
from boldproof.errors import InputError
from boldproof.types import AnyArray, Floats


def label_images(dataset: ImagesDataset, target: Target) -> tuple[RowLabels, list[Path]]:
    """The labels, and the file of each labelled row. No map's voxels are read."""
    table = read_table(dataset.path / dataset.table)
    if target.column is None:
        raise InputError(
            f"Set target.column to one of {table.path}'s columns: {', '.join(table.names)}."
        )
    if not len(table):
        raise InputError(f"{table.path} has a header but no rows. Add one for each map.")
    names = find_maps(dataset, table)
    subjects, runs = map(np.array, find_groups(table, names))
    origin = f"{table.path}: the column '{target.column}'"
    labels = label_rows(_targets(table, target.column, target), subjects, runs, target, origin)
    files = [dataset.path / names[row] for row in labels.rows]
    _check_headers(files, dataset)
    return labels, files


def read_images(dataset: ImagesDataset, files: list[Path]) -> tuple[Floats, Geometry]:
    """Maps × the voxels that no map lacks. Packages mark a lack with NaN or with zero."""
    first, affine = read_volume(files[0])
    finite, used = np.ones(first.shape, bool), np.zeros(first.shape)
    background = np.zeros(first.shape, np.float32)
    for file in files:
        volume = read_volume(file)[0]
        finite &= np.isfinite(volume)
        if not np.nan_to_num(volume).any():
            raise InputError(f"{file} holds only zeros or NaN. Replace it, or remove its row.")
        used += volume != 0
        background += np.abs(np.nan_to_num(volume, posinf=0, neginf=0)) / len(files)
    # Within a user's mask, zero is a value like any other.
    if dataset.mask:
        mask = finite & read_brain_mask(dataset.path / dataset.mask, first.shape, affine)
    else:
        mask = finite & (used == len(files))
    if not mask.any():
        raise InputError(
            f"No voxel has a value in all the maps in {dataset.path}. Check that none is "
            "thresholded; if zero is a real value in them, give dataset.mask."
        )
    X = np.array([read_volume(file)[0][mask].astype(np.float32) for file in files])
    return X, Geometry(mask, affine, background, dataset.space)


def _targets(table: Table, column: str, target: Target) -> AnyArray:
    """Numbers for a continuous target; else text, with each class spelt in one way."""
    labels = column_labels(table, column)
    present = set(filter(None, labels))
    if resolve_kind(target, present, column) == "continuous":
        return table.numbers(column)
    named = class_spellings(present, target.classes or distinct(present), table.path)
    return np.array([named.get(label, label) if label else "" for label in labels])


def _check_headers(files: list[Path], dataset: ImagesDataset) -> None:
    remarks = Remarks()
    images = {file: image for file in files if (image := remarks.attempt(open_volume, file))}
    remarks.raise_problems()
    shape, affine = images[files[0]].shape[:3], images[files[0]].affine
    remarks.problems += [
        f"{file} is not on the grid of {files[0].name}. Resample it to that."
        for file, image in images.items()
        if not same_grid(image.shape[:3], image.affine, shape, affine)
    ]
    if dataset.mask:
        remarks.attempt(read_brain_mask, dataset.path / dataset.mask, (*shape, 1)[:3], affine)
    remarks.raise_problems()
