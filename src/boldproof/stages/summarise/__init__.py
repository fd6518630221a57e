"""`summarise`: everything that is published about one model on one subject, or on the group.

`scoring` follows the score through the conditions, and `maps` the maps. `breaking` finds
where each gives way, and a `scope` makes rows and files of them.
"""

from boldproof.config.simulation import Simulation
from boldproof.names import file_stem
from boldproof.results.details import Fold, HeldOutSamples, stored_as
from boldproof.stages.stage import Cost, Size, Stage
from boldproof.stages.summarise.maps import Maps
from boldproof.stages.summarise.recall import recall_rows
from boldproof.stages.summarise.scope import Scope
from boldproof.stages.summarise.scoring import Scores, score_folds
from boldproof.stages.summarise.summary import Outcome, Summary


class Summarise(Stage[Summary]):
    rule = "summarise"

    scope: Scope
    classes: list[str]
    conditions: list[Outcome]
    """The clean one is first."""
    truth: Simulation | None
    """Its planted regions are what the maps should find."""

    def run(self) -> Summary:
        scope, clean = self.scope, self.conditions[0]
        if scope.members:
            (scores,) = scope.group_scores()
        else:
            scores = score_folds(self.conditions, scope.metrics, len(self.classes))
        maps = Maps(scope.entities, scope.model, self.classes)
        maps.follow(self.conditions, self.truth)
        # An ROI that is left out has no levels.
        files = self._details_and_networks(scores, maps) if scores.levels else {}
        return scope.summary(scores, maps, files, recall_rows(self.classes, clean, scope.members))

    def cost(self, size: Size) -> Cost:
        maps = 4 * size.maps * len(self.conditions)
        return Cost(0.1 * len(self.conditions) + 3e-8 * maps, 10 * maps, maps / 2)

    @property
    def code(self) -> list[str]:
        return self.scope.code

    def _details_and_networks(self, scores: Scores, maps: Maps) -> dict[str, bytes]:
        folds, networks = [], {}
        for fitted in self.conditions[0].open_fits():
            for fold, more in zip(fitted.held_out, fitted.details, strict=True):
                held_out = stored_as(HeldOutSamples, fold.real())
                folds.append(Fold(held_out, more.times, more.diagnostics))
                if more.keras is not None:
                    place = {"repeat": fold.repeat + 1, "fold": fold.index + 1}
                    stem = file_stem(**maps.entities, model=maps.model, **place)
                    networks[f"models/{stem}.keras"] = more.keras.tobytes()
        return networks | self.scope.details_file(scores, maps, folds=folds)
