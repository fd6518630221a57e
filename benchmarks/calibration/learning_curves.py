"""How often a learning curve is decoded from images that know nothing of it.

The delta rule is fitted to slow learners. Their noise is smooth, autocorrelated and drifting, and
every trial evokes a response that halves in the course of a run. `subjects` tests one learner at a
time. `groups` tests twelve, whose images also drift alike and settle alike at the start of a run.

Run with `python -m benchmarks.calibration.learning_curves subjects|groups [STUDIES [DESIGN ...]]`.
"""

import sys
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from benchmarks import choices
from benchmarks.calibration.null_studies import (
    AUTOCORRELATION,
    COMMON_RESPONSE,
    SHAPE,
    cross_validate,
    samples_of,
)
from benchmarks.markdown import heading
from boldproof.behaviour import DeltaRule, Trials, fit_choices
from boldproof.config.simulation import Simulation
from boldproof.config.target import Target
from boldproof.core.scan import Events, Scan
from boldproof.core.space import Space
from boldproof.inference.permutations import choose_null, find_cohorts, match_orders, relabel
from boldproof.inference.scoring.evaluation import Evaluation, p_value
from boldproof.inference.scoring.group import group_test
from boldproof.inference.segmentation import (
    passing_both,
    relabelled_t_maps,
    segment,
    sign_flip_maps,
    target_maps,
)
from boldproof.prepare.masking.brain import Brain
from boldproof.prepare.sampling.samples import RunSamples, join
from boldproof.prepare.targets.resolution import resolve_target
from boldproof.seeds import derive_seed
from boldproof.sources.simulation.anatomy import make_anatomy
from boldproof.sources.simulation.signal import draw_bold, draw_networks, smooth_fields
from boldproof.sources.simulation.task import draw_trials, responses
from boldproof.types import Floats

SCANS = Simulation(shape=SHAPE, volumes=100, design="event", autocorrelation=AUTOCORRELATION)
ANATOMY = make_anatomy(SHAPE)
SUBJECTS, RUNS, PERMUTATIONS, GROUP_PERMUTATIONS, SEED = 12, 6, 39, 199, 19


@dataclass(frozen=True)
class Design:
    carries_on: bool = False
    variable: str = "value"
    samples: str = "volume"
    effect: float = 0.0
    """The response to a unit of the variable, as a share of the mean signal."""


GROUP_DESIGNS = {
    "value in each run": Design(),
    "value over all runs": Design(carries_on=True),
    "prediction error": Design(variable="prediction_error"),
}
DESIGNS = {
    f"{name}, by {samples}, fading": replace(design, samples=samples)
    for samples in ("volume", "trial")
    for name, design in GROUP_DESIGNS.items()
}
GROUP_DESIGNS["value in each run, effect"] = Design(effect=0.02)


def learning_curves(design: Design, n_trials: int, rng: np.random.Generator) -> np.ndarray:
    """Runs × trials, from the fitted model."""
    stretches, rate = (1, 0.02) if design.carries_on else (RUNS, 0.08)
    n = RUNS * n_trials // stretches
    parts = [choices.bandit(rng, n, rate, 5, reversal=n) for _ in range(stretches)]
    own = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    own["is_first"] = np.arange(RUNS * n_trials) % n == 0
    return fit_choices(DeltaRule(), Trials.of([own])).variables[design.variable].reshape(RUNS, -1)


def draw_samples(
    design: Design, seed: int, subject: str = "", drift: Floats | float = 0
) -> RunSamples:
    rng, mask, affine = np.random.default_rng(seed), ANATOMY.brain, ANATOMY.affine
    brain = Brain(Space(mask, affine, ANATOMY.mean), mask, affine)
    target = resolve_target(Target(kind="continuous", samples=design.samples), ["0", "1"])
    runs = [draw_trials(SCANS, rng) for _ in range(RUNS)]
    n, networks, parts = len(runs[0].onset), draw_networks(SHAPE, rng), []
    heights = COMMON_RESPONSE * np.linspace(1, 0.5, n)
    for number, value in enumerate(learning_curves(design, n, rng)):
        trials = runs[number]
        evoked = responses(trials, SCANS.tr * np.arange(SCANS.volumes)) @ (
            heights + design.effect * value
        )
        events = Events(trials.onset, np.full(n, trials.duration), value, np.arange(n), 0)
        bold = draw_bold(SCANS, ANATOMY, networks, evoked, rng)
        bold += drift
        scan = Scan(bold, mask, affine, SCANS.tr, events)
        name = f"sub-{subject}_run-{number}" if subject else f"run-{number}"
        parts.append(samples_of(scan, brain, target, subject or "01", name))
    return join(parts)


