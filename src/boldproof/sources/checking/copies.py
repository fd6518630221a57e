"""One scan that a study has twice would be in the training set that predicts it.

This finds plain copies, in any subjects, before any job. `quality.likeness` finds copies that were
cut or processed among the runs of one decoder.
"""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from boldproof.core.remarks import Remarks
from boldproof.core.runs import Run, RunFiles, stored_twice
from boldproof.core.scan import MOTION
from boldproof.reading.signal import read_volumes
from boldproof.sources.checking.inspection import Inspection
from boldproof.types import Floats

SAME = 0.995
"""The correlation between two copies' changes, which rounding keeps below 1."""
FEWEST_VOXELS, MOST_VOXELS = 20, 2000


def check_links(found: Sequence[RunFiles], remarks: Remarks) -> None:
    seen: dict[Path, str] = {}
    for files in found:
        # DataLad links equal files, such as empty placeholders, to one place.
        other = seen.setdefault(files.image.resolve(), files.name)
        if other != files.name and files.image.is_file() and files.image.stat().st_size:
            remarks.problems.append(
                f"{files.image} is the image of both {other} and {files.name}. Use it once."
            )


def check_copies(inspections: Sequence[Inspection], remarks: Remarks) -> None:
    """Voxels are read only of runs whose tables or sizes are alike, which keeps this quick."""
    alike: dict[object, dict[Path, Run]] = {}
    for inspection in inspections:
        run, trials = inspection.run, inspection.trials
        motion = inspection.confounds.get(MOTION[0], np.empty(0)).round(3).tobytes()
        key = (run.shape, run.n_volumes, trials.onset.tobytes(), tuple(trials.labels), motion)
        alike.setdefault(key, {}).setdefault(run.image.resolve(), run)
        if run.image.suffix == ".gz":  # Different scans hardly ever pack to the same size.
            packed = (run.shape, run.image.stat().st_size)
            alike.setdefault(packed, {}).setdefault(run.image.resolve(), run)
    for runs in alike.values():
        if len(runs) > 1:
            remarks.attempt(_compare, list(runs.values()), remarks)


def _compare(runs: Sequence[Run], remarks: Remarks) -> None:
    changes = np.array([_first_change(run.image) for run in runs])
    for first, second in np.argwhere(np.triu(changes @ changes.T, 1) > SAME):
        copy = runs[second]
        remarks.problems.append(stored_twice(runs[first].image, copy.image, copy.name))


def _first_change(path: Path) -> Floats:
    """From the first volume to the second in the middle slice, at unit length: mostly noise."""
    slices = [volume[..., volume.shape[2] // 2].ravel() for volume in islice(read_volumes(path), 2)]
    pair = np.array(slices, float)[:, :: 1 + len(slices[0]) // MOST_VOXELS]
    (change,) = np.diff(np.nan_to_num(pair, posinf=0, neginf=0), axis=0)
    if len(np.unique(change)) < FEWEST_VOXELS:
        return np.zeros_like(change)
    change -= change.mean()
    return change / np.linalg.norm(change)
