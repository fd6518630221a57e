"""How often a study with signal has a wholly false region whose `p_cluster` passes.

python -m benchmarks.calibration.region_p_values [STUDIES [SEED]]

The studies are arrays of trials, which take the workflow's steps from samples to regions.
"""

import sys
from typing import NamedTuple

import numpy as np
from scipy import stats

from benchmarks.calibration.segmentation_workflow import HEADINGS, Outcome, cells, judge
from benchmarks.markdown import heading
from boldproof.inference.segmentation import find_clusters, segment, sign_flip_maps, target_maps
from boldproof.seeds import derive_seed
from boldproof.sources.simulation.signal import draw_networks, smooth_fields
from boldproof.types import Floats

FDR, NULLS, RUNS, FWHM = 0.05, 200, 4, 2.0
SHAPE = (16, 16, 16)
VOXELS = np.moveaxis(np.indices(SHAPE), 0, -1)
MASK = np.linalg.norm(VOXELS - 7.5, axis=-1) < 8.5
SPHERES = {(4, 6, 7): 1, (11, 10, 5): 1, (9, 5, 11): 2}
PLANTED = sum(k * (np.linalg.norm(VOXELS - centre, axis=-1) < 2.6) for centre, k in SPHERES.items())


class Case(NamedTuple):
    subjects: int
    trials: int
    """Of each subject, in all runs."""
    effect: float
    """The difference between the classes, in SDs of the noise."""
    shared_noise: float


CASES = [
    Case(1, 96, 0.8, 0.0),
    Case(1, 96, 0.8, 0.3),
    Case(10, 24, 0.6, 0.0),
    Case(10, 24, 0.6, 0.3),
]


def subject_maps(case: Case, nulls: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Each voxel's correlations with the real and the permuted labels, and a ridge's pattern."""
    alternating = np.tile(np.arange(case.trials // RUNS) % 2, (1 + nulls, RUNS, 1))
    targets = rng.permuted(alternating, axis=2).reshape(1 + nulls, -1)
    y = 0.5 - targets[0]
    networks = draw_networks(SHAPE, rng)[:, MASK]
    X = (1 - case.shared_noise) ** 0.5 * smooth_fields(case.trials, SHAPE, FWHM, rng)[:, MASK]
    X += case.shared_noise**0.5 * rng.standard_normal((case.trials, len(networks))) @ networks
    X += case.effect * np.outer(y, np.array([0, 1, -1])[PLANTED[MASK]])
    X = stats.zscore(X)
    kernel = X @ X.T
    output = kernel @ np.linalg.solve(kernel + X.shape[1] * np.eye(len(y)), y)
    return next(target_maps([X], targets, 2)), next(target_maps([X], output[None], 0))[0]


def judge_study(case: Case, number: int, seed: int = 0) -> Outcome:
    rng = np.random.default_rng(own := derive_seed(seed, str(tuple(case)), number))
    if case.subjects == 1:
        maps, cap = subject_maps(case, NULLS, rng)
        values, nulls = maps[0], maps[1:]
    else:
        real, patterns = zip(
            *(subject_maps(case, 0, rng) for _ in range(case.subjects)), strict=True
        )
        values, nulls = sign_flip_maps(np.concatenate(real), NULLS, own)
        cap, _ = sign_flip_maps(np.array(patterns), 0, own)
    found = segment(values, nulls, MASK, (1, 1, 1), FDR, correlations=case.subjects == 1, cap=cap)
    labels, p_cluster = np.zeros(SHAPE, int), np.ones(SHAPE)
    labels[MASK], p_cluster[MASK] = found.labels, found.p_cluster
    clusters = find_clusters(labels, labels, np.eye(4), p_cluster)
    rows = np.reshape([(c.x, c.y, c.z, c.p_cluster) for c in clusters], (-1, 4))
    return judge(labels, rows[:, :3], rows[:, 3], PLANTED * MASK)


def main(studies: str = "200", seed: str = "0") -> None:
    print(heading(f"Subjects | Shared noise | {HEADINGS}"))
    for case in CASES:
        outcomes = [judge_study(case, number, int(seed)) for number in range(int(studies))]
        print(f"| {case.subjects} | {case.shared_noise:.0%} | {cells(outcomes)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
