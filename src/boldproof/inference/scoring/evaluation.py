"""A cross-validated score, with its null, its chance level and its interval."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from boldproof.errors import InputError
from boldproof.inference.scoring.held_out import HeldOut, pool
from boldproof.inference.scoring.intervals import Estimate, Interval, jackknife_error
from boldproof.inference.scoring.metrics import METRICS, Metric
from boldproof.types import AnyArray, Floats

# Labellings that differ only in the classes' names tie, but for rounding in float32.
TIE = 1e-6
# More units than this are left out in this many groups, which costs a little precision.
MOST_JACKKNIFE_GROUPS = 100
RANDOM_GUESSES = 20


@dataclass(frozen=True)
class Evaluation:
    """One metric of one model. Whatever cannot be known is NaN."""

    per_fold: Floats
    """The real labels' score in each fold, NaN in a fold that does not define it."""
    mean: float
    """The mean of `per_fold` or, if that has a NaN, the score of the folds' samples together."""
    null: Floats
    """`mean` for each relabelling."""
    p_value: float
    chance: float
    """The score of a model that ignores the data."""
    ci_low: float
    ci_high: float
    """A 95% interval over held-out runs or subjects, given the fitted models."""
    greater_is_better: bool

    @property
    def is_pooled(self) -> bool:
        return bool(np.isnan(self.per_fold).any())


def default_metrics(n_classes: int) -> list[str]:
    """The built-in metrics for a kind of target, the main one first. 0 classes is continuous."""
    return [name for name, metric in METRICS.items() if metric.for_classes == bool(n_classes)]


def check_metrics(names: Iterable[str], n_classes: int) -> None:
    """Refuse a metric that is unknown or does not suit the target, before anything is fitted."""
    for name in names:
        _find_metric(name, n_classes).score(_example(n_classes), n_classes)


def evaluate(name: str, folds: Sequence[HeldOut], n_classes: int) -> Evaluation:
    """Score every fold of every repeat. The folds hold the same labellings and are not empty."""
    metric = _find_metric(name, n_classes)
    if not all(np.isfinite(f.predictions).all() and np.isfinite(f.decisions).all() for f in folds):
        raise InputError(
            "A model's predictions hold NaN or infinity, so they have no score. "
            "Check the model's settings, and the features for missing values."
        )
    per_fold = np.array([metric.score(fold, n_classes) for fold in folds])
    means = _combine(metric, folds, per_fold, n_classes)
    real = [fold.real() for fold in folds]
    low, high = _interval(metric, real, per_fold[:, 0], float(means[0]), n_classes)
    return Evaluation(
        per_fold=per_fold[:, 0],
        mean=float(means[0]),
        null=means[1:],
        p_value=p_value(float(means[0]), means[1:], metric.greater_is_better),
        chance=_chance(metric, real, n_classes),
        ci_low=low,
        ci_high=high,
        greater_is_better=metric.greater_is_better,
    )


def p_value(score: float, null: Floats, greater_is_better: bool = True) -> float:
    """(1 + b) / (1 + B), where b of the B null scores are not worse than the real one."""
    if np.isnan(score) or not len(null):
        return np.nan
    lead = score - null if greater_is_better else null - score
    return (1 + np.count_nonzero(~(lead > TIE * abs(score)))) / (1 + len(null))


def _find_metric(name: str, n_classes: int) -> Metric:
    if name not in METRICS:
        from boldproof.inference.scoring.imported_metrics import outside_metric  # Slow.

        return outside_metric(name, METRICS)
    if name not in (suited := default_metrics(n_classes)):
        kind = "classes" if n_classes else "a continuous target"
        raise InputError(f"The metric '{name}' does not score {kind}. Use {', '.join(suited)}.")
    return METRICS[name]


def _combine(metric: Metric, folds: Sequence[HeldOut], per_fold: Floats, n_classes: int) -> Floats:
    """One score per labelling. Each is combined by the same rule, which keeps the test exact."""
    means = per_fold.mean(axis=0)
    if (undefined := np.isnan(means)).any():
        parts = [fold.select(labellings=undefined) for fold in folds]
        means[undefined] = _pooled(metric, _pool_repeats(parts), n_classes)
    return means


def _pool_repeats(folds: Sequence[HeldOut]) -> list[HeldOut]:
    repeats = sorted({fold.repeat for fold in folds})
    return [pool([fold for fold in folds if fold.repeat == repeat]) for repeat in repeats]


