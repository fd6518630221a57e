"""Whether any sphere decodes, and where: in one decoder's maps, or in a group's."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from boldproof.core.space import Space
from boldproof.errors import InputError
from boldproof.inference import segmentation
from boldproof.inference.scoring.evaluation import TIE, Evaluation
from boldproof.inference.scoring.group import draw_group_nulls
from boldproof.inference.searchlight.maps import ScoreMaps
from boldproof.inference.segmentation import Segmentation
from boldproof.types import Floats


def with_every_score(maps: ScoreMaps) -> ScoreMaps:
    """As in `p_value`, a relabelling that has no score counts against the result."""
    if np.isnan(maps.real).any():
        raise InputError(
            "The held-out samples do not define the first of `metrics`, so the spheres have no "
            "scores. Choose another metric, or folds that hold out more samples."
        )
    return replace(maps, values=np.where(np.isnan(maps.values), maps.real, maps.values))


def corrected_p_map(maps: ScoreMaps) -> Floats:
    """The maximum statistic: per sphere, the share of labellings whose best sphere does as well."""
    real, best = maps.sign * maps.real.astype(float), maps.best()
    beaten = [
        np.sort(maps.sign * null).searchsorted(real - TIE * np.abs(real))
        for null in best.nulls or [best.null]
    ]
    return (1 - np.min(beaten, axis=0) / (1 + len(best.null))).astype(np.float32)


def find_regions(maps: ScoreMaps, space: Space, fdr: float) -> Segmentation:
    """Where the scores are better than those of the relabelled maps, in every null."""
    tests = (
        # All spheres score on one scale, as correlations do.
        segmentation.segment(
            maps.sign * maps.real,
            maps.sign * null,
            space.mask,
            space.voxel_size,
            fdr,
            correlations=True,
            one_sided=True,
        )
        for null in maps.nulls
    )
    return reduce(segmentation.passing_both, tests)


def group_maps(
    subjects: Iterable[ScoreMaps],
    labellings: Sequence[Evaluation],
    cohorts: Sequence[str | None],
    n: int,
    seed: int,
) -> ScoreMaps:
    """The subjects' mean map, and `n` means of one labelling from each (Stelzer et al. 2013).

    Scores cannot be sign-flipped: the true score is never below chance, and the null is skewed.

    Args:
        subjects: Their maps on the voxels that all have. One is held at a time.
        labellings: Each subject's `numbered_labellings`.
        cohorts: The same name for subjects who share their relabellings, and else None.
        n: How many null means to draw, where they are drawn.
        seed: For the draws.
    """
    nulls = draw_group_nulls(labellings, cohorts, seed, n)
    shortest = min(len(null[0]) for null in nulls)
    rows = np.hstack([np.zeros((len(labellings), 1)), *(np.array(k)[:, :shortest] for k in nulls)])
    total: Floats = np.zeros(())
    for maps, own in zip(subjects, rows.astype(int), strict=True):
        total = total + maps.values[own]
    chance = float(np.mean([subject.chance for subject in labellings]))
    values = (total / len(rows)).astype(np.float32)
    return ScoreMaps(values, len(nulls), 0, chance, maps.greater_is_better)


def numbered_labellings(maps: ScoreMaps) -> Evaluation:
    """It has each labelling's row of the maps where a score would be."""
    return maps.evaluate(np.arange(len(maps.values)))
