"""Each level's scores: from one decoder's folds, or from the summaries of several subjects."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from boldproof.inference.scoring.evaluation import evaluate
from boldproof.inference.scoring.group import group_test
from boldproof.inference.scoring.held_out import HeldOut
from boldproof.results.tables import Cells
from boldproof.stages.stage import why_skipped
from boldproof.stages.summarise.conditions import Outcome, by_level
from boldproof.stages.summarise.summary import Level, Score, Summary

MEASURES: dict[str, Callable[..., Any]] = {"tsnr": np.median, "fd": np.mean, "dvars": np.mean}
NO_FOLD = "No fold has runs left both to train on and to test."


@dataclass
class Scores:
    levels: dict[Level, dict[str, Score]] = field(default_factory=dict)
    """A level is absent if any of its draws could not be fitted."""
    folds: list[Cells] = field(default_factory=list)
    conditions: list[Cells] = field(default_factory=list)
    """What each condition achieved, or why it was skipped. The clean one is first."""


def score_folds(conditions: Sequence[Outcome], metrics: Sequence[str], n_classes: int) -> Scores:
    scores = Scores()
    for level, draws in by_level(conditions).items():
        folds = [_read_folds(outcome, scores) for outcome in draws]
        if all(folds):
            scores.levels[level] = {
                metric: _score(metric, draws, folds, n_classes, scores.folds) for metric in metrics
            }
    return scores


def _read_folds(outcome: Outcome, scores: Scores) -> list[HeldOut]:
    fits, skipped = outcome.open_fits(), None
    folds = [fold for fitted in fits for fold in fitted.held_out]
    if not folds:
        skipped = why_skipped(outcome.fits) or NO_FOLD
    runs = fits[0].measures if fits else []
    scores.conditions.append({**outcome.condition.entities, **_combine(runs), "skipped": skipped})
    return folds


def _combine(parts: Sequence[Cells]) -> Cells:
    combined = {}
    for name, average in MEASURES.items():
        known = [part[name] for part in parts if np.isfinite(part[name])]
        combined[name] = float(average(known)) if known else np.nan
    return combined


def _score(
    metric: str, draws: list[Outcome], folds: list[list[HeldOut]], n_classes: int, rows: list[Cells]
) -> Score:
    """Draws count as further repeats. They share their relabellings, so the test stays exact."""
    pairs = [(draw, fold) for draw, own in zip(draws, folds, strict=True) for fold in own]
    repeats = 1 + max(fold.repeat for _, fold in pairs)
    overall = evaluate(
        metric,
        [
            replace(fold, repeat=(draw.condition.draw or 0) * repeats + fold.repeat)
            for draw, fold in pairs
        ],
        n_classes,
    )
    for (draw, fold), value in zip(pairs, overall.per_fold, strict=True):
        place = {"repeat": fold.repeat + 1, "fold": fold.index + 1}
        rows.append({**draw.condition.entities, **place, "metric": metric, "value": value})
    means = [evaluate(metric, [fold.real() for fold in own], n_classes).mean for own in folds]
    return Score(overall, means)


def score_group(summaries: Sequence[Summary], cohorts: Sequence[str | None], seed: int) -> Scores:
    """A level that any subject lacks is left out, so that a curve is of the same subjects."""
    subjects = [dict(summary.levels) for summary in summaries]
    scores = Scores()
    for level, metrics in subjects[0].items():
        if all(level in subject for subject in subjects):
            scores.levels[level] = {
                metric: _group_score(metric, [s[level][metric] for s in subjects], cohorts, seed)
                for metric in metrics
            }
    for rows in zip(*(summary.tables["conditions"] for summary in summaries), strict=True):
        lacking = sum(bool(row["skipped"]) for row in rows)
        skipped = f"{lacking} of {len(rows)} subjects lack it." if lacking else None
        scores.conditions.append(
            {**rows[0], **_combine([] if lacking else rows), "skipped": skipped}
        )
    return scores


def _group_score(
    metric: str, subjects: list[Score], cohorts: Sequence[str | None], seed: int
) -> Score:
    overall = group_test(metric, [subject.overall for subject in subjects], seed, cohorts)
    return Score(overall, np.mean([subject.draws for subject in subjects], axis=0).tolist())
