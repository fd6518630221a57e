"""Scores, tests and intervals with the default folds of a small between-subject study.

Each study has one map of smooth noise a subject, and a target that the maps say nothing of.

Run with `python -m benchmarks.calibration.between_subjects [STUDIES]`.
"""

import sys

import numpy as np
from scipy.ndimage import gaussian_filter

from benchmarks.calibration.folds import score_folds
from benchmarks.markdown import heading
from boldproof.config.target import Target
from boldproof.decoding.models import Model
from boldproof.inference.folds import plan_folding
from boldproof.inference.permutations import choose_null, relabel
from boldproof.inference.scoring.evaluation import Evaluation
from boldproof.prepare.rows import gather_runs, label_rows

SHAPE = (6, 6, 6)
PERMUTATIONS = 39
STUDIES = [(30, 0), (30, 2), (120, 0)]
"""Subjects and classes."""


def null_study(n: int, n_classes: int, seed: int) -> Evaluation:
    rng = np.random.default_rng([n, n_classes, seed])
    X = gaussian_filter(rng.normal(size=(n, *SHAPE)), (0, 0.7, 0.7, 0.7)).reshape(n, -1)
    y = rng.permutation(n) % n_classes if n_classes else rng.normal(size=n)
    labels = label_rows(y, np.arange(n), np.zeros(n), Target(), "y")
    rows, designs = gather_runs(labels.values, labels, np.arange(n))
    X = (X[rows] / X.std()).astype(np.float32)
    targets = relabel(choose_null(designs, n_classes > 0), designs, PERMUTATIONS, seed)
    targets = targets.astype(int) if n_classes else targets
    plans = plan_folding(designs, None, None, seed).folds
    cuts = [(plan.repeat, plan.index, *plan.split(designs)) for plan in plans]
    model = Model("elasticnet", {}, n_classes, np.ones(SHAPE, bool))
    return score_folds(model, X, targets, np.arange(n), cuts, seed)


def main(studies: str = "200") -> None:
    print(heading("Subjects | Target | Score | p ≤ 0.05 | Interval holds chance"))
    for n, n_classes in STUDIES:
        found = [null_study(n, n_classes, seed) for seed in range(int(studies))]
        mean = np.mean([score.mean for score in found])
        significant = np.mean([score.p_value <= 0.05 for score in found])
        covered = np.mean([score.ci_low <= score.chance <= score.ci_high for score in found])
        kind = "classes" if n_classes else "continuous"
        print(f"| {n} | {kind} | {mean:.3f} | {significant:.1%} | {covered:.1%} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
