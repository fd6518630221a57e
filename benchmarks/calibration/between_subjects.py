"""Scores, tests and intervals with the default folds of a small between-subject study.

Each study has one map of smooth noise a subject, and a target that the maps say nothing of.

Run with `python -m benchmarks.calibration.between_subjects [STUDIES]`.
"""

import sys

import numpy as np
from scipy.ndimage import gaussian_filter

from boldproof.config.target import Target
from boldproof.decoding.fold import Fold
from boldproof.decoding.models import Model
from boldproof.inference.folds import plan_folding
from boldproof.inference.permutations import choose_null, relabel
from boldproof.inference.scoring.evaluation import Evaluation, default_metrics, evaluate
from boldproof.inference.scoring.held_out import HeldOut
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
    folds = [
        Fold(train, targets[:, train], train, np.full(len(train), np.nan), X[test], seed, test=test)
        for train, test in (plan.split(designs) for plan in plans)
    ]
    fits = Model("elasticnet", {}, n_classes, np.ones(SHAPE, bool)).fit_folds(X, targets, folds)
    held_out = [
        HeldOut(
            plan.repeat, plan.index, targets[:, rows], fit.predictions, fit.decisions, None, rows
        )
        for plan, fit, rows in zip(plans, fits, (fold.test for fold in folds), strict=True)
    ]
    return evaluate(default_metrics(n_classes)[0], held_out, n_classes)


def main(studies: str = "200") -> None:
    print("| Subjects | Target | Score | p ≤ 0.05 | Interval holds chance |\n" + "|---" * 5 + "|")
    for n, n_classes in STUDIES:
        found = [null_study(n, n_classes, seed) for seed in range(int(studies))]
        mean = np.mean([score.mean for score in found])
        significant = np.mean([score.p_value <= 0.05 for score in found])
        covered = np.mean([score.ci_low <= score.chance <= score.ci_high for score in found])
        kind = "classes" if n_classes else "continuous"
        print(f"| {n} | {kind} | {mean:.3f} | {significant:.1%} | {covered:.1%} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
