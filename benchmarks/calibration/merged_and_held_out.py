"""How often merged classes, or `cv.hold_out`, give p ≤ 0.05 where the classes do not differ.

python -m benchmarks.calibration.merged_and_held_out [STUDIES [SEED [DESIGN ...]]]

A simpler null is run beside the real one, to show where the design could mislead. It knows only the
classes, and neither the conditions nor what is held out.
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from benchmarks.markdown import heading
from boldproof.config.target import Target
from boldproof.core.design import RunDesign
from boldproof.core.roles import NO_ROLES, Roles
from boldproof.decoding.fold import Fold
from boldproof.decoding.models import Model
from boldproof.inference.folds import plan_folding, tuning_groups
from boldproof.inference.permutations import choose_null, relabel, relabel_each
from boldproof.inference.scoring.evaluation import Evaluation, evaluate
from boldproof.inference.scoring.group import group_test
from boldproof.inference.scoring.held_out import HeldOut
from boldproof.names import SHARED_VALUES
from boldproof.prepare.rows import gather_runs, label_rows
from boldproof.seeds import derive_seed
from boldproof.types import AnyArray, Floats, Ints

METRIC, ALPHA, PERMUTATIONS = "balanced_accuracy", 0.05, 99
VOXELS, RUNS, STIMULI, SUBJECTS = 60, 4, 16, 4
# A null holds for any model, so the quickest will do.
MODEL = Model("elasticnet", {"adapt": False, "n_lambdas": 1}, n_classes=2)

Rng = np.random.Generator


@dataclass(frozen=True)
class Samples:
    """One decoder's rows, in order. Conditions with even numbers make up the first class."""

    X: Floats
    conditions: Ints
    runs: Ints
    subjects: AnyArray
    held: Ints | None = None

    @classmethod
    def of_runs(
        cls, X: Floats, orders: Ints, held: Ints | None = None, name: str = "1"
    ) -> "Samples":
        runs = np.repeat(np.arange(len(orders)), orders.shape[1])
        return cls(X.reshape(len(runs), -1), orders.ravel(), runs, np.full(len(runs), name), held)

    def arranged(self) -> tuple[Floats, list[RunDesign]]:
        names = sorted(set(self.conditions.astype(str).tolist()))
        classes = {"even": names[::2], "odd": names[1::2]} if len(names) > 2 else names
        roles = NO_ROLES if self.held is None else Roles(held=tuple(map(str, self.held.ravel())))
        target = Target.model_validate({"classes": classes})
        labels = label_rows(self.conditions, self.subjects, self.runs, target, "y", roles)
        rows, designs = gather_runs(labels.values, labels, labels.order(True))
        timed = [replace(design, onsets=np.arange(len(design.onsets)) * 2.0) for design in designs]
        return self.X[rows].astype(np.float32), timed


def noise(rng: Rng, *shape: int) -> Floats:
    return rng.standard_normal((*shape, VOXELS))


def shuffled(rng: Rng, values: Ints, times: int) -> Ints:
    return rng.permuted(np.tile(values, (times, 1)), axis=1)


def slow_noise(rng: Rng, orders: Ints) -> Floats:
    X = noise(rng, *orders.shape)
    for k in range(1, orders.shape[1]):
        X[:, k] = 0.8 * X[:, k - 1] + 0.6 * X[:, k]
    return X


def blocks(rng: Rng) -> list[Samples]:
    """Six conditions in blocks of four samples, in random order, under slow noise."""
    orders = shuffled(rng, np.arange(6), 2 * RUNS).repeat(4, axis=1)
    return [Samples.of_runs(slow_noise(rng, orders), orders)]


def pairs(rng: Rng) -> list[Samples]:
    """The same in blocks of two, which are hard to see once the conditions are merged."""
    orders = shuffled(rng, np.arange(8), 2 * RUNS).repeat(2, axis=1)
    return [Samples.of_runs(slow_noise(rng, orders), orders)]


def repeated_orders(rng: Rng) -> list[Samples]:
    """Three orders of eight conditions, each used twice. Each moment of a run has its pattern."""
    orders = np.tile(shuffled(rng, np.arange(8), 3), (2, 1)).repeat(2, axis=1)
    return [Samples.of_runs(noise(rng, *orders.shape) + noise(rng, 8).repeat(2, 0), orders)]


