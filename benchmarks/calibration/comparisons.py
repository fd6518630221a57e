"""How often equally good decoders seem to differ, and whether differences and prevalences hold.

python -m benchmarks.calibration.comparisons [--studies 200] [--seed 0] [ROW ...]

Ridge is fitted in each of three regions of 20 voxels, which share some of their noise. Two have
equally strong signals, each in a pattern of its own, and the third has a stronger one. The true
size of that difference is taken to be its mean over the studies. So is that between two kinds of
model, ridge and a linear SVM, which are fitted in one region.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import binom

from benchmarks.calibration.folds import Cut, score_folds
from boldproof.decoding.models import Model
from boldproof.inference.folds.plans import draw_partitions, equal_sizes
from boldproof.inference.scoring.differences import Difference, corrected_t_test, sign_flip_test
from boldproof.inference.scoring.evaluation import Evaluation
from boldproof.inference.scoring.family import corrected_p_values
from boldproof.inference.scoring.group import group_test
from boldproof.inference.scoring.prevalence import estimate_prevalence
from boldproof.seeds import derive_seed
from boldproof.types import Floats

Rng = np.random.Generator
VOXELS, STRONGER = 20, 1.0
SVM = "sklearn.svm.LinearSVC"
OPTIONS: dict[str, dict[str, float]] = {
    "elasticnet": {"adapt": False, "n_lambdas": 1},
    SVM: {"C": 0.1},
}


@dataclass(frozen=True)
class Design:
    units: int = 8
    """The runs, or the subjects of one decoder."""
    samples: int = 20
    """In each unit."""
    folds: int = 0
    """By default one for each unit. A single fold trains on half the units."""
    repeats: int = 1
    signal: float = 0.6
    """The distance from each class's mean to the middle, in standard deviations of the noise."""
    n_classes: int = 2
    subjects: int = 1
    """Those of a group differ in how strong each region's signal is."""


DESIGNS = {
    "6 runs": Design(6),
    "12 runs": Design(12),
    "12 runs, no signal in either": Design(12, signal=0),
    "12 runs, 3 folds, 5 repeats": Design(12, folds=3, repeats=5),
    "8 runs, continuous": Design(n_classes=0),
    "one fit, tested on 8 runs": Design(16, folds=1),
    "40 subjects of one sample": Design(40, samples=1),
    "80 subjects of one sample, 5 folds": Design(80, samples=1, folds=5),
    "group of 8": Design(4, folds=2, subjects=8),
    "group of 16": Design(4, folds=2, subjects=16),
}