def _pooled(metric: Metric, repeats: Sequence[HeldOut], n_classes: int) -> Floats:
    return np.mean([metric.score(repeat, n_classes) for repeat in repeats], axis=0)


def _interval(
    metric: Metric, folds: Sequence[HeldOut], per_fold: Floats, mean: float, n_classes: int
) -> Interval:
    """From the jackknife over units and Student's t: a bootstrap of few runs is far too narrow."""
    units = np.unique(np.concatenate([fold.units for fold in folds]))
    if len(units) < 2:
        return np.nan, np.nan
    groups = [
        units[k::MOST_JACKKNIFE_GROUPS] for k in range(min(len(units), MOST_JACKKNIFE_GROUPS))
    ]
    repeats = _pool_repeats(folds)
    left_out = per_fold
    if not np.isnan(per_fold).any():
        left_out = np.array([_mean_without(g, metric, folds, per_fold, n_classes) for g in groups])
    if np.isnan(left_out).any():
        rests = ([r.select(samples=~np.isin(r.units, g)) for r in repeats] for g in groups)
        left_out = np.array([_pooled(metric, rest, n_classes)[0] for rest in rests])
    if np.isnan(left_out).any():
        return np.nan, np.nan
    samples = len(repeats[0].units)
    return metric.interval(Estimate(mean, jackknife_error(left_out), len(groups), samples))


def _mean_without(
    units: AnyArray, metric: Metric, folds: Sequence[HeldOut], per_fold: Floats, n_classes: int
) -> float:
    scores = []
    for fold, score in zip(folds, per_fold, strict=True):
        kept = ~np.isin(fold.units, units)
        if kept.any():
            scores.append(
                score if kept.all() else metric.score(fold.select(samples=kept), n_classes)[0]
            )
    return float(np.mean(scores))


def _chance(metric: Metric, folds: Sequence[HeldOut], n_classes: int) -> float:
    if metric.chance:
        return metric.chance(n_classes)
    targets = {repeat.repeat: repeat.targets[0] for repeat in _pool_repeats(folds)}
    guesses = [_guess(fold, targets[fold.repeat], n_classes) for fold in folds]
    if n_classes and metric.for_classes is None:
        rng = np.random.default_rng(0)
        guesses = [_at_random(*pair, rng) for pair in zip(guesses, folds, strict=True)]
    per_fold = np.array([metric.score(guess, n_classes) for guess in guesses])
    return float(_combine(metric, guesses, per_fold, n_classes).mean())


def _at_random(guess: HeldOut, fold: HeldOut, rng: np.random.Generator) -> HeldOut:
    """`guess`, naming each class as often as the model did. Naming one has an F1 of 0."""
    copies = guess.select(labellings=np.zeros(RANDOM_GUESSES, int))
    return replace(
        copies, predictions=rng.permuted(fold.predictions.repeat(RANDOM_GUESSES, 0), axis=1)
    )


def _guess(fold: HeldOut, targets: AnyArray, n_classes: int) -> HeldOut:
    """Always name the commonest class among all `targets`, or the other folds' mean value."""
    own, probabilities = fold.targets[0], None
    if n_classes:
        shares = np.bincount(targets.astype(int), minlength=n_classes) / len(targets)
        guess, probabilities = float(shares.argmax()), np.tile(shares, (1, len(own), 1))
    elif len(targets) > len(own):
        guess = (targets.sum(dtype=float) - own.sum(dtype=float)) / (len(targets) - len(own))
    else:
        guess = own.mean()
    return replace(
        fold,
        predictions=np.full(fold.targets.shape, guess),
        decisions=np.zeros_like(fold.decisions),
        probabilities=probabilities,
    )


def _example(n_classes: int) -> HeldOut:
    """A fold that any metric for this kind of target can score."""
    rows = np.arange(10 * max(n_classes, 1))[None]
    if not n_classes:
        return HeldOut(0, 0, rows + 0.5, rows + 0.25, rows[..., None] + 0.25, None, rows[0])
    targets = rows % n_classes
    probabilities = np.eye(n_classes)[targets]
    decisions = probabilities[..., 1:] if n_classes == 2 else probabilities
    return HeldOut(0, 0, targets, targets, decisions, probabilities, rows[0])
