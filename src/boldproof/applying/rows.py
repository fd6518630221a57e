"""New maps or arrays, brought onto a decoder's grid and smoothed as its own were."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from boldproof.applying.decided import Decided, check_coverage
from boldproof.applying.runs import require_positions, resampled_note
from boldproof.config.study import Study
from boldproof.core.remarks import Remarks
from boldproof.core.space import Space
from boldproof.errors import InputError
from boldproof.prepare.masking.grids import smooth_within
from boldproof.prepare.rows import as_features, gather_runs
from boldproof.reading.nifti import has_position, open_image
from boldproof.saved.file import DecoderFile
from boldproof.saved.fingerprints import find_trained_samples
from boldproof.saved.placement import Placement, is_on_grid, resampling
from boldproof.sources.samples import SampleSource
from boldproof.sources.source import Inventory
from boldproof.types import Floats


def decide_dataset(
    decoder: DecoderFile,
    source: SampleSource,
    labelled: Inventory | None,
    study: Study,
    same_space: bool,
    remarks: Remarks,
) -> tuple[Decided, list[Path]]:
    """With the files that were read. Samples are named by their `event`: their row, from 0."""
    if labelled:
        X, labels, space = source.load_rows(labelled.target, study.partition)
        order, designs = gather_runs(labels.values, labels, labels.order(source.ordered))
        X, files, events = X[order], labelled.files, labels.file.index[labels.rows[order]]
        whose = zip(labels.subjects[order], labels.runs[order], events, strict=True)
        places = [{"subject": s, "run": run, "event": int(row)} for s, run, row in whose]
    else:
        X, space, files = source.load_unlabelled()
        designs, places = [], [{"event": row} for row in range(len(X))]
    if space and (grid := decoder.brain):
        image = open_image(files[0]) if source.is_brain else None
        subjects = {design.subject for design in designs}
        new = Placement.of_map(image, space.name, subjects) if image else Placement()
        trained = decoder.description.placement
        is_alike = is_on_grid(grid, space.mask.shape, space.affine)
        if not same_space:
            trained.require(new, is_alike, str(files[0]))
        if not is_alike:
            require_positions(grid, bool(image and has_position(image)), str(files[0]))
            remarks.note(resampled_note(trained, new))
    decided = decide_rows(decoder, as_features(X), space, str(files[0]))
    seen = sorted(places[int(k)]["event"] for k in decided.trained_on)
    named = [f"sample {row + 1}" for row in seen]
    return replace(decided, places=places, designs=designs, trained_on=named), files


def decide_rows(decoder: DecoderFile, X: Floats, space: Space | None, what: str) -> Decided:
    """`X` is samples × the features of `space`. The result names rows by their place in it."""
    grid, features = decoder.brain, decoder.space
    if space and grid and features:
        known = np.isfinite(X.sum(axis=0, dtype=float))
        matrix, covered = resampling(space.unmask(known), space.affine, grid)
        in_features = features.mask[grid.mask]
        coverage = check_coverage(decoder, covered[in_features], what)
        X = np.where(covered, (matrix @ X[:, known].T).T, np.nan)
        samples = _completed(X, grid, decoder.description.preprocess["smoothing"])[:, in_features]
    else:
        if space or (grid and not grid.mask.all()):
            which = "The decoder's features" if space else f"The features of {what}"
            raise InputError(f"{which} lie on no grid, so they cannot be matched with voxels.")
        samples, coverage = require_features(decoder, X, what), 1.0
    is_seen = find_trained_samples(X, decoder.fingerprints, decoder.digests)
    return Decided(
        decisions=samples @ decoder.weights.T + decoder.intercept,
        places=[],
        designs=[],
        coverage=coverage,
        trained_on=[str(row) for row in np.flatnonzero(is_seen)],
    )


def require_features(decoder: DecoderFile, X: Floats, what: str) -> Floats:
    if X.shape[1] != (needed := decoder.weights.shape[1]):
        raise InputError(f"{what} has {X.shape[1]} features a sample, but the decoder {needed}.")
    if not np.isfinite(X).all():
        raise InputError(f"{what} has missing or infinite values. Fill them in.")
    return X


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
