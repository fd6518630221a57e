"""One brain map per subject or trial, with a table of targets."""

import hashlib
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import field_validator

from boldproof.config.base import UserPath
from boldproof.config.inference import Partition
from boldproof.config.target import Target
from boldproof.core.remarks import Note, Remarks
from boldproof.core.space import Grid, Space, grid_shape, same_grid
from boldproof.errors import InputError
from boldproof.names import PARTICIPANTS
from boldproof.prepare.masking.regions import read_brain_mask, require_position
from boldproof.prepare.rows import RowLabels, label_rows
from boldproof.prepare.targets.labels import class_spellings, column_labels, distinct
from boldproof.prepare.targets.partition import QueryColumns, named_columns, partition_rows
from boldproof.prepare.targets.resolution import resolve_kind
from boldproof.reading.files import with_afni_suffix
from boldproof.reading.nifti import UNPLACED, open_image, states_sides
from boldproof.reading.signal import read_volumes
from boldproof.reading.tables import Table, read_table
from boldproof.sources.maps.columns import Columns, usual_columns
from boldproof.sources.maps.files import Map, find_maps
from boldproof.sources.maps.groups import find_groups, refuse_unexplained_columns
from boldproof.sources.maps.unlisted import note_unlisted
from boldproof.sources.samples import FoundRows, SampleSource
from boldproof.sources.source import BRAIN_SHARE, Request
from boldproof.types import AnyArray, Bools, Floats

MOST_LACKING_SHARE = 1 / 3
"""Of the voxels that most maps have. What one map lacks, the whole study loses."""
FAINT_SHARE, MOST_SAMPLED_MAPS = 0.01, 100
"""A voxel whose values are usually this share of the brain's lies outside it."""
LEAST_VALUES_TO_TELL = 20
"""Maps with fewer different values, such as lesion masks, can be equal by chance."""


class ImagesDataset(SampleSource):
    """One brain map per subject or trial, with a table of targets."""

    is_brain = True
    has_columns = True

    kind: Literal["images"]
    path: UserPath
    """The folder of the maps, NIfTI, Analyze or AFNI."""
    table: UserPath
    """One row per map, relative to `path`. Its `image` column names the files, or their volumes as
    in `betas.nii,3`. `subject` and `run` (or `session`) columns say which maps belong together, or
    else `sub-` and `run-` in the files' names do. With none of these, each map is a subject."""
    columns: Columns = Columns()
    """The table's columns, such as `{run: scan, ignore: [batch]}`."""
    images: str | None = None
    """For a table with no `image` column: a 4-D file, or a pattern such as `con_*.nii`. The files
    in natural order (2 before 10), and then their volumes, are the table's rows."""
    mask: UserPath | None = None
    """A mask in the maps' space, relative to `path`. Voxels that any map lacks are left out."""
    space: str | None = None
    """The maps' space, such as `MNI152NLin2009cAsym`."""

    @field_validator("images")
    @classmethod
    def _starts_at_the_folder(cls, pattern: str | None) -> str | None:
        if pattern and Path(pattern).is_absolute():
            raise ValueError("the pattern starts at dataset.path; put the folder there")
        return pattern

    def watched_paths(self) -> list[Path]:
        return [*sorted(self.path.glob(self.images) if self.images else []), self.participants]

    @property
    def participants(self) -> Path:
        """In the maps' folder or, if that is a BIDS derivative, in the dataset above it."""
        folder = self.path.absolute()
        above = (one.parent for one in (folder, *folder.parents) if one.name == "derivatives")
        files = (root / PARTICIPANTS for root in (self.path, *above))
        return next(filter(Path.is_file, files), self.path / PARTICIPANTS)

    def find_rows(self, request: Request) -> FoundRows:
        notes: list[Note] = []
        labels, maps = label_images(self, request.target, request.partition, notes)
        files, mask = _files_of(maps), _mask_of(self)
        images = [open_image(file) for file in files]
        n_features = _check_grids(dict(zip(files, images, strict=True)), mask)
        if not all(map(states_sides, images)):
            notes.append(Note(UNPLACED, "regions"))
        if self.images:
            first, last = (Path(str(maps[row])).name for row in (0, -1))
            text = f"The table's rows were matched to {first} … {last}, in order."
            notes.append(Note(text, "decoding"))
        files += filter(None, (self.path / self.table, mask))
        if named_columns(request.partition) and self.participants.is_file():
            files = list(dict.fromkeys([*files, self.participants]))
        grid = Grid(grid_shape(images[0].shape), images[0].affine.tolist())
        return FoundRows(labels, files, n_features, bool(mask), True, notes, grid)

    def load_rows(
        self, target: Target, partition: Partition
    ) -> tuple[AnyArray, RowLabels, Space | None]:
        labels, maps = label_images(self, target, partition)
        X, space = read_images(self, maps)
        refuse_copies(enumerate(X), maps)
        return X, labels, space

    def has_labels(self, target: Target) -> bool:
        return target.column is not None

    def list_maps(self) -> tuple[list[Map], list[Path]]:
        """Each row's map, with a target or without, and all the files that they rest on."""
        table, found = _read_rows(self)
        maps = [Map(self.path / file, volume) for file, volume in found]
        files = _files_of(maps)
        _check_grids({file: open_image(file) for file in files}, _mask_of(self))
        return maps, [*files, table.path]


