"""A searchlight's power beside TFCE's, and how often it finds what is not there.

python -m benchmarks.calibration.searchlight [--studies N] [--seed N] [ROW ...]

Null studies are those of `null_studies`, through the default cleaning; `rest` needs
BOLDPROOF_TEST_DATA. The others have 96 independent trials in four runs, whose noise is smooth and
partly shared. In one ball of 123 voxels, each voxel of each subject has its own random preference.
All have spheres of radius 2 voxels and 99 permutations.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from benchmarks.accuracy.planted import SHARED_NOISE, smooth_fields
from benchmarks.calibration.null_studies import DESIGNS, REST_DESIGNS, null_samples
from boldproof.analyses.kinds.searchlight import PENALTY
from boldproof.config.target import Target
from boldproof.core.design import RunDesign
from boldproof.core.space import Space
from boldproof.decoding.fold import FoldSamples
from boldproof.decoding.searchlight.spheres import Spheres
from boldproof.inference.folds import plan_folding
from boldproof.inference.folds.stretches import isolate
from boldproof.inference.permutations import choose_null, relabel
from boldproof.inference.scoring.evaluation import default_metrics
from boldproof.inference.searchlight import testing
from boldproof.inference.searchlight.maps import ScoreMaps
from boldproof.inference.searchlight.scoring import SphereScorer
from boldproof.prepare.rows import gather_runs, label_rows
from boldproof.seeds import derive_seed
from boldproof.types import Bools, Floats

RADIUS, PERMUTATIONS, ALPHA = 2, 99, 0.05
RUNS, TRIALS, GROUP = 4, 96, 10
# TFCE takes most of the time, so it sees the first so many studies.
WITH_TFCE = 20


def ball(side: int, radius: float, shift: int = 0) -> Bools:
    return np.linalg.norm(np.indices(3 * [side]).T - side // 2 - shift, axis=-1) <= radius


BRAIN, SMALL_BRAIN, TRUTH = ball(19, 9), ball(11, 5), ball(19, 3, shift=2)
IN_REACH = ndimage.distance_transform_edt(~TRUTH) <= RADIUS


def search(
    X: Floats, designs: list[RunDesign], n_classes: int, mask: Bools, seed: int
) -> ScoreMaps:
    """With a study's default folds, null, metric and penalty."""
    y = relabel(choose_null(designs, bool(n_classes)), designs, PERMUTATIONS, seed)
    y, plans = y.astype(int) if n_classes else y, plan_folding(designs, None, None, seed).folds
    folds = []
    for plan in plans:
        train, test = (
            isolate(designs[0], rows, X, y) if plan.stretch else (X[rows], y[:, rows])
            for rows in plan.split(designs)
        )
        folds.append(FoldSamples(*train, *test))
    metric, spheres = default_metrics(n_classes)[0], Spheres(mask, np.eye(4), RADIUS)
    scorer = SphereScorer(metric, plans, [fold.test_targets for fold in folds], n_classes)
    parts, cubes = [], spheres.cubes(scorer.block_side)
    for block in map(spheres.block, cubes):
        own = (
            f._replace(X=f.X[:, block.columns], X_test=f.X_test[:, block.columns]) for f in folds
        )
        parts.append(scorer.score_ridge(block, own, PENALTY))
    return testing.with_every_score(ScoreMaps.join(parts, cubes))


def subject(mask: Bools, effect: float, seed: int) -> ScoreMaps:
    """`effect` is the SD of the voxels' differences between the classes, in SDs of the noise."""
    rng, runs = np.random.default_rng(seed), np.arange(TRIALS) // (TRIALS // RUNS)
    y = rng.permuted(np.arange(TRIALS).reshape(RUNS, -1) % 2, axis=1).ravel()
    networks = np.vstack([np.ones(mask.sum()), smooth_fields(rng, mask, 8, 4)])
    shared = rng.standard_normal((TRIALS, 5)) @ networks / np.sqrt(5)
    X = np.sqrt(1 - SHARED_NOISE) * smooth_fields(rng, mask, 1.5, TRIALS)
    X += np.sqrt(SHARED_NOISE) * shared
    if effect:
        X += np.outer(y - 0.5, effect * TRUTH[mask] * rng.standard_normal(mask.sum()))
    labels = label_rows(y, np.zeros(TRIALS, int), runs, Target(), "y")
    rows, designs = gather_runs(labels.values, labels, labels.order(ordered=False))
    return search(X[rows].astype(np.float32), designs, 2, mask, seed)


