"""`summarise`: everything that is published about one model on one subject, or on the group.

`scoring` follows the score through the conditions, and `maps` the maps. `breaking` finds
where each gives way, and here all become rows and files.
"""

import io
from collections.abc import Iterator

import numpy as np

from boldproof import store
from boldproof.config.simulation import Simulation
from boldproof.imports import is_import_path
from boldproof.names import Selection, file_stem
from boldproof.results.details import Details, Fold, HeldOutSamples, Predictions, Score, stored_as
from boldproof.results.tables import Cells
from boldproof.stages.stage import Cost, Size, Stage
from boldproof.stages.summarise.breaking import breakpoint_rows
from boldproof.stages.summarise.maps import Maps
from boldproof.stages.summarise.recall import recall_rows
from boldproof.stages.summarise.scoring import Scores, score_folds, score_group
from boldproof.stages.summarise.summary import CLEAN_LEVEL, Axis, Outcome, Summary


class Summarise(Stage[Summary]):
    rule = "summarise"

    subject: str
    model: str
    classes: list[str]
    metrics: list[str]
    conditions: list[Outcome]
    """The clean one is first."""
    axes: list[Axis]
    truth: Simulation | None
    """Its planted regions are what the maps should find."""
    members: list[Summary]
    """For the group, the subjects from whom its scores come."""
    cohorts: list[str | None]
    """The same for members who share their relabellings, and None for the others."""
    seed: int
    selection: Selection = Selection()

    def run(self) -> Summary:
        if self.members:
            scores = score_group([one.scored[0] for one in self.members], self.cohorts, self.seed)
        else:
            scores = score_folds(self.conditions, self.metrics, len(self.classes))
        maps = Maps(self.selection.entities(self.subject), self.model, self.classes)
        maps.follow(self.conditions, self.truth)

        whose = {**self.selection.columns, "subject": self.subject, "model": self.model}
        tables: dict[str, list[Cells]] = {}
        breakpoints = breakpoint_rows(self.metrics[0], self.axes, scores, maps.agreement)
        recalls = recall_rows(self.classes, self.conditions[0], self.members)
        for row in (*scores.rows(), *maps.rows, *recalls, *breakpoints):
            tables.setdefault(row.table, []).append(row.cells() | whose)
        files = maps.files | dict(self._details_and_networks(scores, maps))
        return Summary(
            tables=tables,
            files={name: np.frombuffer(content, np.uint8) for name, content in files.items()},
            scored=[scores.of(self.selection)],
        )

    def cost(self, size: Size) -> Cost:
        maps = 4 * size.maps * len(self.conditions)
        return Cost(0.1 * len(self.conditions) + 3e-8 * maps, 10 * maps, maps / 2)

    @property
    def code(self) -> list[str]:
        return [metric for metric in self.metrics if is_import_path(metric)]

    def _details_and_networks(self, scores: Scores, maps: Maps) -> Iterator[tuple[str, bytes]]:
        if not scores.levels:  # The ROI is left out.
            return
        folds = []
        for fitted in self.conditions[0].open_fits():
            for fold, more in zip(fitted.held_out, fitted.details, strict=True):
                held_out = stored_as(HeldOutSamples, fold.real())
                folds.append(Fold(held_out, more.times, more.diagnostics))
                if more.keras is not None:
                    place = {"model": self.model, "repeat": fold.repeat + 1, "fold": fold.index + 1}
                    yield (
                        f"models/{file_stem(**maps.entities, **place)}.keras",
                        more.keras.tobytes(),
                    )
        clean = scores.levels[CLEAN_LEVEL]
        details = Details(
            scores={metric: stored_as(Score, score.overall) for metric, score in clean.items()},
            folds=folds,
            predictions=scores.predictions or Predictions(),
            warnings=scores.warnings,
            regions=maps.regions,
            why_no_regions=maps.why_no_regions,
            unconverged_maps=maps.unconverged,
            slices=maps.slices,
        )
        store.write(packed := io.BytesIO(), vars(details), compress=True)
        yield self.selection.details_file(self.subject, self.model), packed.getvalue()