def stimuli(rng: Rng, subjects: int = 1, conditions: int = 2, seen: int = STIMULI) -> list[Samples]:
    """Each stimulus has one class and its own pattern, which is the same in all subjects."""
    patterns, found = noise(rng, STIMULI), []
    for name in map(str, range(subjects)):
        shown = rng.permutation(STIMULI // 2)[: seen // 2]
        orders = shuffled(rng, np.r_[2 * shown, 2 * shown + 1], RUNS)
        X = patterns[orders] + noise(rng, *orders.shape)
        found.append(Samples.of_runs(X, orders % conditions, orders, name))
    return found


def in_order(rng: Rng, classes: Ints, moments: float = 0) -> list[Samples]:
    """Such stimuli, in runs × trials of `classes`. `moments` scales a drift that all runs share."""
    orders = np.empty_like(classes)
    for order, own in zip(orders, classes, strict=True):
        for k in (0, 1):
            order[own == k] = 2 * np.resize(rng.permutation(STIMULI // 2), np.sum(own == k)) + k
    drift = moments * np.linspace(-1, 1, classes.shape[1])[:, None] * noise(rng)
    X = noise(rng, STIMULI)[orders] + noise(rng, *orders.shape) + drift
    return [Samples.of_runs(X, classes, orders)]


def alternating(rng: Rng) -> list[Samples]:
    return in_order(rng, (np.arange(STIMULI) + rng.integers(2, size=(2 * RUNS, 1))) % 2)


def few_repeats(rng: Rng) -> list[Samples]:
    return in_order(rng, np.cumsum(rng.random((RUNS, 2 * STIMULI)) < 0.8, axis=1) % 2)


def in_blocks(rng: Rng) -> list[Samples]:
    return in_order(rng, shuffled(rng, np.arange(8) % 2, 2 * RUNS).repeat(4, axis=1))


def one_class_early(rng: Rng) -> list[Samples]:
    is_late = rng.random((2 * RUNS, STIMULI)) < np.linspace(0.1, 0.9, STIMULI)
    return in_order(rng, is_late.astype(int), moments=1)


def sites(rng: Rng) -> list[Samples]:
    """Six sites with a scanner of two makes, of which one saw more patients. A map a subject."""
    site = np.repeat(np.arange(6), 8)
    is_patient = shuffled(rng, np.arange(8), 6).ravel() < np.where(site % 2, 6, 2)
    X = noise(rng, 2)[site % 2] + noise(rng, len(site))
    names = np.arange(len(site)).astype(str)
    return [Samples(X, is_patient.astype(int), 0 * site, names, site)]


DESIGNS: dict[str, Callable[[Rng], list[Samples]]] = {
    "blocks": blocks,
    "pairs": pairs,
    "repeated_orders": repeated_orders,
    "stimuli": stimuli,
    "merged_stimuli": partial(stimuli, conditions=4),
    "group": partial(stimuli, subjects=SUBJECTS),
    "subsets": partial(stimuli, subjects=SUBJECTS, seen=STIMULI - 2),
    "alternating": alternating,
    "few_repeats": few_repeats,
    "in_blocks": in_blocks,
    "one_class_early": one_class_early,
    "sites": sites,
}


def decode(samples: Samples, seed: int) -> tuple[Evaluation, Evaluation, str | None]:
    """Tested by the study's null and by the simpler one, and the subject's cohort."""
    X, designs = samples.arranged()
    simpler = [replace(design, roles=NO_ROLES) for design in designs]
    null, units = choose_null(designs, True), tuning_groups(designs)
    own = relabel_each(null, designs, PERMUTATIONS, seed)
    other = relabel(choose_null(simpler, True), simpler, PERMUTATIONS, seed)
    targets, folds = np.vstack([own, other]).astype(int), []
    for plan in plan_folding(designs, None, 1, seed).folds:
        train, test = plan.split(designs)
        times = np.full(len(train), np.nan)
        fit = MODEL.fit(X, Fold(train, targets[:, train], units[train], times, X[test], seed))
        made = fit.predictions, fit.decisions
        folds.append(HeldOut(0, plan.index, targets[:, test], *made, None, units[test]))
    is_own = np.arange(len(targets)) < len(own)
    first, second = (
        evaluate(METRIC, [replace(fold.select(these), n_nulls=n) for fold in folds], 2)
        for these, n in ((is_own, len(null.kinds)), (~is_own, 1))
    )
    return first, second, SHARED_VALUES if null.by_value else None


def p_values(study: Sequence[Samples], seed: int) -> tuple[float, float]:
    own, simpler, cohorts = zip(*(decode(samples, seed) for samples in study), strict=True)
    return group_test(METRIC, own, seed, cohorts).p_value, group_test(METRIC, simpler, seed).p_value


def main(studies: str = "200", seed: str = "0", *names: str) -> None:
    print(heading("Design | With a p-value | p ≤ 0.05 | By the simpler null"))
    for name in names or DESIGNS:
        seeds = [derive_seed(int(seed), name, study) for study in range(int(studies))]
        p = np.array([p_values(DESIGNS[name](np.random.default_rng(s)), s) for s in seeds])
        own, simpler = np.mean(p <= ALPHA, axis=0)
        print(f"| {name} | {np.isfinite(p[:, 0]).sum()} | {own:.1%} | {simpler:.1%} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