def study(mask: Bools, n_subjects: int, effect: float, seed: int) -> ScoreMaps:
    maps = [subject(mask, effect, derive_seed(seed, k)) for k in range(n_subjects)]
    if n_subjects == 1:
        return maps[0]
    labellings = list(map(testing.numbered_labellings, maps))
    return testing.group_maps(maps, labellings, [None] * n_subjects, PERMUTATIONS, seed)


@dataclass(frozen=True)
class Found:
    regions: Bools
    passing: Bools
    """Those with `p_cluster` ≤ 0.05. Both are volumes."""

    @classmethod
    def of(cls, maps: ScoreMaps, mask: Bools) -> "Found":
        space = Space(mask, np.eye(4), np.zeros(mask.shape))
        found = testing.find_regions(maps, space, ALPHA)
        return cls(space.unmask(found.labels > 0), space.unmask(found.p_cluster <= ALPHA))

    @property
    def has_false_region(self) -> bool:
        numbered, n = ndimage.label(self.passing)
        return len(set(numbered[IN_REACH]) - {0}) < n


def by_tfce(maps: ScoreMaps) -> Bools:
    """One-sided, at a family-wise rate of 0.05, on the margins over the relabellings' mean."""
    # nilearn offers TFCE in public only inside its own permutation test.
    from nilearn.mass_univariate._utils import calculate_tfce

    volumes = np.zeros((*BRAIN.shape, len(maps.values)))
    volumes[BRAIN] = (maps.values - maps.values.mean(axis=0)).T
    faces = ndimage.generate_binary_structure(3, 1)
    enhanced = calculate_tfce(volumes, faces, two_sided_test=False)
    return (enhanced[..., :1] <= enhanced.max(axis=(0, 1, 2))).mean(axis=-1) <= ALPHA


def null_row(name: str, seeds: list[int]) -> str:
    def maps_and_masks() -> Iterator[tuple[ScoreMaps, Bools]]:
        for seed in seeds:
            if design := (DESIGNS | REST_DESIGNS).get(name):
                samples, mask = null_samples(design, seed)
                yield search(samples.X, samples.runs, design.n_classes, mask, seed), mask
            else:
                yield study(SMALL_BRAIN, GROUP, 0, seed), SMALL_BRAIN

    alarms = [
        (Found.of(maps, mask).regions.any(), maps.best().p_value <= ALPHA)
        for maps, mask in maps_and_masks()
        if len(maps.nulls[0])
    ]
    regions, spheres = np.mean(alarms, axis=0)
    return (
        f"{len(alarms)} studies; a region in {regions:.1%}, a significant sphere in {spheres:.1%}"
    )


def signal_row(n_subjects: int, effect: float, seeds: list[int]) -> str:
    found, rival = [], []
    for seed in seeds:
        found.append(Found.of(maps := study(BRAIN, n_subjects, effect, seed), BRAIN))
        if len(rival) < WITH_TFCE:
            rival.append(by_tfce(maps)[TRUTH].mean())
    power = [one.regions[TRUTH].mean() for one in found]
    beyond = [(one.regions & ~IN_REACH).sum() / max(one.regions.sum(), 1) for one in found]
    return (
        f"{len(found)} studies; power {np.mean(power):.3f} ({np.mean(power[:WITH_TFCE]):.3f} "
        f"against TFCE's {np.mean(rival):.3f} in the first {len(rival)}); {np.mean(beyond):.1%} of "
        f"finds beyond the radius; a wholly false region passed in "
        f"{np.mean([one.has_false_region for one in found]):.1%}"
    )


NULLS = ("block", "continuous", "rest, block", "rest, event-related", "group")
SIGNALS = {
    "one subject": (1, 0.5),
    "one subject, weak": (1, 0.3),
    "group of ten": (GROUP, 0.2),
    "group of ten, weak": (GROUP, 0.14),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=[*NULLS, *SIGNALS])
    parser.add_argument("--studies", type=int, default=200, help="groups with signal get a fifth")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for name in arguments.rows:
        seeds = [derive_seed(arguments.seed, name, k) for k in range(arguments.studies)]
        if name in SIGNALS:
            n_subjects, effect = SIGNALS[name]
            row = signal_row(n_subjects, effect, seeds[:: 1 if n_subjects == 1 else 5])
        else:
            row = null_row(name, seeds)
        print(f"{name}: {row}", flush=True)


if __name__ == "__main__":
    main()
