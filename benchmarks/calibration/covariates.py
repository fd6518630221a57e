"""How often a study is significant, or has a region, where only a covariate shows in the maps.

python -m benchmarks.calibration.covariates [STUDIES [SEED [DESIGN ...]]]

A design whose name ends in `+effect` has a real effect too, and one that ends in `+unlisted` does
not list its covariates. With `+linear`, a number is a straight line. Each study goes through the
stages that a real one does.
"""

import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.special import expit

from benchmarks.markdown import heading
from boldproof.config.target import Target
from boldproof.core.roles import Roles
from boldproof.core.space import Space
from boldproof.inference import covariates
from boldproof.inference.scoring.evaluation import evaluate
from boldproof.prepare.rows import gather_runs, label_rows
from boldproof.seeds import derive_seed
from boldproof.stages.fit import Fit, Fitting
from boldproof.stages.samples import Samples
from boldproof.stages.segment import Segment
from boldproof.stages.split import Split
from boldproof.stages.stage import Made
from boldproof.types import AnyArray, Floats

ALPHA, PERMUTATIONS, MAPS, SHAPE = 0.05, 99, 60, (8, 8, 8)
# In noise SDs: of a covariate's pattern over all voxels, and of the effect in its 27.
CONFOUND, EFFECT = 1.0, 1.2
SPACE = Space(np.ones(SHAPE, bool), np.eye(4), np.ones(SHAPE, np.float32))
PLANTED = np.pad(np.ones((3, 3, 3)), (2, 3)).ravel()
USUAL_COLUMNS = covariates.MOST_CURVE_COLUMNS

Rng = np.random.Generator


@dataclass(frozen=True)
class Study:
    """A map for each subject or, given `runs`, for each of one subject's trials."""

    X: Floats
    y: AnyArray
    covariates: dict[str, AnyArray]
    runs: AnyArray | None = None
    held: AnyArray | None = None
    method: str = "5-fold"


def smooth(rng: Rng, n: int) -> Floats:
    maps = gaussian_filter(rng.standard_normal((n, *SHAPE)), (0, 0.7, 0.7, 0.7), mode="wrap")
    return maps.reshape(n, -1) / maps.std()


def showing(rng: Rng, values: Floats) -> Floats:
    return CONFOUND * np.outer(standard(values), smooth(rng, 1))


def standard(values: AnyArray) -> Floats:
    return (values - values.mean()) / values.std()


def patients(rng: Rng, log_odds: Floats) -> AnyArray:
    return (rng.random(len(log_odds)) < expit(log_odds)).astype(int)


def site(rng: Rng, n_sites: int = 2, spread: float = 1, is_held_out: bool = False) -> Study:
    """Every second site has four patients in five, and `spread` times the noise."""
    where = np.arange(MAPS) % n_sites
    noise = smooth(rng, MAPS) * np.where(where % 2, spread, 1)[:, None]
    X = noise + CONFOUND * smooth(rng, n_sites)[where] + showing(rng, where % 2)
    y, names = patients(rng, 1.4 * standard(where % 2)), where.astype(str)
    study = Study(X, y, {"site": names})
    return replace(study, held=names, method=f"{n_sites}-fold") if is_held_out else study


def age(rng: Rng, curve: Callable[[Floats], Floats] = standard, is_score: bool = False) -> Study:
    """The maps and the target both follow one `curve` of age."""
    years = rng.uniform(20, 80, MAPS)
    shape = standard(curve(years))
    y = shape + rng.standard_normal(MAPS) if is_score else patients(rng, 1.5 * shape)
    return Study(smooth(rng, MAPS) + showing(rng, shape), y, {"age": years})


def u_shaped(years: Floats) -> Floats:
    return (years - 50) ** 2


def late(years: Floats) -> Floats:
    return np.exp(years / 12)


def several(rng: Rng) -> Study:
    """Three sites, sex, age and skewed motion all show, and all go with the target."""
    where, sex = np.arange(MAPS) % 3, rng.integers(2, size=MAPS)
    years, motion = rng.uniform(20, 80, MAPS), rng.lognormal(-2, 0.5, MAPS)
    causes = [where, sex, late(years), motion]
    X = smooth(rng, MAPS) + sum(showing(rng, cause) for cause in causes)
    listed = {"site": where.astype(str), "sex": sex.astype(str), "age": years, "fd": motion}
    return Study(X, patients(rng, 0.6 * sum(map(standard, causes))), listed)


