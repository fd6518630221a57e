"""How often a study with no effect comes out significant.

Each study goes through the default cleaning, folds, decoder, tuning and permutation test. Its
noise is smooth, autocorrelated and drifting, and every trial evokes a response that says nothing
of its label. The `rest` designs are instead invented for parts of a real run with no task, and
need BOLDPROOF_TEST_DATA.

Run with `python -m benchmarks.calibration.null_studies [STUDIES [DESIGN ...]]`.
"""

import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import nibabel as nib
import numpy as np

from benchmarks.accuracy.recorded import data_folder
from benchmarks.markdown import heading
from boldproof.config.preprocess import Preprocess
from boldproof.config.target import Target
from boldproof.core.runs import Run
from boldproof.core.scan import Events, Scan
from boldproof.core.space import Space
from boldproof.decoding.fold import Fold
from boldproof.decoding.models import Model
from boldproof.inference.design import find_blocks
from boldproof.inference.folds import RunInfo, plan_folds, tuning_groups
from boldproof.inference.folds.stretches import isolate
from boldproof.inference.permutations import choose_null, relabel
from boldproof.inference.scoring.evaluation import Evaluation, default_metrics, evaluate
from boldproof.inference.scoring.held_out import HeldOut
from boldproof.prepare.masking.brain import Brain
from boldproof.prepare.sampling.samples import RunSamples, join, make_samples
from boldproof.prepare.targets.resolution import resolve_target
from boldproof.seeds import derive_seed
from boldproof.sources.kinds.simulated import SimulatedDataset
from boldproof.sources.simulation.anatomy import make_anatomy
from boldproof.sources.simulation.signal import draw_bold, draw_networks
from boldproof.sources.simulation.task import Trials, draw_trials, responses
from boldproof.types import Bools, Floats

SHAPE = (8, 8, 8)
REST_SHAPE, REST_TR = (12, 12, 8), 1.5
PERMUTATIONS = 99
COMMON_RESPONSE = 0.01
# Well above real data's, so that a null which ignores it is plainly wrong.
AUTOCORRELATION = 0.8

Labels = Callable[[Trials, np.random.Generator], Floats]


def classes(trials: Trials, rng: np.random.Generator) -> Floats:
    return trials.is_face.astype(float)


def streaks(trials: Trials, rng: np.random.Generator) -> Floats:
    """Choices that tend to be repeated."""
    return (np.cumsum(rng.random(len(trials.onset)) < 0.3) + rng.integers(2)) % 2.0


def values(trials: Trials, rng: np.random.Generator) -> Floats:
    return trials.value


def random_walk(trials: Trials, rng: np.random.Generator) -> Floats:
    return np.cumsum(trials.value)


@dataclass(frozen=True)
class Design:
    timing: str
    labels: Labels = classes
    runs: int = 6
    volumes: int = 100
    on_rest: bool = False

    @property
    def n_classes(self) -> int:
        return 2 if self.labels in (classes, streaks) else 0


DESIGNS = {
    "block": Design("block"),
    "event-related": Design("event"),
    "fixed order": Design("fixed", runs=8),
    "streaks": Design("event", streaks),
    "one run, block": Design("block", runs=1, volumes=300),
    "one run, event-related": Design("event", runs=1, volumes=300),
    "continuous": Design("event", values),
    "one run, continuous": Design("event", values, runs=1, volumes=300),
    "drifting": Design("event", random_walk),
}
REST_DESIGNS = {
    "rest, block": Design("block", runs=1, volumes=260, on_rest=True),
    "rest, event-related": Design("event", runs=1, volumes=260, on_rest=True),
    "rest, continuous": Design("event", values, runs=1, volumes=260, on_rest=True),
}


@cache
def rest_run() -> tuple[Floats, Bools]:
    folder = data_folder("rest_volume")
    bold = nib.load(folder / "bold.nii.gz").get_fdata(dtype=np.float32)
    return np.moveaxis(bold, -1, 0), nib.load(folder / "mask.nii.gz").get_fdata() > 0


def rest_box(rng: np.random.Generator) -> tuple[Floats, Bools]:
    """The volumes and mask of a box round a random voxel of the brain."""
    bold, mask = rest_run()
    corner = rng.choice(np.argwhere(mask)) - np.array(REST_SHAPE) // 2
    corner = np.clip(corner, 0, np.subtract(mask.shape, REST_SHAPE))
    box = tuple(map(slice, corner, corner + REST_SHAPE))
    return bold[:, *box].copy(), mask[box]


def samples_of(scan: Scan, brain: Brain, target: Target, subject: str, name: str) -> RunSamples:
    """A run that has no files, after the default cleaning."""
    run = Run(
        subject=subject,
        name=name,
        image=Path(),
        events=Path(),
        tr=scan.tr,
        n_volumes=len(scan.signal),
        shape=scan.brain.shape,
        affine=scan.affine.tolist(),
    )
    return make_samples(scan, run, brain, Preprocess(confounds="none"), target)


