"""New maps or arrays, brought onto a decoder's grid and smoothed as its own were."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from boldproof.applying.decided import Decided, check_coverage
from boldproof.applying.runs import require_positions, resampled_note
from boldproof.config.study import Study
from boldproof.core.design import RunDesign
from boldproof.core.remarks import Remarks
from boldproof.core.space import Space, grid_shape
from boldproof.errors import InputError
from boldproof.prepare.masking.grids import smooth_within
from boldproof.prepare.rows import RowLabels, as_features, gather_runs
from boldproof.reading.nifti import has_position, open_image
from boldproof.saved.file import DecoderFile
from boldproof.saved.fingerprints import find_trained_samples
from boldproof.saved.placement import Placement, is_on_grid, resampling
from boldproof.sources.kinds.images import (
    ImagesDataset,
    label_images,
    read_with_gaps,
    refuse_copies,
)
from boldproof.sources.samples import SampleSource
from boldproof.sources.source import Inventory
from boldproof.types import Bools, Floats, Ints

ON_NO_GRID = "lie on no grid, so they cannot be matched with voxels."


class RowDecisions(NamedTuple):
    """Each has one row a sample."""

    decisions: Floats
    coverage: Floats
    is_seen: Bools


def decide_dataset(
    decoder: DecoderFile,
    source: SampleSource,
    labelled: Inventory | None,
    study: Study,
    same_space: bool,
    remarks: Remarks,
) -> tuple[Decided, list[Path]]:
    """With the files that were read. Samples are named by their `event`: their row, from 0."""
    images: list[str] = []
    labels: RowLabels | None = None
    if isinstance(source, ImagesDataset):
        if labelled:
            labels, maps = label_images(source, labelled.target, study.partition)
            refuse_copies(read_with_gaps(source, maps, has_zeros=True), maps)
        maps, files = (maps, labelled.files) if labelled else source.list_maps()
        first, subjects = open_image(maps[0].file), set(labels.subjects.tolist() if labels else ())
        new = Placement.of_map(first, source.space, subjects)
        _check_space(decoder, first, new, same_space, remarks)
        volumes = read_with_gaps(source, maps, decoder.description.has_zeros)
        outcome = decide_volumes(decoder, volumes, first.affine, list(map(str, maps)))
        images = [str(one).removeprefix(f"{source.path}{os.sep}") for one in maps]
    else:
        if labelled:
            X, labels, space = source.load_rows(labelled.target, study.partition)
        X, space, files = (X, space, labelled.files) if labelled else source.load_unlabelled()
        outcome = _decide_array(decoder, as_features(X), space, str(files[0]))
    return _described(outcome, labels, source.ordered, images), files


def decide_volumes(
    decoder: DecoderFile,
    volumes: Iterable[tuple[int, Floats]],
    affine: Floats,
    names: Sequence[str],
) -> RowDecisions:
    """Each comes with its row, and is NaN where it lacks a voxel. None affects another's result."""
    grid, features, n = decoder.brain, decoder.space, len(names)
    if not (grid and features):
        raise InputError(f"The decoder's features {ON_NO_GRID}")
    with_same_gaps: dict[bytes, dict[int, Floats]] = defaultdict(dict)
    for row, volume in volumes:
        known = np.isfinite(volume)
        with_same_gaps[np.packbits(known).tobytes()][row] = volume[known]
    outcome = RowDecisions(np.empty((n, len(decoder.weights))), np.empty(n), np.empty(n, bool))
    in_features, smoothing = features.mask[grid.mask], decoder.description.preprocess["smoothing"]
    for packed, values in with_same_gaps.items():
        rows, bits = list(values), np.unpackbits(np.frombuffer(packed, np.uint8), count=known.size)
        matrix, covered = resampling(bits.reshape(known.shape) > 0, affine, grid)
        outcome.coverage[rows] = check_coverage(decoder, covered[in_features], names[rows[0]])
        X = np.where(covered, (matrix @ np.array(list(values.values())).T).T, np.nan)
        samples = _completed(X, grid, smoothing)[:, in_features]
        outcome.decisions[rows] = samples @ decoder.weights.T + decoder.intercept
        outcome.is_seen[rows] = find_trained_samples(X, decoder.fingerprints, decoder.digests)
    return outcome


def decide_features(decoder: DecoderFile, X: Floats, what: str) -> Floats:
    if X.shape[1] != (needed := decoder.weights.shape[1]):
        raise InputError(f"{what} has {X.shape[1]} features a sample, but the decoder {needed}.")
    if not np.isfinite(X).all():
        raise InputError(f"{what} has missing or infinite values. Fill them in.")
    return X @ decoder.weights.T + decoder.intercept


def _check_space(
    decoder: DecoderFile, image: Any, new: Placement, same_space: bool, remarks: Remarks
) -> None:
    if not (grid := decoder.brain):
        return
    trained, what = decoder.description.placement, image.get_filename()
    is_alike = is_on_grid(grid, grid_shape(image.shape), image.affine)
    if not same_space:
        trained.require(new, is_alike, what)
    if not is_alike:
        require_positions(grid, has_position(image), what)
        remarks.note(resampled_note(trained, new))


def _decide_array(decoder: DecoderFile, X: Floats, space: Space | None, what: str) -> RowDecisions:
    grid = decoder.brain
    if space:
        if grid and not is_on_grid(grid, space.mask.shape, space.affine):
            require_positions(grid, False, what)
        volumes = enumerate(np.where(space.mask, space.unmask(row), np.nan) for row in X)
        return decide_volumes(decoder, volumes, space.affine, [what] * len(X))
    if grid and not grid.mask.all():
        raise InputError(f"The features of {what} {ON_NO_GRID}")
    decisions = decide_features(decoder, X, what)
    is_seen = find_trained_samples(X, decoder.fingerprints, decoder.digests)
    return RowDecisions(decisions, np.ones(len(X)), is_seen)


def _described(
    outcome: RowDecisions, labels: RowLabels | None, ordered: bool, images: list[str]
) -> Decided:
    """Labelled samples come run by run, as their designs do."""
    order: Ints = np.arange(len(outcome.decisions))
    events = order
    designs: list[RunDesign] = []
    columns: dict[str, Any] = {}
    if labels:
        order, designs = gather_runs(labels.values, labels, labels.order(ordered))
        events = labels.file.index[labels.rows]
        columns = {"subject": labels.subjects, "run": labels.runs}
    columns |= {"event": events.tolist()} | ({"image": images} if images else {})
    return Decided(
        decisions=outcome.decisions[order],
        places=[{name: values[row] for name, values in columns.items()} for row in order],
        designs=designs,
        coverage=float(outcome.coverage.min()),
        trained_on=[f"sample {row + 1}" for row in events[outcome.is_seen]],
    )


def _completed(X: Floats, grid: Space, smoothing: float | None) -> Floats:
    """A voxel that the maps lack takes the nearest one's value. Zero would shift every decision."""
    from scipy.ndimage import distance_transform_edt

    known = grid.unmask(np.isfinite(X[0]))
    X = X[:, known[grid.mask]]
    if smoothing:
        X = smooth_within(replace(grid, mask=known), X, smoothing)
    nearest = distance_transform_edt(~known, grid.voxel_size, False, return_indices=True)
    column = np.cumsum(known).reshape(known.shape) - 1
    return X[:, column[tuple(nearest[:, grid.mask])]]