def cut(design: Design, seed: int) -> Iterator[Cut]:
    units = np.arange(design.units).repeat(design.samples)
    sizes = equal_sizes(design.units, design.folds or design.units)
    partitions = draw_partitions(sizes, design.repeats, seed)
    if design.folds == 1:
        partitions = [(tuple(range(design.units // 2)),)]
    for repeat, partition in enumerate(partitions):
        for index, held in enumerate(partition):
            is_test = np.isin(units, held)
            yield repeat, index, np.flatnonzero(~is_test), np.flatnonzero(is_test)


def decode(
    design: Design,
    signals: Floats,
    rng: Rng,
    permutations: int = 0,
    kinds: Sequence[str] = ("elasticnet",),
) -> list[Evaluation]:
    """The score of each kind of model in a region for each of `signals`."""
    units = np.arange(design.units).repeat(design.samples)
    y = np.arange(len(units)) % 2 if design.n_classes else rng.normal(size=len(units))
    by_run = np.tile(y.reshape(design.units, -1), (permutations, 1, 1))
    targets = np.vstack([y, rng.permuted(by_run, axis=2).reshape(permutations, len(y))])
    cuts, shared = list(cut(design, int(rng.integers(2**31)))), rng.normal(size=(len(y), 2))
    models = [Model(kind, OPTIONS[kind], design.n_classes) for kind in kinds]
    scores: list[Evaluation] = []
    for signal in signals:
        pattern = rng.normal(size=VOXELS)
        pattern *= signal / np.linalg.norm(pattern)
        X = rng.normal(size=(len(y), VOXELS)) + 0.4 * shared @ rng.normal(size=(2, VOXELS))
        X = (X + np.outer(2 * y - 1 if design.n_classes else y, pattern)).astype(np.float32)
        scores += (score_folds(model, X, targets, units, cuts, seed=0) for model in models)
    return scores


def compare(design: Design, seed: int) -> list[Difference]:
    """The equal region minus the first, and then the stronger one minus the first."""
    rng, signals = np.random.default_rng(seed), design.signal + np.array([0, 0, STRONGER])
    if design.subjects > 1:
        own = (
            decode(design, signals * rng.lognormal(0, 0.3, 3), rng) for _ in range(design.subjects)
        )
        first, *others = np.array([[score.mean for score in scores] for scores in own]).T
        return [sign_flip_test(other - first, seed) for other in others]
    first, *others = decode(design, signals, rng)
    return [_t_test(design, other, first) for other in others]


def _t_test(design: Design, a: Evaluation, b: Evaluation) -> Difference:
    cuts = [(train, test) for repeat, _, train, test in cut(design, 0) if not repeat]
    ratio = sum(len(test) for _, test in cuts) / np.mean([len(train) for train, _ in cuts])
    return corrected_t_test(a.mean - b.mean, np.subtract(a.left_out, b.left_out), ratio)


def two_models(studies: int, seed: int) -> str:
    """How often ridge and an SVM seem to differ, on the same voxels."""
    cells = []
    for name in ("6 runs", "40 subjects of one sample"):
        design, found = DESIGNS[name], []
        for study in range(studies):
            rng = np.random.default_rng(derive_seed(seed, "models", name, study))
            scores = decode(design, np.array([design.signal]), rng, kinds=list(OPTIONS))
            found.append(list(vars(_t_test(design, *scores)).values()))
        value, low, high, p = np.transpose(found)
        covered = ((low <= value.mean()) & (value.mean() <= high))[~np.isnan(low)]
        cells.append(
            f"{name}: true difference {value.mean():.3f}, {np.mean(p <= 0.05):.1%} differ, "
            f"{covered.mean():.1%} of {len(covered)} intervals cover"
        )
    return " | ".join(cells)


def differences(name: str, studies: int, seed: int) -> str:
    found = [compare(DESIGNS[name], derive_seed(seed, name, k)) for k in range(studies)]
    value, low, high, p = np.array([[list(vars(d).values()) for d in pair] for pair in found]).T
    truth = np.array([[0], [value[1].mean()]])
    significant, covered = np.mean(p <= 0.05, 1), np.mean((low <= truth) & (truth <= high), 1)
    return (
        f"equal: {significant[0]:.1%} differ, {covered[0]:.1%} cover | planted {truth[1, 0]:.2f}: "
        f"{significant[1]:.1%} found, {covered[1]:.1%} cover"
    )


def prevalences(studies: int, seed: int) -> str:
    """Those with the effect are significant, and the others are one time in 20."""
    rng, cells = np.random.default_rng(derive_seed(seed, "prevalence")), []
    for n in (8, 20, 50):
        covers = []
        for share in np.arange(0.05, 1, 0.1):
            has_effect = rng.random((10 * studies, n)) < share
            counts = np.sum(has_effect | (rng.random(has_effect.shape) < 0.05), axis=1)
            found = [estimate_prevalence(k, n, 0.05) for k in counts.tolist()]
            right = [(f.ci_low <= share <= f.ci_high, f.lower_bound <= share) for f in found]
            covers.append(np.mean(right, axis=0))
        mean, least = np.mean(covers, axis=0), np.min(covers, axis=0)
        cells.append(
            f"{n} subjects: interval {mean[0]:.1%} (least {least[0]:.1%}), "
            f"lower bound {mean[1]:.1%} (least {least[1]:.1%})"
        )
    passing = [_passes_a_half(n) for n in range(2, 101)]
    return " | ".join([*cells, f"passes a true half in up to {max(passing):.1%}"])


def _passes_a_half(n: int) -> float:
    """The exact chance that the lower bound is above a half where the prevalence is a half."""
    counts = [k for k in range(n // 2, n + 1) if estimate_prevalence(k, n, 0.05).lower_bound > 0.5]
    return binom.pmf(counts, n, 0.05 + 0.95 * 0.5).sum()


def group_of_rois(studies: int, seed: int) -> str:
    """How often any of five ROIs with no signal is significant in a group of six."""
    design, least = replace(DESIGNS["group of 8"], subjects=6), []
    for study in range(studies):
        rng = np.random.default_rng(own_seed := derive_seed(seed, "ROIs", study))
        subjects = [decode(design, np.zeros(5), rng, 99) for _ in range(design.subjects)]
        rois = [
            group_test("balanced_accuracy", roi, own_seed) for roi in zip(*subjects, strict=True)
        ]
        least.append((min(roi.p_value for roi in rois), corrected_p_values(rois).min()))
    return "p_value {:.1%}, p_corrected {:.1%}".format(*np.mean(np.array(least) <= 0.05, axis=0))


OTHERS = {"two models": two_models, "prevalence": prevalences, "group of ROIs": group_of_rois}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=[*DESIGNS, *OTHERS])
    parser.add_argument("--studies", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    for row in given.rows:
        size = given.studies, given.seed
        print(
            f"{row} | {OTHERS[row](*size) if row in OTHERS else differences(row, *size)}",
            flush=True,
        )