def label_images(
    dataset: ImagesDataset,
    target: Target,
    partition: Partition | None = None,
    notes: list[Note] | None = None,
) -> tuple[RowLabels, list[Map]]:
    """The labels, and the map of each labelled row. No map's voxels are read.

    Given `notes`, it looks at the columns that the study does not name too: it refuses those that
    group the rows, and notes those that go with the target.
    """
    table, maps = _read_rows(dataset)
    if target.column is None:
        raise InputError(
            f"Set target.column to one of {table.path}'s columns: {', '.join(table.names)}."
        )
    groups = find_groups(table, maps, dataset.columns, target.column)
    y = _targets(table, target.column, target)
    origin = f"{table.path}: the column '{target.column}'"
    partition, further = partition or Partition(), {"subject": groups.subjects, "run": groups.runs}
    columns = QueryColumns.of_table(table, partition, further)
    people = None if groups.is_assumed else dataset.participants
    if columns.lacks_some(partition):
        columns = columns.with_participants(people, groups.subjects)
    roles = partition_rows(columns, partition)
    subjects, runs = np.array(groups.subjects), np.array(groups.runs)
    labels = label_rows(y, subjects, runs, target, origin, roles, table.index)
    if notes is not None:
        own = {target.column, dataset.columns.image or "image", *named_columns(partition)}
        if groups.is_assumed:
            refuse_unexplained_columns(table, labels, {*own, *dataset.columns.ignore})
        with suppress(InputError):  # The study does not need it to be readable.
            columns = columns.with_participants(people, groups.subjects)
        own |= {*further, *usual_columns(table, "subject", "id", "run")}
        own |= set(filter(None, (dataset.columns.subject, dataset.columns.run)))
        notes += note_unlisted(columns, labels, own)
    maps = [Map(dataset.path / maps[row].file, maps[row].volume) for row in labels.rows]
    return labels, maps


def _read_rows(dataset: ImagesDataset) -> tuple[Table, list[Map]]:
    table = read_table(dataset.path / dataset.table)
    if not len(table):
        raise InputError(f"{table.path} has a header but no rows. Add one for each map.")
    return table, find_maps(dataset.path, table, dataset.columns.image, dataset.images)


def _files_of(maps: Sequence[Map]) -> list[Path]:
    return list(dict.fromkeys(file for file, _ in maps))


def _mask_of(dataset: ImagesDataset) -> Path | None:
    return dataset.mask and with_afni_suffix(dataset.path / dataset.mask)


def read_images(dataset: ImagesDataset, maps: Sequence[Map]) -> tuple[Floats, Space]:
    """Maps × the voxels that no map lacks. Packages mark a lack with NaN or with zero."""
    first = open_image(maps[0].file)
    shape, affine, own_mask = grid_shape(first.shape), first.affine, _mask_of(dataset)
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
    if not own_mask and (faint := _are_faint(X)).any():
        X, mask[mask.copy()] = X[:, ~faint], ~faint
    return X, Space(mask, affine, background, dataset.space)


def _are_faint(X: Floats) -> Bools:
    """Smoothing and resampling leave traces of 1e-7 around the brain, where zero is meant.

    Scaled to unit variance in training, such a voxel can outweigh all others in a held-out map.
    """
    sizes = np.median(np.abs(X[:: 1 + len(X) // MOST_SAMPLED_MAPS]), axis=0)
    return sizes < FAINT_SHARE * np.percentile(sizes, 90)


def read_with_gaps(
    dataset: ImagesDataset, maps: Sequence[Map], has_zeros: bool
) -> Iterator[tuple[int, Floats]]:
    """Each map's row and volume, which is NaN where that map itself lacks a voxel."""
    first, mask = open_image(maps[0].file), _mask_of(dataset)
    allowed = read_brain_mask(mask, (*first.shape, 1, 1)[:3], first.affine) if mask else None
    for row, volume in _volumes(maps):
        present = (has_zeros | (volume != 0)) if allowed is None else allowed
        yield row, np.where(present, volume, np.nan).astype(np.float32)


def _volumes(maps: Sequence[Map]) -> Iterator[tuple[int, Floats]]:
    """Each map's row and values. A file is read once, however many maps it holds."""
    rows = {(file, volume or 0): row for row, (file, volume) in enumerate(maps)}
    for file in _files_of(maps):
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


def refuse_copies(rows: Iterable[tuple[int, Floats]], maps: Sequence[Map]) -> None:
    """A map that is in the study twice would be in the training set that predicts it."""
    seen: dict[bytes, int] = {}
    for row, values in rows:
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
    named = class_spellings(present, list(target.class_of) or distinct(present), table.path)
    return np.array([named.get(label, label) if label else "" for label in labels])


def _check_grids(images: dict[Path, Any], mask: Path | None) -> int:
    """The voxels in the mask or, without one, about how many the brain has."""
    remarks, (first, image) = Remarks(), next(iter(images.items()))
    shape, affine = image.shape[:3], image.affine
    remarks.problems += [
        f"{file} is not on the grid of {first.name}. Resample it to that."
        for file, other in images.items()
        if not same_grid(other.shape[:3], other.affine, shape, affine)
    ]
    n_features = math.ceil(BRAIN_SHARE * math.prod(shape))
    if mask:
        with remarks.collecting():
            require_position(first, mask)
            n_features = int(read_brain_mask(mask, grid_shape(shape), affine).sum())
    remarks.raise_problems()
    return n_features
