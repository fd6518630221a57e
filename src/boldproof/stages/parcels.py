"""`fit` and `summarise` for the parcels of an atlas, many in a step.

They share one reading of the samples and one drawing of the relabellings. Only scores are kept:
the permuted predictions of 200 parcels would take a gigabyte a subject.
"""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from boldproof import store
from boldproof.conditions import Condition
from boldproof.errors import InputError
from boldproof.imports import is_import_path
from boldproof.inference.scoring.evaluation import Evaluation, evaluate
from boldproof.names import Selection
from boldproof.results.details import Details, Predictions, Score, stored_as
from boldproof.results.tables import Cells, ConditionRow
from boldproof.stages.fit import Fit, Fitter
from boldproof.stages.locate import Located, narrowed, why_left_out
from boldproof.stages.stage import Cost, Output, Size, Skipped, Stage, skip_after, why_skipped
from boldproof.stages.summarise.breaking import breakpoint_rows
from boldproof.stages.summarise.scoring import (
    NO_FOLD,
    Scores,
    combine_measures,
    over_draws,
    score_group,
)
from boldproof.stages.summarise.summary import CLEAN_LEVEL, Axis, Summary, level_columns
from boldproof.types import AnyArray


class ParcelScores(Output):
    scores: list[dict[str, Evaluation]]
    """Each parcel's, by metric. One that is left out has none."""
    measures: list[dict[str, float]]
    warnings: list[str]


class FitParcels(Stage[ParcelScores]):
    rule = "fit"
    suits_short_jobs = True

    fit: Fit
    """What each parcel gets."""
    located: Located
    parcels: list[int]
    """Their places in `located`."""
    metrics: list[str]
    n_parcels: int
    """In the whole atlas."""

    def run(self) -> ParcelScores:
        fit, samples = self.fit, self.fit.corrupted or self.fit.train
        skip_after(fit.corrupted)
        warnings: set[str] = set()
        with fit.explaining_errors():
            fitter = Fitter(fit.fitting, fit.splits, fit.train, fit.test)
            scores = [self._score(fitter, parcel, warnings) for parcel in self.parcels]
        measures = [measures for part in samples for measures in part.measures]
        return ParcelScores(scores, measures, sorted(warnings))

    def _score(self, fitter: Fitter, parcel: int, warnings: set[str]) -> dict[str, Evaluation]:
        fit, columns = self.fit, self.located.columns[parcel]
        if why_left_out(columns):
            return {}
        own = fitter.within(columns, narrowed(fit.splits.space, columns).mask)
        fitted = own.fit(fit.folds, fit.train)
        warnings.update(fitted.warnings)
        if not (folds := fitted.held_out):
            raise Skipped(NO_FOLD) if fit.corrupted else InputError(NO_FOLD)
        return {metric: evaluate(metric, folds, fit.splits.n_classes) for metric in self.metrics}

    def cost(self, size: Size) -> Cost:
        one = self.fit.cost(size._replace(features=size.features // self.n_parcels + 1))
        n, labellings = len(self.parcels), 1 + self.fit.fitting.permutations
        disk = 8 * n * len(self.metrics) * (labellings + 200)
        return Cost(n * (one.seconds + 0.02), one.memory + 2 * size.matrix, disk)

    @property
    def code(self) -> list[str]:
        return [*self.fit.code, *filter(is_import_path, self.metrics)]

    @property
    def needs_tensorflow(self) -> bool:
        return self.fit.needs_tensorflow


@dataclass(frozen=True)
class ParcelOutcome:
    """One model's scores in one condition. The group has none of its own."""

    condition: Condition
    fits: list[ParcelScores]


class SummariseParcels(Stage[Summary]):
    """The fields are `Summarise`'s, with each parcel's name and features."""

    rule = "summarise"

    subject: str
    model: str
    selection: Selection
    names: list[str]
    metrics: list[str]
    conditions: list[ParcelOutcome]
    axes: list[Axis]
    members: list[Summary]
    cohorts: list[str | None]
    seed: int
    located: Located | None
    """None for the group."""

    def run(self) -> Summary:
        parcels = list(self._score_group() if self.members else self._score_subject())
        tables: dict[str, list[Cells]] = {}
        scored = []
        for name, scores in zip(self.names, parcels, strict=True):
            selection = replace(self.selection, roi=name)
            whose = {**selection.columns, "subject": self.subject, "model": self.model}
            for row in (*scores.rows(), *breakpoint_rows(self.metrics[0], self.axes, scores, {})):
                tables.setdefault(row.table, []).append(row.cells() | whose)
            scored.append(scores.of(selection))
        path = self.selection.details_file(self.subject, self.model)
        return Summary(tables, {path: self._details(parcels)}, scored)

    def _details(self, parcels: list[Scores]) -> AnyArray:
        warnings: dict[str, list[str]] = {}
        for outcome in self.conditions:
            for text in (text for fit in outcome.fits if not fit.skipped for text in fit.warnings):
                warnings[text] = sorted({*warnings.get(text, ()), outcome.condition.scenario})
        clean = {
            name: stored_as(Score, scores.levels[CLEAN_LEVEL][self.metrics[0]].overall)
            for name, scores in zip(self.names, parcels, strict=True)
            if CLEAN_LEVEL in scores.levels
        }
        details = Details({}, [], Predictions(), warnings, [], "", 0, [], parcels=clean)
        store.write(packed := io.BytesIO(), vars(details), compress=True)
        return np.frombuffer(packed.getvalue(), np.uint8)

    def _score_group(self) -> Iterator[Scores]:
        for members in zip(*(member.scored for member in self.members), strict=True):
            yield score_group(members, self.cohorts, self.seed)

    def _score_subject(self) -> list[Scores]:
        assert self.located
        parcels = [Scores() for _ in self.names]
        by_level = groupby(
            self.conditions, lambda one: (one.condition.scenario, one.condition.level)
        )
        for level, outcomes in by_level:
            draws = []
            for outcome in outcomes:
                fits = [ParcelScores.at(fit.path) for fit in outcome.fits]  # not kept
                skipped = why_skipped(fits)
                measures = combine_measures([] if skipped else fits[0].measures)
                place = {**level_columns(level), "draw": outcome.condition.draw}
                for scores, columns in zip(parcels, self.located.columns, strict=True):
                    why = why_left_out(columns) or skipped
                    scores.conditions.append(ConditionRow(**place, **measures, skipped=why))
                draws.append([] if skipped else [own for fit in fits for own in fit.scores])
            # As for any decoder, a level that lacks a draw is left out.
            for scores, *own in zip(parcels, *draws, strict=True) if all(draws) else ():
                if own[0]:
                    scores.levels[level] = {m: over_draws([d[m] for d in own]) for m in own[0]}
        return parcels

    def cost(self, size: Size) -> Cost:
        scores = len(self.names) * len(self.metrics) * max(len(self.conditions), 1)
        each = max(len(self.members), 1)
        return Cost(1e-3 * scores * each, 10e3 * scores * each, 10e3 * scores)

    @property
    def code(self) -> list[str]:
        return list(filter(is_import_path, self.metrics))
