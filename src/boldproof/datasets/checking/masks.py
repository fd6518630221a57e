"""Where the runs' brain masks come from, and whether they leave any voxel to decode."""

from collections.abc import Sequence

from boldproof.config.preprocess import Preprocess
from boldproof.datasets.masking.brain import make_brain
from boldproof.datasets.masking.regions import require_same_space
from boldproof.datasets.remarks import Remarks
from boldproof.datasets.runs import Run, require_one_grid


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
    if 0 < len(lacking) < len(runs):
        names = (run.name for run in lacking)
        remarks.note("The brain mask is computed for all runs, as none is supplied", *names)
    mask = preprocess.mask.model_copy(update={"brain": "computed" if lacking else "supplied"})
    return preprocess.model_copy(update={"mask": mask})


def check_voxels(runs: Sequence[Run], preprocess: Preprocess, remarks: Remarks) -> None:
    """Each subject's runs must share a grid, and their masks and region must share a voxel."""
    by_subject: dict[str, list[Run]] = {}
    for run in runs:
        by_subject.setdefault(run.subject, []).append(run)
    for own in by_subject.values():
        remarks.attempt(require_one_grid, own)
    for own in {_masking(own): own for own in by_subject.values()}.values():
        remarks.attempt(_require_a_voxel, own, preprocess)


def _masking(runs: Sequence[Run]) -> frozenset[object]:
    """The same for subjects who share their grid, masks and region, which are then read once."""
    return frozenset((run.shape, run.affine, run.space, run.mask, run.region) for run in runs)


def _require_a_voxel(runs: Sequence[Run], preprocess: Preprocess) -> None:
    first = runs[0]
    if first.region:
        require_same_space(first.region, first.space)
    make_brain(
        signals=[],
        reference=first.image,
        masks=[run.mask for run in runs if run.mask],
        region=first.region,
        settings=preprocess.mask,
        voxel_size=preprocess.voxel_size,
    )