def subjects(studies: str = "200", *names: str) -> None:
    print(heading("Target | Nulls | Mean r | p ≤ 0.05"))
    for name in names or DESIGNS:
        results, schemes = [], Counter()
        for study in range(int(studies)):
            seed = derive_seed(SEED, name, study)
            samples = draw_samples(DESIGNS[name], seed)
            null = choose_null(samples.runs, is_classes=False)
            targets = relabel(null, samples.runs, PERMUTATIONS, seed)
            results.append(cross_validate(samples, targets, 0, seed, ANATOMY.brain, adapt=False))
            schemes[null.scheme] += 1
        scores, p = np.array([(result.mean, result.p_value) for result in results]).T
        used = ", ".join(f"{scheme or 'none'} {n}" for scheme, n in schemes.most_common())
        share = np.mean(p[~np.isnan(p)] <= 0.05)
        print(f"| {name} | {used} | {scores.mean():.3f} | {share:.1%} |", flush=True)


def shared_drift(rng: np.random.Generator) -> Floats:
    """A slope, a bend, and a settling of 3% that takes 20 s, each with a smooth map."""
    time = np.linspace(-0.5, 0.5, SCANS.volumes)
    settling = 3 * np.exp(-SCANS.tr * np.arange(SCANS.volumes) / 20)
    courses = np.column_stack([time, time**2 - 1 / 12, settling]) / 100
    return np.tensordot(courses, smooth_fields(3, SHAPE, 2, rng), 1) * ANATOMY.mean


def ridge(samples: RunSamples, targets: Floats) -> Evaluation:
    """Mean r with one run left out. A fixed penalty keeps thousands of subjects within minutes."""
    X = (samples.X - samples.X.mean(axis=0)) / samples.X.std(axis=0)
    gram, products, scores = X.T @ X + 1000 * np.eye(X.shape[1]), X.T @ targets.T, []
    ends = np.cumsum([len(run.times) for run in samples.runs])[:-1]
    for test, truth in zip(np.split(X, ends), np.split(targets.T, ends), strict=True):
        guess = test @ np.linalg.solve(gram - test.T @ test, products - test.T @ truth)
        guess, truth = (guess - guess.mean(axis=0)) / guess.std(axis=0), truth / truth.std(axis=0)
        scores.append(np.mean(guess * truth, axis=0))
    r = np.mean(scores, axis=0)
    return Evaluation(r[:1], r[0], r[1:], p_value(r[0], r[1:]), 0, np.nan, np.nan, True)


def judge_group(design: Design, seed: int) -> list[float]:
    """Whether p ≤ 0.05 and, with sign flips alone and as tested: any region, the planted share."""
    drift, names = shared_drift(np.random.default_rng(seed)), [f"{k:02d}" for k in range(SUBJECTS)]
    group = [draw_samples(design, derive_seed(seed, name), name, drift) for name in names]
    runs = [run for samples in group for run in samples.runs]
    shared = match_orders(runs, is_classes=False)
    cohorts, scores, real, maps, drifts = find_cohorts(runs, shared), [], [], [], False
    for samples in group:
        null = choose_null(samples.runs, False, shared)
        targets = relabel(null, samples.runs, GROUP_PERMUTATIONS, seed)
        drifts |= null.drifts
        scores.append(ridge(samples, targets))
        own = next(target_maps([samples.X], targets, 0))
        real.append(own[0])
        maps.append(own - own.mean(axis=0) if null.drifts else own)
    score = group_test("r", scores, seed, [cohorts.get(name) for name in names])
    grid = ANATOMY.brain, (3, 3, 3), 0.05
    flipped = tested = segment(*sign_flip_maps(np.array(real), GROUP_PERMUTATIONS, seed), *grid)
    if (cohorts or drifts) and flipped.labels.any():
        relabelled = relabelled_t_maps([own] for own in maps)[0]
        tested = passing_both(flipped, segment(*relabelled, *grid))
    planted, both = ANATOMY.labels[ANATOMY.brain], (flipped.labels, tested.labels)
    shares = (np.mean((labels == planted)[planted > 0]) for labels in both)
    return [score.p_value <= 0.05, *map(np.any, both), *shares]


def groups(studies: str = "200", *names: str) -> None:
    """The figures in brackets are for sign flips alone."""
    print(heading("Target | p ≤ 0.05 | Any region | Planted voxels found"))
    for name in names or GROUP_DESIGNS:
        seeds = (derive_seed(SEED, "group", name, study) for study in range(int(studies)))
        found = np.mean([judge_group(GROUP_DESIGNS[name], seed) for seed in seeds], axis=0)
        p, flipped, tested, by_flips, by_both = (f"{share:.1%}" for share in found)
        planted = f"{by_both} ({by_flips})" if GROUP_DESIGNS[name].effect else ""
        print(f"| {name} | {p} | {tested} ({flipped}) | {planted} |", flush=True)


if __name__ == "__main__":
    {"subjects": subjects, "groups": groups}[sys.argv[1]](*sys.argv[2:])