def null_samples(design: Design, seed: int) -> tuple[RunSamples, Bools]:
    """The cleaned samples, and where their features lie."""
    settings = SimulatedDataset(
        shape=SHAPE, volumes=design.volumes, design=design.timing, autocorrelation=AUTOCORRELATION
    )
    anatomy, rng = make_anatomy(SHAPE), np.random.default_rng(seed)
    mask, mean = anatomy.brain, anatomy.mean
    if design.on_rest:
        settings = settings.model_copy(update={"tr": REST_TR})
        bold, mask = rest_box(rng)
        mean = bold.mean(axis=0)
    brain = Brain(Space(mask, anatomy.affine, mean), mask, anatomy.affine)
    target = Target(kind="classes" if design.n_classes else "continuous")
    target = resolve_target(target, ["0", "1"])
    networks = draw_networks(SHAPE, rng)
    parts = []
    for number in range(design.runs):
        trials = draw_trials(settings, rng)
        if not design.on_rest:
            evoked = COMMON_RESPONSE * responses(trials, settings.tr * np.arange(design.volumes))
            bold = draw_bold(settings, anatomy, networks, evoked.sum(axis=1), rng)
        labels, duration = design.labels(trials, rng), np.full(len(trials.onset), trials.duration)
        blocks = find_blocks(trials.onset, duration, labels)
        events = Events(trials.onset, duration, labels, blocks, design.n_classes)
        scan = Scan(bold, mask, anatomy.affine, settings.tr, events)
        parts.append(samples_of(scan, brain, target, "01", f"run-{number}"))
    return join(parts), mask


def cross_validate(
    samples: RunSamples,
    targets: Floats,
    n_classes: int,
    seed: int,
    mask: Bools | None = None,
    **options: object,
) -> Evaluation:
    """The main metric of the default decoder, over five folds."""
    designs = samples.runs
    plans = plan_folds([RunInfo(d.subject, d.run) for d in designs], "5-fold", 1, seed)
    groups, times = tuning_groups(designs), np.concatenate([d.times for d in designs])
    targets = targets.astype(int) if n_classes else targets
    model, folds, truths, fits = Model("elasticnet", options, n_classes, mask), [], [], []
    for plan in plans:
        train, test = plan.split(designs)
        fold = Fold(
            train, targets[:, train], groups[train], times[train], samples.X[test], seed, test=test
        )
        truth = targets[:, test]
        if plan.stretch:
            X, y = isolate(designs[0], train, samples.X, targets)
            X_test, truth = isolate(designs[0], test, samples.X, targets)
            fits.append(
                model.fit(X, Fold(np.arange(len(X)), y, fold.groups, fold.times, X_test, seed))
            )
        folds.append(fold)
        truths.append(truth)
    fits = fits or model.fit_folds(samples.X, targets, folds)
    held_out = [
        HeldOut(0, plan.index, truth, fit.predictions, fit.decisions, None, groups[fold.test])
        for plan, fold, truth, fit in zip(plans, folds, truths, fits, strict=True)
    ]
    return evaluate(default_metrics(n_classes)[0], held_out, n_classes)


def run_studies(name: str, studies: int) -> tuple[list[Evaluation], Counter]:
    """Each study's result, and how many were given each null."""
    design, results, schemes = (DESIGNS | REST_DESIGNS)[name], [], Counter()
    for study in range(studies):
        seed = derive_seed(0, name, study)
        samples, mask = null_samples(design, seed)
        null = choose_null(samples.runs, bool(design.n_classes))
        targets = relabel(null, samples.runs, PERMUTATIONS, seed)
        results.append(cross_validate(samples, targets, design.n_classes, seed, mask))
        schemes[null.scheme] += 1
    return results, schemes


def main(studies: str = "200", *names: str) -> None:
    print(heading("Design | Nulls | Mean score ± SE | Mean of nulls | p ≤ 0.05"))
    for name in names or DESIGNS | REST_DESIGNS:
        results, schemes = run_studies(name, int(studies))
        scores, p = np.array([(result.mean, result.p_value) for result in results]).T
        nulls = ", ".join(f"{scheme or 'none'} {n}" for scheme, n in schemes.most_common())
        score = f"{scores.mean():.3f} ± {scores.std(ddof=1) / np.sqrt(len(scores)):.3f}"
        share = np.mean(p[~np.isnan(p)] <= 0.05)
        centre = np.concatenate([result.null for result in results]).mean()
        print(f"| {name} | {nulls} | {score} | {centre:.3f} | {share:.1%} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
