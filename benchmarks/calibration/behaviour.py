"""How well a model of choices is fitted.

`recovery` compares the estimates with the parameters that made simulated choices, and `published`
with hBayesDM's, which needs BOLDPROOF_TEST_DATA.

Run with `python -m benchmarks.calibration.behaviour recovery|published`.
"""

import sys

import numpy as np

from benchmarks import choices
from benchmarks.accuracy.recorded import data_folder
from benchmarks.markdown import heading
from boldproof.behaviour import MODELS, Trials, fit_choices


def recovery() -> None:
    """Of 100 subjects with 200 trials each. The correlation is of logarithms."""
    print(heading("Model | Parameter | r | Estimate / truth | 95% intervals cover"))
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
    print(heading("Model | Parameter | r | Ours / theirs | SD between | SD within"))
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
    {"recovery": recovery, "published": published}[sys.argv[1]]()