def few_maps(rng: Rng) -> Study:
    """Half as many maps, in which site and age show. One subject is left out at a time."""
    where, years = np.arange(MAPS // 2) % 2, rng.uniform(20, 80, MAPS // 2)
    X = smooth(rng, len(where)) + showing(rng, where) + showing(rng, years)
    y = patients(rng, 0.8 * (standard(where) + standard(years)))
    return Study(X, y, {"site": where.astype(str), "age": years}, method="1-lnso")


def response_time(rng: Rng, n_orders: int = 4) -> Study:
    """One subject's four runs of 24 trials. One class is slower, and slow trials are brighter."""
    y = np.resize(rng.permuted(np.tile([0, 1], (n_orders, 12)), axis=1), 96)
    seconds = rng.lognormal(0.3 * y, 0.3)
    X = smooth(rng, len(y)) + showing(rng, seconds)
    return Study(X, y, {"response_time": seconds}, runs=np.arange(96) // 24, method="4-fold")


DESIGNS: dict[str, Callable[[Rng], Study]] = {
    "site": site,
    "unequal_variance": partial(site, spread=3),
    "site_held_out": partial(site, n_sites=4, is_held_out=True),
    "age": age,
    "u_shaped_age": partial(age, curve=u_shaped),
    "late_age": partial(age, curve=late),
    "age_and_score": partial(age, curve=late, is_score=True),
    "several": several,
    "few_maps": few_maps,
    "response_time": response_time,
    "fixed_order": partial(response_time, n_orders=1),
}
VARIANTS = ["site+effect", "age+effect", "site+unlisted", "age+unlisted", "u_shaped_age+linear"]


def samples_of(study: Study, variant: str) -> Samples:
    n, listed = len(study.y), {} if variant == "unlisted" else study.covariates
    rows = zip(*(values.tolist() for values in listed.values()), strict=True)
    roles = Roles(
        held=() if study.held is None else tuple(study.held.tolist()),
        covariates=tuple(dict(zip(listed, row, strict=True)) for row in rows),
    )
    subjects, runs = (np.arange(n), np.ones(n)) if study.runs is None else (np.ones(n), study.runs)
    labels = label_rows(study.y, subjects, runs, Target(), "y", roles)
    order, designs = gather_runs(labels.values, labels, labels.order(True))
    X = study.X + (variant == "effect") * EFFECT * np.outer(standard(study.y) / 2, PLANTED)
    return Samples(X[order].astype(np.float32), np.empty((n, 0)), designs, SPACE, [], None)


def decode(study: Study, variant: str, seed: int, folder: Path) -> tuple[float, float, bool]:
    """The main score, its p-value, and whether there is a region."""

    def stored(output: Made) -> Made:
        output.save(path := folder / f"{type(output).__name__}.npz")
        return type(output).at(path)

    samples, n_classes = [stored(samples_of(study, variant))], 2 * (study.y.dtype.kind == "i")
    splits = stored(Split(samples, n_classes, study.method, 1, seed, {}).run())
    fitting = Fitting("enet", "elasticnet", {}, "X", PERMUTATIONS, False, seed, True, False, [])
    fitted = Fit(fitting, splits, list(range(len(splits.folds))), samples, samples, []).run()
    score = evaluate("balanced_accuracy" if n_classes else "r", fitted.held_out, n_classes)
    labels = Segment([stored(fitted)], samples, splits, PERMUTATIONS, ALPHA, seed).run().labels
    return score.mean, score.p_value, labels is not None and bool(labels.any())


def main(studies: str = "200", seed: str = "0", *rows: str) -> None:
    print(heading("Design | With a p-value | p ≤ 0.05 | With a region | Mean score (SE)"))
    for row in rows or [*DESIGNS, *VARIANTS]:
        name, _, variant = row.partition("+")
        covariates.MOST_CURVE_COLUMNS = 1 if variant == "linear" else USUAL_COLUMNS
        seeds = [derive_seed(int(seed), name, study) for study in range(int(studies))]
        with tempfile.TemporaryDirectory() as folder:
            made = ((DESIGNS[name](np.random.default_rng(s)), s) for s in seeds)
            score, p, found = np.transpose(
                [decode(one, variant, s, Path(folder)) for one, s in made]
            )
        rates = f"{np.isfinite(p).sum()} | {np.mean(p <= ALPHA):.1%} | {found.mean():.1%}"
        error = score.std() / len(score) ** 0.5
        print(f"| {row} | {rates} | {score.mean():.3f} ({error:.3f}) |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
