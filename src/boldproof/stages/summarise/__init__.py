"""`summarise`: everything that is published about one model on one subject, or on the group.

`scoring` follows the score through the conditions, and `maps` the maps. Here each gets its
breaking points, and both become rows and files.
"""

import io
from collections.abc import Iterator
from dataclasses import asdict

import numpy as np

from boldproof import store
from boldproof.config.simulation import Simulation
from boldproof.imports import is_import_path
from boldproof.inference.robustness.breakpoints import (
    DICE_THRESHOLD,
    find_breakpoint,
    score_threshold,
)
from boldproof.names import Selection, file_stem
from boldproof.results.details import Details, Fold, HeldOutSamples, Score, stored_as
from boldproof.results.tables import BreakpointRow, Cells
from boldproof.stages.stage import Cost, Size, Stage
from boldproof.stages.summarise.maps import Maps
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
            scores = score_group(self.members, self.cohorts, self.seed)
        else:
            scores = score_folds(self.conditions, self.metrics, len(self.classes))
        maps = Maps(self.selection.entities(self.subject), self.model, self.classes)
        maps.follow(self.conditions, self.truth)

        whose = {**self.selection.columns, "subject": self.subject, "model": self.model}
        tables: dict[str, list[Cells]] = {}
        for row in (*scores.rows(), *maps.rows, *self._breakpoints(scores, maps)):
            tables.setdefault(row.table, []).append(row.cells() | whose)
        files = maps.files | dict(self._details_and_networks(scores, maps))
        return Summary(
            tables=tables,
            files={name: np.frombuffer(content, np.uint8) for name, content in files.items()},
            levels=list(scores.levels.items()),
            conditions=scores.conditions,
            predictions=scores.predictions,
        )

    def cost(self, size: Size) -> Cost:
        maps = 4 * size.maps * len(self.conditions)
        return Cost(0.1 * len(self.conditions) + 3e-8 * maps, 10 * maps, maps / 2)

    @property
    def code(self) -> list[str]:
        return [metric for metric in self.metrics if is_import_path(metric)]

    def _breakpoints(self, scores: Scores, maps: Maps) -> Iterator[BreakpointRow]:
        """Where half the margin over chance is lost, and where the map's Dice falls too low."""
        metric = self.metrics[0]
        score = scores.levels[CLEAN_LEVEL][metric].overall
        draws = {level: {metric: found[metric].draws} for level, found in scores.levels.items()}
        halfway = score_threshold(score.mean, score.chance, score.p_value)
        curves = [(metric, draws, score.mean, halfway, score.greater_is_better)]
        if clean_dice := maps.agreement.get(CLEAN_LEVEL, {}).get("dice_clean"):
            curves.append(("dice_clean", maps.agreement, clean_dice[0], DICE_THRESHOLD, True))

        for axis in self.axes:
            own = getattr(scores.conditions[0], axis.measure) if axis.measure else axis.neutral
            start = own if axis.neutral is None else axis.neutral
            for name, curve, clean, threshold, rises in curves:
                found = [curve.get((axis.scenario, at), {}).get(name, []) for at in axis.levels]
                n = max(1, *map(len, found))
                values = np.array([level if len(level) == n else [np.nan] * n for level in found])
                point = find_breakpoint(axis.levels, values.T, clean, threshold, start, rises)
                yield BreakpointRow(
                    scenario=axis.scenario,
                    parameter=axis.parameter,
                    metric=name,
                    threshold=threshold,
                    own_level=np.nan if own is None else own,
                    **asdict(point),
                )

    def _details_and_networks(self, scores: Scores, maps: Maps) -> Iterator[tuple[str, bytes]]:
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
            predictions=scores.predictions,
            warnings=scores.warnings,
            regions=maps.regions,
            why_no_regions=maps.why_no_regions,
            unconverged_maps=maps.unconverged,
            slices=maps.slices,
        )
        store.write(packed := io.BytesIO(), vars(details), compress=True)
        yield self.selection.details_file(self.subject, self.model), packed.getvalue()
