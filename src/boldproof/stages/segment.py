"""`segment`: one condition's maps, and their regions where there are nulls to judge them by."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from boldproof.datasets.geometry import Geometry
from boldproof.errors import InputError
from boldproof.inference import segmentation
from boldproof.stages.outputs.fitted import Fitted, mean_patterns
from boldproof.stages.outputs.saved import skip, why_skipped
from boldproof.stages.outputs.segmented import Segmented
from boldproof.stages.outputs.splits import Splits
from boldproof.types import Floats


def run(
    output: Path,
    fdr: float,
    splits: Path | None = None,
    fits: Sequence[Path] = (),
    subjects: Sequence[Path] = (),
    flips: int = 0,
    seed: int = 0,
) -> None:
    """Segment the mean of some `fits`, or the maps of several `subjects` by flipping signs."""
    if reason := why_skipped(*fits, *subjects):
        skip(output, reason)
        return
    if splits:
        segmented = _from_folds(fits, Splits.open(splits), fdr)
    else:
        segmented = _from_subjects([Segmented.open(path) for path in subjects], fdr, flips, seed)
    if segmented:
        segmented.save(output)
    else:
        skip(output, "No fold is left, or no voxel that all subjects share.")


def _from_folds(fits: Sequence[Path], splits: Splits, fdr: float) -> Segmented | None:
    if not (folds := [maps for path in fits for maps in Fitted.open(path).maps]):
        return None
    maps = {name: np.mean([fold[name] for fold in folds], axis=0) for name in folds[0]}
    bare = Segmented(maps, splits.geometry, regions=None, why_not="")
    if splits.geometry is None:
        return bare
    if splits.null.scheme is None:
        return replace(bare, why_not="This design allows no permutation test, so no null maps.")
    patterns = mean_patterns(fits, len(folds))
    real, nulls = patterns[0], patterns[1:]
    if len(nulls) < (fewest := segmentation.fewest_nulls(fdr)):
        why = f"A false discovery rate of {fdr:g} needs {fewest} null maps; there are {len(nulls)}."
        return replace(bare, why_not=why)
    regions = [
        _segment(values, nulls[:, k], splits.geometry, fdr, correlations=True)
        for k, values in enumerate(real)
    ]
    return replace(bare, regions=regions)


def _from_subjects(
    subjects: list[Segmented], fdr: float, flips: int, seed: int
) -> Segmented | None:
    """The group's maps, on the voxels that every subject has."""
    grids = [subject.geometry for subject in subjects if subject.geometry]
    shared = np.logical_and.reduce([grid.mask for grid in grids])
    if not shared.any():
        return None
    background = np.mean([grid.background / (grid.background.max() or 1) for grid in grids], axis=0)
    geometry = Geometry(shared, grids[0].affine, background, grids[0].space)
    pairs = list(zip(subjects, grids, strict=True))
    stacks = {
        name: np.array([own.maps[name][:, shared[grid.mask]] for own, grid in pairs])
        for name in subjects[0].maps
    }
    maps = {name: stack.mean(axis=0) for name, stack in stacks.items()}
    try:
        flipped = (
            segmentation.sign_flip_maps(patterns, flips, seed, fdr)
            for patterns in stacks["pattern"].swapaxes(0, 1)
        )
        regions = [_segment(t, nulls, geometry, fdr) for t, nulls in flipped]
    except InputError as error:
        return Segmented(maps, geometry, regions=None, why_not=str(error))
    return Segmented(maps, geometry, regions, why_not="")


def _segment(
    values: Floats, nulls: Floats, geometry: Geometry, fdr: float, correlations: bool = False
) -> segmentation.Segmentation:
    return segmentation.segment(
        values, nulls, geometry.mask, geometry.voxel_size, fdr, correlations=correlations
    )
