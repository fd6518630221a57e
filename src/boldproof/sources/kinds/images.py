"""One brain map per subject or trial, with a table of targets."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np

from boldproof.affines import same_grid
from boldproof.config.rows import ImagesDataset
from boldproof.config.target import Target
from boldproof.core.remarks import Remarks
from boldproof.core.space import Space
from boldproof.errors import InputError
from boldproof.prepare.masking.regions import read_brain_mask, require_position
from boldproof.prepare.rows import RowLabels, label_rows
from boldproof.prepare.targets.labels import class_spellings, column_labels, distinct
from boldproof.prepare.targets.resolution import resolve_kind
from boldproof.reading.files import with_afni_suffix
from boldproof.reading.nifti import open_image
from boldproof.reading.signal import read_volumes
from boldproof.reading.tables import Table, read_table
from boldproof.sources.maps.files import Map, find_maps
from boldproof.sources.maps.groups import find_groups, refuse_unexplained_columns
from boldproof.types import AnyArray, Bools, Floats

MOST_LACKING_SHARE = 1 / 3
"""Of the voxels that most maps have. What one map lacks, the whole study loses."""
LEAST_VALUES_TO_TELL = 20
"""Maps with fewer different values, such as lesion masks, can be equal by chance."""


def label_images(
    dataset: ImagesDataset, target: Target, named: Collection[str] | None = None
) -> tuple[RowLabels, list[Map]]:
    """The labels, and the map of each labelled row. No map's voxels are read.

    Given the further columns that the study has `named`, it refuses others that group the rows.
    """
    table = read_table(dataset.path / dataset.table)
    if target.column is None:
        raise InputError(
            f"Set target.column to one of {table.path}'s columns: {', '.join(table.names)}."
        )
    if not len(table):
        raise InputError(f"{table.path} has a header but no rows. Add one for each map.")
    maps = find_maps(dataset, table)
    groups = find_groups(table, maps, dataset.columns, target.column)
    y, origin = (
        _targets(table, target.column, target),
        f"{table.path}: the column '{target.column}'",
    )
    labels = label_rows(y, np.array(groups.subjects), np.array(groups.runs), target, origin)
    if groups.is_assumed and named is not None:
        own = (target.column, dataset.columns.image or "image", *dataset.columns.ignore)
        refuse_unexplained_columns(table, labels, {*own, *named})
    maps = [Map(dataset.path / maps[row].file, maps[row].volume) for row in labels.rows]
    _check_grids(files_of(maps), mask_of(dataset))
    return labels, maps


def files_of(maps: Sequence[Map]) -> list[Path]:
    return list(dict.fromkeys(file for file, _ in maps))


def mask_of(dataset: ImagesDataset) -> Path | None:
    return dataset.mask and with_afni_suffix(dataset.path / dataset.mask)


def read_images(dataset: ImagesDataset, maps: Sequence[Map]) -> tuple[Floats, Space]:
    """Maps × the voxels that no map lacks. Packages mark a lack with NaN or with zero."""
    first = open_image(maps[0].file)
    shape, affine, own_mask = (*first.shape, 1, 1)[:3], first.affine, mask_of(dataset)
    allowed = read_brain_mask(own_mask, shape, affine) if own_mask else np.ones(shape, bool)

    def present(volume: Floats) -> Bools:
        # Within a user's mask, zero is a value like any other.
        return np.isfinite(volume) & (allowed if own_mask else volume != 0)

    counts, background = np.zeros(shape, int), np.zeros(shape, np.float32)
    for row, volume in _volumes(maps):
        if not np.nan_to_num(volume).any():
            raise InputError(f"{maps[row]} holds only zeros or NaN. Replace it, or remove its row.")
        counts += present(volume)
        background += np.abs(np.nan_to_num(volume, posinf=0, neginf=0)) / len(maps)
    mask, usual = counts == len(maps), counts > len(maps) / 2
    if not mask.any():
        raise InputError(
            f"No voxel has a value in all the maps in {dataset.path}. Check that none is "
            "thresholded; if zero is a real value in them, give dataset.mask."
        )
    X, lacking = np.empty((len(maps), mask.sum()), np.float32), np.zeros(len(maps))
    for row, volume in _volumes(maps):
        X[row], lacking[row] = volume[mask], 1 - present(volume)[usual].mean()
    _refuse_partial_maps(lacking, maps)
    _refuse_copies(X, maps)
    return X, Space(mask, affine, background, dataset.space)


def _volumes(maps: Sequence[Map]) -> Iterator[tuple[int, Floats]]:
    """Each map's row and values. A file is read once, however many maps it holds."""
    rows = {(file, volume or 0): row for row, (file, volume) in enumerate(maps)}
    for file in files_of(maps):
        for place, volume in enumerate(read_volumes(file)):
            if (file, place) in rows:
                yield rows[file, place], volume.astype(float)


def _refuse_partial_maps(lacking: Floats, maps: Sequence[Map]) -> None:
    if partial := np.flatnonzero(lacking > MOST_LACKING_SHARE).tolist():
        names = ", ".join(f"{maps[row]} lacks {lacking[row]:.0%}" for row in partial[:10])
        raise InputError(
            f"{names} of the voxels that most maps have, and every map would lose them. Remove "
            "such rows from the table, or set dataset.mask to the part that all the maps cover."
        )


def _refuse_copies(X: Floats, maps: Sequence[Map]) -> None:
    """A map that is in the study twice would be in the training set that predicts it."""
    seen: dict[bytes, int] = {}
    for row, values in enumerate(X):
        first = seen.setdefault(hashlib.sha256(values.tobytes()).digest(), row)
        if first != row and len(np.unique(values)) >= LEAST_VALUES_TO_TELL:
            raise InputError(
                f"{maps[row]} has the same values as {maps[first]}. Replace it, or remove its row."
            )


def _targets(table: Table, column: str, target: Target) -> AnyArray:
    """Numbers for a continuous target; else text, with each class spelt in one way."""
    labels = column_labels(table, column)
    present = set(filter(None, labels))
    if resolve_kind(target, present, column) == "continuous":
        return table.numbers(column)
    named = class_spellings(present, target.classes or distinct(present), table.path)
    return np.array([named.get(label, label) if label else "" for label in labels])


def _check_grids(files: list[Path], mask: Path | None) -> None:
    remarks, images = Remarks(), {file: open_image(file) for file in files}
    shape, affine = images[files[0]].shape[:3], images[files[0]].affine
    remarks.problems += [
        f"{file} is not on the grid of {files[0].name}. Resample it to that."
        for file, image in images.items()
        if not same_grid(image.shape[:3], image.affine, shape, affine)
    ]
    if mask:
        with remarks.collecting():
            require_position(files[0], mask)
            read_brain_mask(mask, (*shape, 1)[:3], affine)
    remarks.raise_problems()
