"""`segment`: one condition's maps, and their regions where there are nulls to judge them by."""

from pathlib import Path
from typing import Any

import numpy as np

from boldproof import store
from boldproof.datasets.geometry import Geometry
from boldproof.errors import InputError
from boldproof.inference import segmentation
from boldproof.stages.patterns import mean_patterns
from boldproof.stages.split import Layout
from boldproof.types import Floats


def run(
    output: Path,
    fdr: float,
    layouts: list[Path],
    fits: list[Path] = [],  # noqa: B006
    subjects: list[Path] = [],  # noqa: B006
    flips: int = 0,
    seed: int = 0,
) -> None:
    """Segment the mean of some `fits`, or the maps of several `subjects` by flipping their signs.

    Maps are saved as outputs × features. A condition that has none is saved as `maps: None`.
    """
    loaded = [Layout.load(path) for path in layouts]
    saved = [store.load(path, "maps").get("maps") for path in fits or subjects]
    if None in saved or not any(saved):
        store.save(output, {"maps": None})
    elif fits:
        store.save(output, _from_folds(fits, saved, loaded[0], fdr))
    else:
        geometries = [layout.geometry for layout in loaded]
        store.save(output, _from_subjects(saved, geometries, fdr, flips, seed))


def _from_folds(fits: list[Path], saved: list[Any], layout: Layout, fdr: float) -> dict[str, Any]:
    folds = [maps for batch in saved for maps in batch]
    maps = {name: np.mean([fold[name] for fold in folds], axis=0) for name in folds[0]}
    result = {"maps": maps, "geometry": layout.geometry, "regions": None, "why_not": ""}
    if layout.geometry is None:
        return result
    if layout.null.scheme is None:
        return {**result, "why_not": "This design allows no permutation test, so no null maps."}
    patterns = mean_patterns(fits, len(folds))
    real, nulls = patterns[0], patterns[1:]
    if len(nulls) < (fewest := segmentation.fewest_nulls(fdr)):
        why = f"A false discovery rate of {fdr:g} needs {fewest} null maps; there are {len(nulls)}."
        return {**result, "why_not": why}
    regions = [
        _segment(values, nulls[:, k], layout.geometry, fdr, correlations=True)
        for k, values in enumerate(real)
    ]
    return {**result, "regions": regions}


def _from_subjects(
    saved: list[Any],
    geometries: list[Geometry | None],
    fdr: float,
    flips: int,
    seed: int,
) -> dict[str, Any]:
    """The group's maps, on the voxels that every subject has."""
    grids = [geometry for geometry in geometries if geometry]
    shared = np.logical_and.reduce([grid.mask for grid in grids])
    if not shared.any():
        return {"maps": None}
    background = np.mean([grid.background / (grid.background.max() or 1) for grid in grids], axis=0)
    geometry = Geometry(shared, grids[0].affine, background, grids[0].space)
    stacks = {
        name: np.array(
            [own[name][:, shared[grid.mask]] for own, grid in zip(saved, grids, strict=True)]
        )
        for name in saved[0]
    }
    maps = {name: stack.mean(axis=0) for name, stack in stacks.items()}
    result = {"maps": maps, "geometry": geometry, "regions": None, "why_not": ""}
    try:
        flipped = (
            segmentation.sign_flip_maps(patterns, flips, seed, fdr)
            for patterns in stacks["pattern"].swapaxes(0, 1)
        )
        return {**result, "regions": [_segment(t, nulls, geometry, fdr) for t, nulls in flipped]}
    except InputError as error:
        return {**result, "why_not": str(error)}


def _segment(
    values: Floats, nulls: Floats, geometry: Geometry, fdr: float, correlations: bool = False
) -> segmentation.Segmentation:
    return segmentation.segment(
        values, nulls, geometry.mask, geometry.voxel_size, fdr, correlations=correlations
    )
