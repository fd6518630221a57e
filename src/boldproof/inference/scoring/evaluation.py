"""A cross-validated score, with its null, its chance level and its interval."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from boldproof.errors import InputError
from boldproof.inference.scoring import transfer
from boldproof.inference.scoring.averaging import mean_over_folds
from boldproof.inference.scoring.chance import chance_score
from boldproof.inference.scoring.held_out import HeldOut
from boldproof.inference.scoring.jackknife import jackknife_interval, leave_each_out
from boldproof.inference.scoring.metrics import METRICS, Metric
from boldproof.types import Floats

SIGNIFICANCE = 0.05
# Labellings that differ only in the classes' names tie, but for rounding in float32.
TIE = 1e-6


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
    nulls: list[Floats] = field(default_factory=list)
    """Every null, if there are several to pass. `null` is the one that gives the largest p-value.
    In cross-decoding, both sides are relabelled, then the training side, then the test side."""
    renamed: Floats | None = None
    """In cross-decoding, `mean` with the test side's classes renamed, for the test of a group."""
    left_out: list[float] = field(default_factory=list)
    """`mean` without each held-out run or subject in turn, for the test of a difference."""

    @property
    def is_pooled(self) -> bool:
        return bool(np.isnan(self.per_fold).any())


def default_metrics(n_classes: int) -> list[str]:
    """The built-in metrics for a kind of target, the main one first. 0 classes is continuous."""
    return [name for name, metric in METRICS.items() if metric.for_classes == bool(n_classes)]


def check_metrics(names: Iterable[str], n_classes: int) -> None:
    """Refuse a metric that is unknown or does not suit the target, before anything is fitted."""
    for name in names:
        find_metric(name, n_classes).score(_example(n_classes), n_classes)


def needs_probabilities(names: Iterable[str], n_classes: int) -> bool:
    """Whether any of these metrics, which passed `check_metrics`, fails on decisions alone."""
    without = replace(_example(n_classes), probabilities=None)
    try:
        for name in names:
            find_metric(name, n_classes).score(without, n_classes)
    except InputError:
        return True
    return False


def evaluate(name: str, folds: Sequence[HeldOut], n_classes: int) -> Evaluation:
    """Score every fold of every repeat. The folds hold the same labellings and are not empty."""
    metric = find_metric(name, n_classes)
    if not all(np.isfinite(f.predictions).all() and np.isfinite(f.decisions).all() for f in folds):
        raise InputError(
            "A model's predictions hold NaN or infinity, so they have no score. "
            "Check the model's settings, and the features for missing values."
        )
    per_fold = np.array([metric.score(fold, n_classes) for fold in folds])
    means = mean_over_folds(metric, folds, per_fold, n_classes)
    real = [fold.real() for fold in folds]
    left_out = leave_each_out(metric, real, per_fold[:, 0], n_classes)
    low, high = jackknife_interval(metric, real, left_out, float(means[0]))
    evaluation = Evaluation(
        per_fold=per_fold[:, 0],
        mean=float(means[0]),
        null=means[1:],
        p_value=p_value(float(means[0]), means[1:], metric.greater_is_better),
        chance=chance_score(metric, real, n_classes),
        ci_low=low,
        ci_high=high,
        greater_is_better=metric.greater_is_better,
        left_out=left_out,
    )
    if (folds[0].is_transfer or folds[0].n_nulls > 1) and len(evaluation.null):
        return _test_against_each(evaluation, metric, folds, n_classes)
    return evaluation


def _test_against_each(
    score: Evaluation, metric: Metric, folds: Sequence[HeldOut], n_classes: int
) -> Evaluation:
    def null_of(relabelled: Sequence[HeldOut]) -> Floats:
        per_fold = np.array([metric.score(fold, n_classes) for fold in relabelled])
        return mean_over_folds(metric, relabelled, per_fold, n_classes)[1:]

    ways, renamed = [score.null], None
    if folds[0].is_transfer:
        alone = (transfer.relabel_training_only, transfer.relabel_test_only)
        ways += [null_of(list(map(side, folds))) for side in alone]
        renamed = null_of(transfer.rename_test_classes(folds, n_classes))
    nulls = [null for kind in np.hsplit(np.array(ways), folds[0].n_nulls) for null in kind]
    null, p = strictest(score.mean, nulls, metric.greater_is_better)
    return replace(score, null=null, p_value=p, nulls=nulls, renamed=renamed)


def nulls_by_kind(scores: Sequence[Evaluation]) -> list[list[Floats]]:
    """For each kind of null, every score's. One that has fewer kinds repeats its own."""
    own = [score.nulls or [score.null] for score in scores]
    return [[nulls[k % len(nulls)] for nulls in own] for k in range(max(map(len, own)))]


def strictest(
    score: float, nulls: Sequence[Floats], greater_is_better: bool
) -> tuple[Floats, float]:
    """The null that gives the largest p-value, or the widest of those that tie, and that value."""
    null = max(nulls, key=lambda own: (p_value(score, own, greater_is_better), np.ptp(own)))
    return null, p_value(score, null, greater_is_better)


def p_value(score: float, null: Floats, greater_is_better: bool = True) -> float:
    """(1 + b) / (1 + B), where b of the B null scores are not worse than the real one."""
    if np.isnan(score) or not len(null):
        return np.nan
    lead = score - null if greater_is_better else null - score
    is_beaten = lead > TIE * abs(score)  # False for a NaN, which so counts against the result.
    return (1 + np.count_nonzero(~is_beaten)) / (1 + len(null))


def find_metric(name: str, n_classes: int) -> Metric:
    if name not in METRICS:
        # scikit-learn is slow to import.
        from boldproof.inference.scoring.imported_metrics import imported_metric

        return imported_metric(name, METRICS)
    if name not in (suited := default_metrics(n_classes)):
        kind = "classes" if n_classes else "a continuous target"
        raise InputError(f"The metric '{name}' does not score {kind}. Use {', '.join(suited)}.")
    return METRICS[name]


def _example(n_classes: int) -> HeldOut:
    """A fold that any metric for this kind of target can score."""
    rows = np.arange(10 * max(n_classes, 1))[None]
    if not n_classes:
        return HeldOut(0, 0, rows + 0.5, rows + 0.25, rows[..., None] + 0.25, None, rows[0])
    targets = rows % n_classes
    probabilities = np.eye(n_classes)[targets]
    decisions = probabilities[..., 1:] if n_classes == 2 else probabilities
    return HeldOut(0, 0, targets, targets, decisions, probabilities, rows[0])
