"""Runs that one decoder sees must be different scans of heads in one place."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from boldproof.core.remarks import Remarks
from boldproof.core.runs import if_checked, stored_twice
from boldproof.core.space import voxel_sizes
from boldproof.prepare.masking.brain import Brain
from boldproof.prepare.quality.head_position import find_offset, mean_image
from boldproof.prepare.quality.scan_noise import find_copies, voxel_noise
from boldproof.reading.signal import load_signal
from boldproof.types import Floats

MOST_OFFSET = 2.5
"""In mm, between a subject's runs. Between subjects twice as much is allowed."""


@dataclass(frozen=True)
class RunImage:
    subject: str
    name: str
    image: Path


def check_pooled_scans(
    runs: Sequence[RunImage], signals: Sequence[Path], brain: Brain, *, is_aligned: bool
) -> None:
    """`signals` are the runs' cached voxels. `is_aligned` is the user's word for it."""
    if len(runs) < 2:
        return
    remarks = Remarks()
    noises = [voxel_noise(load_signal(path), brain.voxels) for path in signals]
    for first, second in find_copies(noises):
        remarks.problems.append(
            stored_twice(runs[first].image, runs[second].image, runs[second].name)
        )
    if not is_aligned:
        _check_alignment(runs, signals, brain.affine, remarks)
    remarks.raise_problems()


def _check_alignment(
    runs: Sequence[RunImage], signals: Sequence[Path], affine: Floats, remarks: Remarks
) -> None:
    """Each run is compared with its subject's first, and that with the first subject's."""
    limit = max(MOST_OFFSET, 0.75 * voxel_sizes(affine).min())
    anchors: list[tuple[RunImage, Floats]] = []
    for run, path in zip(runs, signals, strict=True):
        if (mean := mean_image(load_signal(path), affine)) is None:
            continue
        is_new = not anchors or anchors[-1][0].subject != run.subject
        if anchors:
            anchor, fixed = anchors[0 if is_new else -1]
            offset = find_offset(fixed, mean, affine)
            is_far = offset.distance > (2 * limit if is_new else limit)
            if is_far or offset.is_unlike:
                how = f"lies {offset.distance:.1f} mm from" if is_far else "does not match"
                remarks.problems.append(
                    f"By their mean images, the head in {run.image} {how} that in "
                    f"{anchor.image.name}. Register runs that are decoded together to one space, "
                    f"or write `dataset: {{exclude: [{run.name}]}}`. "
                    + if_checked("alignment", "they are aligned well enough")
                )
        if is_new:
            anchors[1:] = [(run, mean)]
