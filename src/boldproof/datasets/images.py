"""One brain map per subject or trial, with a table of targets."""

import re
from pathlib import Path

import numpy as np

from boldproof.config.tabular import ImagesDataset
from boldproof.config.target import Target
from boldproof.datasets.geometry import Geometry
from boldproof.datasets.nifti import open_image, read_volume
from boldproof.datasets.regions import read_brain_mask
from boldproof.datasets.rows import RowLabels, label_rows
from boldproof.datasets.runs import same_grid
from boldproof.datasets.tables import Table, read_table
from boldproof.errors import InputError
from boldproof.types import AnyArray, Floats


def label_images(dataset: ImagesDataset, target: Target) -> tuple[RowLabels, list[Path]]:
    """The labels, and the file of each labelled row. Only headers are read."""
    path = dataset.path / dataset.table
    table = read_table(path)
    if target.column is None:
        raise InputError(f"Set target.column to one of {path}'s columns: {', '.join(table.names)}.")
    files = _files(dataset, table, path)
    runs = _names(table, "run", path, np.full(len(table), "1"))
    numbered = np.char.zfill(np.arange(1, len(table) + 1).astype(str), len(str(len(table))))
    subjects = _names(
        table, "subject", path, np.full(len(table), "01") if "run" in table else numbered
    )
    origin = f"{path}: the column '{target.column}'"
    labels = label_rows(_targets(table, target), subjects, runs, target, origin)
    files = [files[row] for row in labels.rows]
    _require_one_grid(files)
    return labels, files


def read_images(dataset: ImagesDataset, files: list[Path]) -> tuple[Floats, Geometry]:
    """Maps × the voxels that no map lacks. Packages mark a lack with NaN or with zero."""
    first, affine = read_volume(files[0])
    finite, used = np.ones(first.shape, bool), np.zeros(first.shape)
    background = np.zeros(first.shape, np.float32)
    for file in files:
        volume = read_volume(file)[0]
        finite &= np.isfinite(volume)
        used += volume != 0
        background += np.abs(np.nan_to_num(volume, posinf=0, neginf=0)) / len(files)
    # Within a user's mask, zero is a value like any other.
    if dataset.mask:
        mask = finite & read_brain_mask(dataset.path / dataset.mask, first.shape, affine)
    else:
        mask = finite & (used == len(files))
    if not mask.any():
        raise InputError(
            f"No voxel has a value in all the maps in {dataset.path}. Check that none is empty or "
            "thresholded; if zero is a real value in them, give dataset.mask."
        )
    X = np.array([read_volume(file)[0][mask].astype(np.float32) for file in files])
    return X, Geometry(mask, affine, background, dataset.space)


def _files(dataset: ImagesDataset, table: Table, path: Path) -> list[Path]:
    if dataset.images is None:
        if "image" not in table:
            raise InputError(
                f"{path} has no 'image' column. Add one that names each row's file, or set "
                "dataset.images to a pattern whose files are in the order of the rows."
            )
        files = [dataset.path / name for name in _names(table, "image", path, np.array([]))]
    else:
        found = (file for file in dataset.path.glob(dataset.images) if file.name[0] != ".")
        files = sorted(found, key=_natural_order)
    if len(files) != len(table):
        raise InputError(
            f"{path} has {len(table)} rows, but '{dataset.images}' matches {len(files)} files in "
            f"{dataset.path}. Correct the pattern, or name the files in an 'image' column."
        )
    if len(set(files)) < len(files):
        repeated = next(file for file in files if files.count(file) > 1)
        raise InputError(f"{path} lists {repeated.name} twice. Give each row its own map.")
    return files


def _natural_order(file: Path) -> list[str | int]:
    return [int(part) if k % 2 else part for k, part in enumerate(re.split(r"(\d+)", str(file)))]


def _names(table: Table, column: str, path: Path, otherwise: AnyArray) -> AnyArray:
    aliases = {"subject": ("participant_id", "subject_id", "participant", "sub")}.get(column, ())
    found = next((name for name in (column, *aliases) if name in table), None)
    if found is None:
        return otherwise
    cells = table.text(found)
    if None in cells:
        raise InputError(f"{path}: row {cells.index(None) + 1} has no {found}. Fill it in.")
    return np.array([str(cell).removeprefix("sub-") if aliases else cell for cell in cells])


def _targets(table: Table, target: Target) -> AnyArray:
    """Numbers are continuous, unless there are just two of them."""
    assert target.column
    if target.kind == "continuous":
        return table.numbers(target.column)
    if target.kind is None and not target.classes and table.is_numeric(target.column):
        numbers = table.numbers(target.column)
        if len(np.unique(numbers[~np.isnan(numbers)])) > 2:
            return numbers
    return np.array([cell or "" for cell in table.text(target.column)])


def _require_one_grid(files: list[Path]) -> None:
    first = open_image(files[0])
    for file in files[1:]:
        image = open_image(file)
        if not same_grid(image.shape[:3], image.affine, first.shape[:3], first.affine):
            raise InputError(f"{file} is not on the grid of {files[0].name}. Resample it to that.")
