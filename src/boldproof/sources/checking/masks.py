"""Where the runs' brain masks come from, and whether they leave any voxel to decode."""

from collections.abc import Sequence

import numpy as np

from boldproof.config.preprocess import Preprocess
from boldproof.core.remarks import Remarks
from boldproof.core.runs import Run, require_one_grid, shares_a_space
from boldproof.prepare.masking.brain import Brain, Coverage, make_brain
from boldproof.prepare.masking.regions import require_position
from boldproof.sources.checking.spaces import check_pooling, check_regions, require_same_space


def resolve_mask(runs: Sequence[Run], preprocess: Preprocess, remarks: Remarks) -> Preprocess:
    brain = preprocess.mask.brain
    lacking = [run for run in runs if run.mask is None]
    if brain == "supplied":
        remarks.problems += [
            f"{run.image} has no brain mask in its space. Supply one, or set preprocess.mask.brain "
            "to computed."
            for run in lacking
        ]
    if brain != "auto":
        return preprocess
    masked = {run.subject for run in runs if run.mask}
    for run in lacking if masked else ():
        if run.subject in masked:
            remarks.note("A run with no brain mask takes those of its subject's others", run.name)
        else:
            remarks.stop(
                "Some subjects have brain masks in the images' space, but others have none",
                "Supply them, or write `preprocess: {mask: {brain: computed}}`.",
                run.name,
            )
    mask = preprocess.mask.model_copy(update={"brain": "supplied" if masked else "computed"})
    return preprocess.model_copy(update={"mask": mask})


def check_voxels(
    runs: Sequence[Run], preprocess: Preprocess, across: bool, remarks: Remarks
) -> int | None:
    """A decoder's runs must share a space and a grid, and their masks and region some voxels.

    Returns the most features that a decoder has, if masks or a region fix them.
    """
    by_decoder: dict[str | None, list[Run]] = {}
    for run in runs:
        by_decoder.setdefault(None if across else run.subject, []).append(run)
    for own in by_decoder.values():
        check_pooling(own, remarks)
        remarks.attempt(require_one_grid, own)
    check_regions(runs, remarks)
    distinct = {_masking(own): own for own in by_decoder.values()}.values()
    counts, first = [0], runs[0]
    group = Coverage(np.ones(first.shape, bool))
    for own in distinct:
        if brain := remarks.attempt(_brain_of, own, preprocess):
            counts.append(int(brain.space.mask.sum()))
            if any(run.mask for run in own) and brain.voxels.shape == first.shape:
                group.add(f"The brain mask of sub-{own[0].subject}", brain.voxels)
    if shares_a_space(runs):  # The group's maps have only the voxels that every subject has.
        remedy = "Repair it, or leave the subject out with dataset.exclude."
        remarks.attempt(group.common, None, preprocess.mask.min_coverage, remedy)
    return max(counts) if any(run.mask or run.region for run in runs) else None


def _masking(runs: Sequence[Run]) -> frozenset[object]:
    """The same for subjects who share their grid, masks and region, which are then read once."""
    return frozenset((run.shape, run.affine, run.space, run.mask, run.region) for run in runs)


def _brain_of(runs: Sequence[Run], preprocess: Preprocess) -> Brain:
    first = runs[0]
    if first.region and "alignment" not in first.checked:
        require_same_space(first.region, first.space)
    for mask in filter(None, (first.mask, first.region)):
        require_position(first.image, mask)
    return make_brain(
        signals=[],
        reference=first.image,
        masks=[run.mask for run in runs if run.mask],
        region=first.region,
        settings=preprocess.mask,
        voxel_size=preprocess.voxel_size,
    )
