"""Cross-decoding between two hands, and how often it is significant when nothing transfers.

In every null study each side is decodable by itself. Run with
`python -m benchmarks.calibration.cross_decoding [STUDIES [PART ...]]`. The parts `hands` and
`shuffled` need `BOLDPROOF_TEST_DATA`.
"""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.markdown import heading
from boldproof.config.target import Target
from boldproof.core.design import RunDesign
from boldproof.core.roles import TEST, TRAIN, Roles
from boldproof.decoding.fold import Fold
from boldproof.decoding.models import Model
from boldproof.inference.folds import plan_folding, tuning_groups
from boldproof.inference.permutations import choose_null, find_cohorts, match_orders, relabel
from boldproof.inference.scoring.evaluation import Evaluation, evaluate, p_value
from boldproof.inference.scoring.group import group_test
from boldproof.inference.scoring.held_out import HeldOut
from boldproof.prepare.rows import gather_runs, label_rows
from boldproof.seeds import derive_seed
from boldproof.types import AnyArray, Bools, Floats

METRIC, ALPHA, PERMUTATIONS, SUBJECTS = "balanced_accuracy", 0.05, 99, 12
VOXELS, RUNS, TRIALS = 300, 6, 8
SIGNAL = 12.0
"""The squared distance between a side's two classes, in the noise's variance."""


@dataclass(frozen=True)
class Subject:
    """Rows in order of run."""

    name: str
    X: Floats
    y: AnyArray
    runs: AnyArray
    is_tested: Bools

    @property
    def designs(self) -> Sequence[RunDesign]:
        roles = Roles(sides=tuple(np.where(self.is_tested, TEST, TRAIN).tolist()))
        names = np.full(len(self.y), self.name)
        labels = label_rows(self.y, names, self.runs, Target(kind="classes"), "y", roles)
        return gather_runs(labels.values, labels, labels.order(True))[1]


def decode(
    subject: Subject, tests: Floats, seed: int, shared: dict | None = None, **options: object
) -> list[Evaluation]:
    """One score for each version of `subject.X` in `tests`, which differ only on the test side."""
    designs, n_classes = subject.designs, len(set(subject.y))
    null = choose_null(designs, True, shared)
    targets, units = relabel(null, designs, PERMUTATIONS, seed).astype(int), tuning_groups(designs)
    model, X = Model("elasticnet", options, n_classes), subject.X.astype(np.float32)
    held_out: list[list[HeldOut]] = [[] for _ in tests]
    for plan in plan_folding(designs, None, 1, seed).folds:
        train, test = plan.split(designs)
        X_test, times = (
            np.concatenate(tests[:, test], dtype=np.float32),
            np.full(len(train), np.nan),
        )
        fold = Fold(train, targets[:, train], units[train], times, X_test, seed, is_transfer=True)
        fit = model.fit(X, fold)
        parts = (np.split(own, len(tests), axis=1) for own in (fit.predictions, fit.decisions))
        for folds, *made in zip(held_out, *parts, strict=True):
            folds.append(HeldOut(0, plan.index, targets[:, test], *made, None, units[test], True))
    return [evaluate(METRIC, folds, n_classes) for folds in held_out]


def read_hands(tested: str) -> list[Subject]:
    subjects = []
    for path in sorted(Path(os.environ["BOLDPROOF_TEST_DATA"], "two_hands").glob("*.npz")):
        with np.load(path) as file:
            order = np.argsort(file["groups"], kind="stable")
            X, y, runs, hand = (file[name][order] for name in ("X", "y", "groups", "hand"))
        subjects.append(Subject(path.stem[-2:], X, y, runs, hand == tested))
    return subjects


def hands(studies: int) -> None:
    print(heading("Tested on | Centring | Accuracy | Group's p | Hemispheres with p ≤ 0.05"))
    for tested in ("second", "first"):
        for centring in ("none", "in each run and hand"):
            scores = []
            for subject in read_hands(tested):
                cells = 2 * subject.runs + subject.is_tested
                for cell in set(cells) if centring != "none" else ():
                    subject.X[cells == cell] -= subject.X[cells == cell].mean(axis=0)
                scores += decode(subject, subject.X[None], seed=0)
            group, n = group_test(METRIC, scores, 0), sum(s.p_value <= ALPHA for s in scores)
            print(f"| {tested} | {centring} | {group.mean:.3f} | {group.p_value:.4f} | {n} |")


