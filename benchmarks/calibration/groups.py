"""How often a group of 24 comes out significant, when its subjects share orders of trials.

All subjects of a group respond alike at each moment of a run, whatever the labels. Each group
draws its own orders and its own response. Every group is tested twice: as boldproof tests it, and
as if each subject's order were their own. Run with
`python -m benchmarks.calibration.groups [GROUPS [DESIGN ...]]`.
"""

import sys
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from benchmarks.markdown import heading
from boldproof.inference.design import RunDesign
from boldproof.inference.permutations import Null, choose_null, find_cohorts, match_orders, relabel
from boldproof.inference.scoring.evaluation import Evaluation, p_value
from boldproof.inference.scoring.group import group_test
from boldproof.inference.scoring.held_out import HeldOut
from boldproof.inference.scoring.metrics import balanced_accuracy
from boldproof.inference.segmentation import (
    Segmentation,
    passing_both,
    relabelled_t_maps,
    segment,
    sign_flip_maps,
    target_maps,
)
from boldproof.inference.segmentation.flipping import fewest_subjects
from boldproof.seeds import derive_seed
from boldproof.types import Floats

SUBJECTS, RUNS, TRIALS, PERMUTATIONS = 24, 3, 24, 99
MASK = np.ones((6, 6, 6), bool)
PLANTED = np.pad(np.ones((3, 3, 3), bool), (1, 2)).ravel()
ALPHA = 0.05


@dataclass(frozen=True)
class Design:
    orders: int
    effect: float = 0.0
    """Between the classes, in the planted voxels. This and `common` are in SDs of the noise."""
    common: float = 0.5
    missed: int = 0
    """Trials in each run, drawn for each subject."""
    is_mixed: bool = False
    """Runs come in any sequence, some subjects lack one, and some have the classes swapped."""


DESIGNS = {
    "one order": Design(1),
    "two orders": Design(2),
    "one order, missed trials": Design(1, missed=2),
    "one order, mixed runs": Design(1, is_mixed=True),
    "own orders": Design(SUBJECTS),
    "own orders, effect": Design(SUBJECTS, effect=0.3),
    "two orders, effect": Design(2, effect=0.3),
    "one order, effect": Design(1, effect=0.3),
    "one order, effect, no common response": Design(1, effect=0.3, common=0),
}


@dataclass(frozen=True)
class Subject:
    X: Floats
    designs: list[RunDesign]


def smooth_noise(rng: np.random.Generator, *shape: int) -> Floats:
    white = rng.standard_normal((*shape, *MASK.shape), np.float32)
    noise = ndimage.gaussian_filter(white, 0.7, mode="wrap", axes=(-3, -2, -1))
    return noise.reshape(*shape, -1) / noise.std()


def draw_group(design: Design, rng: np.random.Generator) -> list[Subject]:
    orders = rng.permuted(np.tile(np.arange(TRIALS) % 2.0, (design.orders, RUNS, 1)), axis=2)
    common = design.common * smooth_noise(rng, TRIALS)
    subjects = []
    for number, noise in enumerate(smooth_noise(rng, SUBJECTS, RUNS, TRIALS)):
        session, name = orders[number % design.orders], f"{number:02d}"
        if design.is_mixed:
            session = rng.permutation(session)[int(number % 6 == 5) :]
            session = 1 - session if number % 8 == 3 else session
        parts, designs = [], []
        for run, labels in enumerate(session):
            kept = np.sort(rng.permutation(TRIALS)[design.missed :])
            signal = common + noise[run] + design.effect * np.outer(labels == 0, PLANTED)
            parts.append(signal[kept] - signal[kept].mean(axis=0))
            times, trials, values = 10.0 * kept, np.arange(len(kept)), labels[kept]
            fields = times, trials, None, times, trials, values, values
            designs.append(RunDesign(name, f"sub-{name}_run-{run}", *fields))
        subjects.append(Subject(np.concatenate(parts, dtype=np.float32), designs))
    return subjects


def decode(subject: Subject, null: Null, seed: int) -> tuple[Evaluation, Floats]:
    """Balanced accuracy with one run left out, and the maps of all labellings.

    The decoder is a plain ridge regression, which keeps 40,000 subjects within minutes.
    """
    targets = relabel(null, subject.designs, PERMUTATIONS, seed).astype(int)
    runs = np.concatenate([np.full(len(d.times), k) for k, d in enumerate(subject.designs)])
    gram, scores = subject.X @ subject.X.T, []
    for run in np.unique(runs):
        train, test = runs != run, runs == run
        penalised = gram[train][:, train] + MASK.size * np.eye(train.sum())
        values = (targets[:, train] - 0.5) @ np.linalg.solve(penalised, gram[train][:, test])
        fold = HeldOut(0, run, targets[:, test], values > 0, values[..., None], None, runs[test])
        scores.append(balanced_accuracy(fold, 2))
    means = np.mean(scores, axis=0)
    p = p_value(means[0], means[1:])
    score = Evaluation(means[:1], means[0], means[1:], p, 0.5, np.nan, np.nan, True)
    return score, next(target_maps([subject.X], targets, 2))


def regions_of(t: Floats, nulls: Floats) -> Segmentation:
    return segment(t, nulls, MASK, (3, 3, 3), ALPHA)


def judge_group(subjects: list[Subject], seed: int) -> list[list[float]]:
    """As if orders were all different, and as they are: p, any region, and the planted share."""
    designs = [design for subject in subjects for design in subject.designs]
    shared = match_orders(designs, is_classes=True)
    cohorts = find_cohorts(designs, shared)
    nulls = [choose_null(subject.designs, True, shared) for subject in subjects]
    tested = [(subject, null) for subject, null in zip(subjects, nulls, strict=True) if null.scheme]
    if len(tested) < fewest_subjects(ALPHA):  # By chance, the order follows time too closely.
        return [[0, 0, 0]] * 2
    apart = [decode(subject, replace(null, shared={}), seed) for subject, null in tested]
    scores, maps = zip(*apart, strict=True)
    flipped = regions_of(*sign_flip_maps(np.array(maps)[:, 0], PERMUTATIONS, seed))
    results = [(group_test("balanced_accuracy", scores, seed), flipped)] * 2
    if cohorts:
        scores, maps = zip(*(decode(subject, null, seed) for subject, null in tested), strict=True)
        names = [cohorts.get(subject.designs[0].subject) for subject, _ in tested]
        relabelled = regions_of(*relabelled_t_maps([own] for own in maps)[0])
        score = group_test("balanced_accuracy", scores, seed, names)
        results[1] = score, passing_both(flipped, relabelled)
    return [
        [score.p_value <= ALPHA, regions.labels.any(), np.mean(regions.labels[PLANTED] == 1)]
        for score, regions in results
    ]


def run_groups(name: str, groups: int) -> Floats:
    """The means of `judge_group`."""
    seeds = [derive_seed(0, name, group) for group in range(groups)]
    found = [judge_group(draw_group(DESIGNS[name], np.random.default_rng(s)), s) for s in seeds]
    return np.mean(found, axis=0)


def main(groups: str = "200", *names: str) -> None:
    """Each cell has boldproof's share, and in brackets that with sharing ignored."""
    print(heading("Design | p ≤ 0.05 | Any region | Planted voxels found"))
    for name in names or DESIGNS:
        cells = [f"{now:.1%} ({ignored:.1%})" for ignored, now in run_groups(name, int(groups)).T]
        planted = cells[2] if DESIGNS[name].effect else ""
        print(f"| {name} | {cells[0]} | {cells[1]} | {planted} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
