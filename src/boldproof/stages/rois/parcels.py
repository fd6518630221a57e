"""`fit` and `summarise` for the parcels of an atlas, many in a step.

They share one reading of the samples and one drawing of the relabellings. Only scores are kept:
the permuted predictions of 200 parcels would take a gigabyte a subject.
"""

from dataclasses import dataclass, replace

from boldproof.conditions import Condition
from boldproof.errors import InputError
from boldproof.imports import is_import_path
from boldproof.inference.scoring.evaluation import Evaluation, evaluate
from boldproof.results.details import Score, stored_as
from boldproof.results.tables import ConditionRow
from boldproof.stages.fit import Fit, Fitter
from boldproof.stages.rois.locate import Located, narrowed, why_left_out
from boldproof.stages.stage import (
    Cost,
    Output,
    Size,
    Skipped,
    Stage,
    as_arrays,
    join_tables,
    why_skipped,
)
from boldproof.stages.summarise.maps import Maps
from boldproof.stages.summarise.scope import Scope
from boldproof.stages.summarise.scoring import (
    NO_FOLD,
    Scores,
    combine_measures,
    over_draws,
)
from boldproof.stages.summarise.summary import CLEAN_LEVEL, InCondition, Summary, by_level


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
        warnings: set[str] = set()
        with fit.fitter() as fitter:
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
class ParcelOutcome(InCondition):
    """One model's scores in one condition. The group has none of its own."""

    condition: Condition
    fits: list[ParcelScores]


class SummariseParcels(Stage[Summary]):
    rule = "summarise"

    scope: Scope
    names: list[str]
    conditions: list[ParcelOutcome]
    located: Located | None
    """Each parcel's features. None for the group."""

    def run(self) -> Summary:
        scope = self.scope
        parcels = scope.group_scores() if scope.members else self._score_subject()
        no_maps, summaries = Maps(scope.entities, scope.model, []), []
        for name, scores in zip(self.names, parcels, strict=True):
            own = replace(scope, selection=replace(scope.selection, roi=name))
            summaries.append(own.summary(scores, no_maps, files={}))
        clean = {
            name: stored_as(Score, scores.levels[CLEAN_LEVEL][scope.metrics[0]].overall)
            for name, scores in zip(self.names, parcels, strict=True)
            if CLEAN_LEVEL in scores.levels
        }
        files = scope.details_file(self._shared_warnings(), no_maps, folds=[], parcels=clean)
        scored = [summary.scored[0] for summary in summaries]
        return Summary(join_tables(summaries), as_arrays(files), scored)

    def _shared_warnings(self) -> Scores:
        shared = Scores()
        for outcome in self.conditions:
            for fit in (fit for fit in outcome.fits if not fit.skipped):
                shared.warn(fit.warnings, outcome.condition.scenario)
        return shared

    def _score_subject(self) -> list[Scores]:
        assert self.located
        parcels = [Scores() for _ in self.names]
        for level, outcomes in by_level(self.conditions).items():
            draws = []
            for outcome in outcomes:
                fits = [fit.reopened() for fit in outcome.fits]
                skipped = why_skipped(fits)
                measures = combine_measures([] if skipped else fits[0].measures)
                for scores, columns in zip(parcels, self.located.columns, strict=True):
                    row = ConditionRow(
                        **outcome.columns, **measures, skipped=why_left_out(columns) or skipped
                    )
                    scores.conditions.append(row)
                draws.append([] if skipped else [own for fit in fits for own in fit.scores])
            # As for any decoder, a level that lacks a draw is left out.
            for scores, *own in zip(parcels, *draws, strict=True) if all(draws) else ():
                if own[0]:
                    scores.levels[level] = {m: over_draws([d[m] for d in own]) for m in own[0]}
        return parcels

    def cost(self, size: Size) -> Cost:
        scores = len(self.names) * len(self.scope.metrics) * max(len(self.conditions), 1)
        each = max(len(self.scope.members), 1)
        return Cost(1e-3 * scores * each, 10e3 * scores * each, 10e3 * scores)

    @property
    def code(self) -> list[str]:
        return self.scope.code