def shuffled(studies: int) -> None:
    """Each sample loses its mean, and the tested hand's voxels change places."""
    for tested in ("second", "first"):
        scores = []
        for subject in read_hands(tested):
            rng = np.random.default_rng(seed := derive_seed(0, "shuffled", tested, subject.name))
            X, is_tested = subject.X, subject.is_tested[:, None]
            X -= X.mean(axis=1, keepdims=True)
            orders = (rng.permutation(X.shape[1]) for _ in range(studies))
            tests = np.array([np.where(is_tested, X[:, order], X) for order in orders])
            scores.append(decode(subject, tests, seed))
        report(f"Two hands, the {tested} one's voxels shuffled", scores)


def unrelated(studies: int) -> None:
    """Both sides have their patterns in the same voxels, and each draws its own."""
    for n_voxels in (3, 10, 30, VOXELS):
        scores = []
        for name in map(str, range(SUBJECTS)):
            rng = np.random.default_rng(seed := derive_seed(0, "unrelated", n_voxels, name))
            y, runs, is_tested = draw_order(rng)
            X = np.array([draw_samples(y, is_tested, n_voxels, rng) for _ in range(1 + studies)])
            scores.append(decode(Subject(name, X[0], y, runs, is_tested), X[1:], seed))
        report(f"Unrelated patterns in {n_voxels} of {VOXELS} voxels", scores)


def one_order(studies: int) -> None:
    """All subjects see one order of trials, and respond alike at each of its moments."""
    found = []
    for study in range(studies):
        rng = np.random.default_rng(seed := derive_seed(0, "one order", study))
        y, runs, is_tested = draw_order(rng)
        common = np.tile(rng.standard_normal((2 * TRIALS, VOXELS)), (RUNS, 1))
        subjects = [
            Subject(name, common + draw_samples(y, is_tested, VOXELS, rng), y, runs, is_tested)
            for name in map(str, range(SUBJECTS // 2))
        ]
        designs = [design for subject in subjects for design in subject.designs]
        cohorts = find_cohorts(designs, shared := match_orders(designs, True))
        scores = [decode(s, s.X[None], seed, shared, adapt=False, n_lambdas=1)[0] for s in subjects]
        tests = ([cohorts.get(subject.name) for subject in subjects], [])
        found.append([group_test(METRIC, scores, seed, own).p_value <= ALPHA for own in tests])
    minded, ignored = np.mean(found, axis=0)
    print(f"Groups in one order: {minded:.1%} significant ({ignored:.1%} by renaming alone)")


def draw_order(rng: np.random.Generator) -> tuple[AnyArray, AnyArray, Bools]:
    """Each run has `TRIALS` of each side, all shuffled together."""
    kinds = rng.permuted(np.tile(np.arange(2 * TRIALS) % 4, (RUNS, 1)), axis=1).ravel()
    return kinds % 2, np.repeat(np.arange(RUNS), 2 * TRIALS), kinds > 1


def draw_samples(y: AnyArray, is_tested: Bools, n_voxels: int, rng: np.random.Generator) -> Floats:
    patterns = rng.standard_normal((2, n_voxels))
    patterns *= np.sqrt(SIGNAL) / np.linalg.norm(patterns, axis=1, keepdims=True)
    X = rng.standard_normal((len(y), VOXELS), np.float32)
    X[:, :n_voxels] += (y[:, None] - 0.5) * patterns[is_tested.astype(int)]
    return X


def report(name: str, scores: list[list[Evaluation]]) -> None:
    """`scores` is subjects × studies. A study of one subject takes each of them in turn."""
    groups = list(zip(*scores, strict=True))
    lone = [group[k % len(group)] for k, group in enumerate(groups)]
    p_values = {
        "one subject": [score.p_value for score in lone],
        "every subject of every study": [score.p_value for own in scores for score in own],
        "those, relabelling only both sides": [
            p_value(s.mean, s.nulls[0]) for g in groups for s in g
        ],
        "group": [group_test(METRIC, group, k).p_value for k, group in enumerate(groups)],
    }
    rates = (f"{key} {np.mean(np.array(p) <= ALPHA):.1%}" for key, p in p_values.items())
    print(f"{name}: {'; '.join(rates)}", flush=True)


def main(studies: str = "200", *names: str) -> None:
    for part in (hands, shuffled, unrelated, one_order):
        if part.__name__ in names or not names:
            part(int(studies))


if __name__ == "__main__":
    main(*sys.argv[1:])
