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
    geometries = [Layout.load(path).geometry for path in layouts]
    saved = [store.load(path, "skipped", "maps") for path in fits or subjects]
    if any(part.get("skipped") for part in saved) or not any(part["maps"] for part in saved):
        store.save(output, {"maps": None})
    elif fits:
        store.save(output, _from_folds(fits, saved, geometries[0], fdr))
    elif all(part["maps"] for part in saved):
        store.save(output, _from_subjects(saved, geometries, fdr, flips, seed))
    else:
        store.save(output, {"maps": None})


def _from_folds(
    fits: list[Path], saved: list[dict[str, Any]], geometry: Geometry | None, fdr: float
) -> dict[str, Any]:
    folds = [maps for part in saved for maps in part["maps"]]
    maps = {name: np.mean([fold[name] for fold in folds], axis=0) for name in folds[0]}
    result = {"maps": maps, "geometry": geometry, "regions": None, "why_not": ""}
    if geometry is None:
        return result
    real, *nulls = patterns = mean_patterns(fits, len(folds))
    if len(nulls) < (fewest := segmentation.fewest_nulls(fdr)):
        why = f"A false discovery rate of {fdr:g} needs {fewest} null maps; there are {len(nulls)}."
        return {**result, "why_not": why}
    regions = [_segment(values, patterns[1:, k], geometry, fdr) for k, values in enumerate(real)]
    return {**result, "regions": regions}


def _from_subjects(
    saved: list[dict[str, Any]],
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
            [part["maps"][name][:, shared[g.mask]] for part, g in zip(saved, grids, strict=True)]
        )
        for name in saved[0]["maps"]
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


def _segment(values: Floats, nulls: Floats, geometry: Geometry, fdr: float) -> Any:
    return segmentation.segment(values, nulls, geometry.mask, geometry.voxel_size, fdr)
