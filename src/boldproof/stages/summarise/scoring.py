"""Each level's scores: from one decoder's folds, or from the summaries of several subjects."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from boldproof.inference.scoring.evaluation import Evaluation, evaluate, nulls_by_kind, strictest
from boldproof.inference.scoring.group import group_test
from boldproof.inference.scoring.held_out import HeldOut, pool
from boldproof.names import Selection
from boldproof.results.details import Predictions
from boldproof.results.tables import ConditionRow, Row, ScoreRow, SummaryRow
from boldproof.stages.summarise.summary import (
    Level,
    LevelScore,
    Outcome,
    Scored,
    by_level,
    level_columns,
)
from boldproof.types import Bools, Floats

MEASURES: dict[str, Callable[..., Any]] = {"tsnr": np.median, "fd": np.mean, "dvars": np.mean}
FALSE_POSITIVE_RATES = np.linspace(0, 1, 201)
NO_FOLD = "No fold has runs left both to train on and to test."


@dataclass
class Scores:
    levels: dict[Level, dict[str, LevelScore]] = field(default_factory=dict)
    """A level is absent if any of its draws could not be fitted."""
    folds: list[ScoreRow] = field(default_factory=list)
    conditions: list[ConditionRow] = field(default_factory=list)
    """The clean one is first."""
    predictions: Predictions | None = None
    warnings: dict[str, list[str]] = field(default_factory=dict)
    """Each warning from a fit, with the scenarios in which it arose."""
    p_corrected: dict[Level, float] = field(default_factory=dict)
    """A searchlight's, for its spheres. Those of ROIs and lags are left to `Correct`."""

    def warn(self, warnings: Iterable[str], scenario: str) -> None:
        for text in warnings:
            if scenario not in self.warnings.setdefault(text, []):
                self.warnings[text].append(scenario)

    def of(self, selection: Selection) -> Scored:
        return Scored(selection, list(self.levels.items()), self.conditions, self.predictions)

    def rows(self) -> Iterator[Row]:
        yield from self.folds
        yield from self.conditions
        for level, metrics in self.levels.items():
            for metric, score in metrics.items():
                yield SummaryRow(
                    **level_columns(level),
                    metric=metric,
                    mean=score.overall.mean,
                    ci_low=score.overall.ci_low,
                    ci_high=score.overall.ci_high,
                    chance=score.overall.chance,
                    p_value=score.overall.p_value,
                    p_corrected=self.p_corrected.get(level, np.nan),
                )


def score_folds(outcomes: Sequence[Outcome], metrics: Sequence[str], n_classes: int) -> Scores:
    scores = Scores()
    for level, draws in by_level(outcomes).items():
        folds = [_read_folds(outcome, scores) for outcome in draws]
        if draws[0].condition.is_clean and folds[0]:
            scores.predictions = describe_predictions(folds[0], n_classes)
        if all(folds):
            scores.levels[level] = {
                metric: _score(metric, draws, folds, n_classes, scores.folds) for metric in metrics
            }
    return scores


def _read_folds(outcome: Outcome, scores: Scores) -> list[HeldOut]:
    fits = outcome.open_fits()
    folds = [fold for fitted in fits for fold in fitted.held_out]
    measures = combine_measures(fits[0].measures if fits else [])
    skipped = None if folds else outcome.skipped or NO_FOLD
    scores.conditions.append(ConditionRow(**outcome.columns, **measures, skipped=skipped))
    scores.warn((text for fitted in fits for text in fitted.warnings), outcome.condition.scenario)
    return folds


def combine_measures(parts: Sequence[Mapping[str, float]]) -> dict[str, Any]:
    combined = {}
    for name, average in MEASURES.items():
        known = [part[name] for part in parts if np.isfinite(part[name])]
        combined[name] = float(average(known)) if known else np.nan
    return combined


def _score(
    metric: str,
    draws: list[Outcome],
    folds: list[list[HeldOut]],
    n_classes: int,
    rows: list[ScoreRow],
) -> LevelScore:
    """Draws count as further repeats. They share their relabellings, so the test stays exact."""
    repeats = 1 + max(fold.repeat for own in folds for fold in own)
    together = [
        replace(fold, repeat=(draw.condition.draw or 0) * repeats + fold.repeat)
        for draw, own in zip(draws, folds, strict=True)
        for fold in own
    ]
    overall, means = evaluate(metric, together, n_classes), []
    by_draw = np.split(overall.per_fold, np.cumsum([len(own) for own in folds])[:-1])
    for draw, own, values in zip(draws, folds, by_draw, strict=True):
        for fold, value in zip(own, values, strict=True):
            place = {**draw.columns, "repeat": fold.repeat + 1, "fold": fold.index + 1}
            rows.append(ScoreRow(**place, metric=metric, value=value))
        if np.isnan(mean := float(values.mean())):  # The folds must be pooled.
            mean = evaluate(metric, [fold.real() for fold in own], n_classes).mean
        means.append(mean)
    return LevelScore(overall, means)


