"""One scan that a study has twice would be in the training set that predicts it.

This finds copies that were scaled, stored anew or cut short, in any subjects, before any job.
`quality.pooling` finds those that were processed too, among the runs of one decoder.
"""

import math
from collections.abc import Sequence
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np

from boldproof.core.remarks import Remarks
from boldproof.core.runs import Run, RunFiles, stored_twice
from boldproof.reading.signal import read_volumes
from boldproof.types import Floats

SAME = 0.995
"""The correlation between two copies' changes, which rounding keeps below 1."""
FEWEST_VOXELS, MOST_VOXELS = 20, 2000
MOST_VOLUMES, MOST_VALUES = 12, 2**21
"""What is read of a run. A copy that lacks fewer of its first volumes than that is found."""


def check_links(found: Sequence[RunFiles], remarks: Remarks) -> None:
    seen: dict[Path, str] = {}
    for files in found:
        # DataLad links equal files, such as empty placeholders, to one place.
        other = seen.setdefault(files.image.resolve(), files.name)
        if other != files.name and files.image.is_file() and files.image.stat().st_size:
            remarks.problems.append(
                f"{files.image} is the image of both {other} and {files.name}. Use it once."
            )


def check_copies(runs: Sequence[Run], remarks: Remarks) -> None:
    """Only the first volumes are read, which keeps this quick."""
    by_shape: dict[object, dict[Path, Run]] = {}
    for run in runs:
        by_shape.setdefault(run.shape, {}).setdefault(run.image.resolve(), run)
    for alike in by_shape.values():
        if len(alike) > 1:
            remarks.attempt(_compare, list(alike.values()), remarks)


def _compare(runs: Sequence[Run], remarks: Remarks) -> None:
    """A copy's first change is one of the original's, and a later one must agree as well.

    The first could agree in different scans, whose signal settles in the same way.
    """
    n_volumes = min(max(2, MOST_VALUES // math.prod(runs[0].shape)), MOST_VOLUMES)
    changes = np.array([_changes(run.image, n_volumes) for run in runs])
    later = cache(lambda place: _changes(runs[place].image, MOST_VOLUMES))
    pairs = set()
    for cut in range(n_volumes - 1):
        for original, copy in np.argwhere(changes[:, cut] @ changes[:, 0].T > SAME).tolist():
            last = min(runs[original].n_volumes, runs[copy].n_volumes + cut, MOST_VOLUMES) - 2
            if original != copy and later(original)[last] @ later(copy)[last - cut] > SAME:
                pairs.add((min(original, copy), max(original, copy)))
    for first, second in sorted(pairs):
        twin = runs[second]
        remarks.problems.append(stored_twice(runs[first].image, twin.image, twin.name))


def _changes(path: Path, n_volumes: int) -> Floats:
    """From each volume to the next in the middle slice, at unit length: mostly noise."""
    volumes = islice(read_volumes(path), n_volumes)
    slices = np.array([volume[..., volume.shape[2] // 2].ravel() for volume in volumes], np.float32)
    slices = np.nan_to_num(slices[:, :: 1 + slices.shape[1] // MOST_VOXELS], posinf=0, neginf=0)
    changes = np.zeros((n_volumes - 1, slices.shape[1]), np.float32)
    for row, change in zip(changes, np.diff(slices, axis=0), strict=False):
        if len(np.unique(change)) >= FEWEST_VOXELS:
            row[:] = (centred := change - change.mean()) / np.linalg.norm(centred)
    return changes
