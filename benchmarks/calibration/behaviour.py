"""How well a model of choices is fitted, and how often its variable is decoded from noise.

`recovery` compares the estimates with the parameters that made simulated choices, and `published`
with hBayesDM's, which needs BOLDPROOF_TEST_DATA. `nulls` fits the delta rule to a slow learner, and
decodes its variable from smooth, autocorrelated, drifting noise that knows nothing of it.

Run with `python -m benchmarks.calibration.behaviour recovery|published|nulls [STUDIES [SEED]]`.
"""

import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks import choices
from benchmarks.accuracy.recorded import data_folder
from benchmarks.calibration.null_studies import (
    AUTOCORRELATION,
    COMMON_RESPONSE,
    SHAPE,
    cross_validate,
)
from boldproof.behaviour import MODELS, DeltaRule, Trials, fit_choices
from boldproof.config.preprocess import Preprocess
from boldproof.config.simulation import Simulation
from boldproof.config.target import Target
from boldproof.core.runs import Run
from boldproof.core.scan import Events, Scan
from boldproof.core.space import Space
from boldproof.inference.permutations import choose_null, relabel
from boldproof.prepare.masking.brain import Brain
from boldproof.prepare.sampling.samples import RunSamples, join, make_samples
from boldproof.prepare.targets.resolution import resolve_target
from boldproof.seeds import derive_seed
from boldproof.sources.simulation.anatomy import make_anatomy
from boldproof.sources.simulation.signal import draw_bold, draw_networks
from boldproof.sources.simulation.task import draw_trials, responses

SCANS = Simulation(shape=SHAPE, volumes=100, design="event", autocorrelation=AUTOCORRELATION)
ANATOMY = make_anatomy(SHAPE)
RUNS, PERMUTATIONS = 6, 39


@dataclass(frozen=True)
class Design:
    carries_on: bool = False
    variable: str = "value"
    samples: str = "volume"
    fading: float = 0.0
    """The share of the response to a trial that is lost in the course of each run."""


DESIGNS = {
    "value in each run, by trial": Design(samples="trial"),
    "value in each run, by trial, fading": Design(samples="trial", fading=0.5),
    "value over all runs, by trial, fading": Design(True, samples="trial", fading=0.5),
    "prediction error, by trial, fading": Design(False, "prediction_error", "trial", fading=0.5),
    "value over all runs, by volume": Design(carries_on=True),
    "value in each run, by volume": Design(),
}


def learning_curves(design: Design, n_trials: int, rng: np.random.Generator) -> np.ndarray:
    """Runs × trials, from the fitted model."""
    stretches, rate = (1, 0.02) if design.carries_on else (RUNS, 0.08)
    n = RUNS * n_trials // stretches
    parts = [choices.bandit(rng, n, rate, 5, reversal=n) for _ in range(stretches)]
    own = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    own["is_first"] = np.arange(RUNS * n_trials) % n == 0
    return fit_choices(DeltaRule(), Trials.of([own])).variables[design.variable].reshape(RUNS, -1)


def null_samples(design: Design, seed: int) -> RunSamples:
    rng, mask, affine = np.random.default_rng(seed), ANATOMY.brain, ANATOMY.affine
    brain = Brain(Space(mask, affine, ANATOMY.mean), mask, affine)
    target = resolve_target(Target(kind="continuous", samples=design.samples), ["0", "1"])
    runs = [draw_trials(SCANS, rng) for _ in range(RUNS)]
    n, networks, parts = len(runs[0].onset), draw_networks(SHAPE, rng), []
    heights = COMMON_RESPONSE * np.linspace(1, 1 - design.fading, n)
    for number, value in enumerate(learning_curves(design, n, rng)):
        trials = runs[number]
        evoked = responses(trials, SCANS.tr * np.arange(SCANS.volumes)) @ heights
        events = Events(trials.onset, np.full(n, trials.duration), value, np.arange(n), 0)
        scan = Scan(
            draw_bold(SCANS, ANATOMY, networks, evoked, rng), mask, affine, SCANS.tr, events
        )
        run = Run(
            subject="01",
            name=f"run-{number}",
            image=Path(),
            events=Path(),
            tr=SCANS.tr,
            n_volumes=SCANS.volumes,
            shape=SHAPE,
            affine=affine.tolist(),
        )
        parts.append(make_samples(scan, run, brain, Preprocess(confounds="none"), target))
    return join(parts)


def nulls(studies: str = "200", first_seed: str = "0", *names: str) -> None:
    print("| Target | Nulls | Mean r | p ≤ 0.05 |\n|---|---|---|---|")
    for name in names or DESIGNS:
        results, schemes = [], Counter()
        for study in range(int(studies)):
            seed = derive_seed(int(first_seed), name, study)
            samples = null_samples(DESIGNS[name], seed)
            null = choose_null(samples.runs, is_classes=False)
            targets = relabel(null, samples.runs, PERMUTATIONS, seed)
            results.append(cross_validate(samples, targets, 0, seed, ANATOMY.brain))
            schemes[null.scheme] += 1
        scores, p = np.array([(result.mean, result.p_value) for result in results]).T
        used = ", ".join(f"{scheme or 'none'} {n}" for scheme, n in schemes.most_common())
        share = np.mean(p[~np.isnan(p)] <= 0.05)
        print(f"| {name} | {used} | {scores.mean():.3f} | {share:.1%} |", flush=True)


def recovery() -> None:
    """Of 100 subjects with 200 trials each. The correlation is of logarithms."""
    print(
        "| Model | Parameter | r | Estimate / truth | 95% intervals cover |\n|---|---|---|---|---|"
    )
    for model, kind in MODELS.items():
        subjects, truth = choices.simulated(model, 100, 200, seed=0)
        fit = fit_choices(kind(), Trials.of(subjects))
        for name, true in truth.items():
            found, (low, high) = fit.estimates[name], fit.intervals[name].T
            r, covered = np.corrcoef(np.log([true, found]))[0, 1], (low < true) & (true < high)
            ratio = np.median(found / true)
            print(f"| {model} | {name} | {r:.2f} | {ratio:.2f} | {covered.mean():.0%} |")


def published() -> None:
    """A parameter tells subjects apart if its estimates vary by more than each is uncertain."""
    print("| Model | Parameter | r | Ours / theirs | SD between | SD within |\n" + "|---" * 6 + "|")
    for model, kind in MODELS.items():
        trials, theirs = choices.published(model, data_folder("choices"))
        fit = fit_choices(kind(), trials)
        for name, values in theirs.items():
            ours, within = fit.estimates[name], np.diff(fit.intervals[name]).mean() / 3.92
            r, ratio = np.corrcoef(values, ours)[0, 1], ours / values
            print(
                f"| {model} | {name} | {r:.3f} | {ratio.min():.2f} to {ratio.max():.2f} "
                f"| {ours.std(ddof=1):.2g} | {within:.2g} |"
            )


if __name__ == "__main__":
    {"nulls": nulls, "recovery": recovery, "published": published}[sys.argv[1]](*sys.argv[2:])