def over_draws(draws: Sequence[Evaluation]) -> LevelScore:
    """They share their relabellings, so the test stays exact. The interval errs wide."""
    mean, chance, low, high = np.mean([(d.mean, d.chance, d.ci_low, d.ci_high) for d in draws], 0)
    nulls, first = [np.mean(kind, axis=0) for kind in nulls_by_kind(draws)], draws[0]
    null, p = (
        strictest(mean, nulls, first.greater_is_better) if len(first.null) else (first.null, np.nan)
    )
    renamed = [draw.renamed for draw in draws if draw.renamed is not None]
    overall = Evaluation(
        per_fold=np.concatenate([draw.per_fold for draw in draws]),
        mean=mean,
        null=null,
        p_value=p,
        chance=chance,
        ci_low=low,
        ci_high=high,
        greater_is_better=first.greater_is_better,
        nulls=nulls if first.nulls else [],
        renamed=np.mean(renamed, axis=0) if renamed else None,
        left_out=first.left_out if len(draws) == 1 else [],
    )
    return LevelScore(overall, [draw.mean for draw in draws])


def score_group(members: Sequence[Scored], cohorts: Sequence[str | None], seed: int) -> Scores:
    """A subject who lacks the ROI is left out. So is a level that any of the others lacks, so that
    a curve is of the same subjects.
    """
    if not (present := [member for member in members if member.levels]):
        return Scores(conditions=members[0].conditions)
    subjects = [dict(member.levels) for member in members]
    scored = list(filter(None, subjects))
    predictions = [member.predictions for member in present if member.predictions]
    scores = Scores(predictions=_group_predictions(predictions) if predictions else None)
    for level in (level for level in scored[0] if all(level in own for own in scored)):
        for metric, first in scored[0][level].items():
            absent = replace(first.overall, mean=np.nan)
            own = [subject[level][metric].overall if subject else absent for subject in subjects]
            overall = group_test(metric, own, seed, cohorts)
            draws = np.mean([subject[level][metric].draws for subject in scored], axis=0).tolist()
            scores.levels.setdefault(level, {})[metric] = LevelScore(overall, draws)
    for rows in zip(*(member.conditions for member in present), strict=True):
        lacking = sum(bool(row.skipped) for row in rows)
        skipped = f"{lacking} of {len(rows)} subjects lack it." if lacking else None
        measures = combine_measures([] if lacking else [row.cells() for row in rows])
        scores.conditions.append(replace(rows[0], **measures, skipped=skipped))
    return scores


def describe_predictions(folds: Sequence[HeldOut], n_classes: int) -> Predictions:
    """From the first repeat, in which no sample is held out twice."""
    folds = [fold.real() for fold in folds if fold.repeat == 0]
    whole = pool(folds)
    true, predicted = whole.targets[0], whole.predictions[0]
    if not n_classes:
        return Predictions(true=true, predicted=predicted)
    confusion = np.zeros((n_classes, n_classes), int)
    np.add.at(confusion, (true.astype(int), predicted.astype(int)), 1)
    # As for the AUC, folds are pooled only if some of them lack a class.
    are_complete = all(len(np.unique(fold.targets)) == n_classes for fold in folds)
    curves = [_roc_curves(fold) for fold in (folds if are_complete else [whole])]
    return Predictions(confusion=confusion, roc=np.mean(curves, axis=0))


def _group_predictions(subjects: Sequence[Predictions]) -> Predictions:
    return Predictions(
        confusion=np.sum([subject.confusion for subject in subjects], axis=0),
        roc=np.mean([subject.roc for subject in subjects], axis=0),
        true=np.concatenate([subject.true for subject in subjects]),
        predicted=np.concatenate([subject.predicted for subject in subjects]),
    )


def _roc_curves(fold: HeldOut) -> Floats:
    """Each class against the rest or, of two, the first against the second."""
    true, decisions = fold.targets[0], fold.decisions[0].T
    if len(decisions) == 1:
        decisions = -decisions
    return np.array([_roc(true == k, values) for k, values in enumerate(decisions)])


def _roc(is_member: Bools, decisions: Floats) -> Floats:
    """The true positive rate at each of `FALSE_POSITIVE_RATES`."""
    if is_member.all() or not is_member.any():
        return np.full(len(FALSE_POSITIVE_RATES), np.nan)
    ranks = np.unique(-decisions, return_inverse=True)[1]
    false, true = (
        np.r_[0, np.bincount(ranks, side).cumsum()] / side.sum() for side in (~is_member, is_member)
    )
    return np.interp(FALSE_POSITIVE_RATES, false, true)
