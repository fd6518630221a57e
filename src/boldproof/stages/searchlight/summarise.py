"""`summarise` for a searchlight."""

from collections.abc import Iterator

from boldproof.results.details import Score, stored_as
from boldproof.results.tables import ConditionRow
from boldproof.stages.searchlight.segment import SphereOutcome
from boldproof.stages.stage import Cost, Size, Stage
from boldproof.stages.summarise.maps import Maps
from boldproof.stages.summarise.scope import Scope
from boldproof.stages.summarise.scoring import Scores, combine_measures, over_draws
from boldproof.stages.summarise.summary import Level, LevelScore, Summary, by_level


class SummariseSpheres(Stage[Summary]):
    """The score is the mean over all spheres, and the corrected p-value is the best sphere's."""

    rule = "summarise"

    scope: Scope
    conditions: list[SphereOutcome]

    def run(self) -> Summary:
        scope, best = self.scope, self.conditions[0].searched.best
        scores = scope.group_scores()[0] if scope.members else self._score_subject()
        scores.p_corrected = {at: own.overall.p_value for at, own in self._over_draws("best")}
        sign = 1 if best.greater_is_better else -1
        maps = Maps(scope.entities, scope.model, [], kind="score", neutral=best.chance, sign=sign)
        maps.follow(self.conditions, None)
        best_sphere = {scope.metrics[0]: stored_as(Score, best)}
        details = scope.details_file(scores, maps, folds=[], best_sphere=best_sphere)
        return scope.summary(scores, maps, details)

    def _score_subject(self) -> Scores:
        (metric,) = self.scope.metrics
        scores = Scores({level: {metric: own} for level, own in self._over_draws("mean")})
        for outcome in self.conditions:
            skipped = outcome.searched.skipped
            measures = combine_measures([] if skipped else outcome.shares[0].measures)
            scores.conditions.append(ConditionRow(**outcome.columns, **measures, skipped=skipped))
            for share in [] if skipped else outcome.shares:
                scores.warn(share.warnings, outcome.condition.scenario)
        return scores

    def _over_draws(self, statistic: str) -> Iterator[tuple[Level, LevelScore]]:
        """As for any decoder, a level that lacks a draw is left out."""
        for level, outcomes in by_level(self.conditions).items():
            draws = [outcome.searched for outcome in outcomes]
            if not any(draw.skipped for draw in draws):
                yield level, over_draws([getattr(draw, statistic) for draw in draws])

    def cost(self, size: Size) -> Cost:
        maps = 4 * size._replace(outputs=1).maps * len(self.conditions)
        return Cost(0.1 * len(self.conditions) + 3e-8 * maps, 10 * maps, maps / 2)

    @property
    def code(self) -> list[str]:
        return self.scope.code
