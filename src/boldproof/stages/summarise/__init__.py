"""`summarise`: everything that is published about one model on one subject, or on the group."""

import io
from collections.abc import Iterator

import numpy as np

from boldproof import store
from boldproof.imports import is_import_path
from boldproof.names import Selection, file_stem
from boldproof.results import details
from boldproof.results.tables import Cells
from boldproof.stages.stage import Cost, Size, Stage
from boldproof.stages.summarise.conditions import CLEAN_LEVEL, Axis, Outcome
from boldproof.stages.summarise.map_files import MapFiles
from boldproof.stages.summarise.maps import Truth
from boldproof.stages.summarise.predictions import combine_subjects, describe_predictions
from boldproof.stages.summarise.robustness import Stability, breakpoints, follow_maps
from boldproof.stages.summarise.scoring import Scores, score_folds, score_group
from boldproof.stages.summarise.summary import Summary


class Summarise(Stage[Summary]):
    rule = "summarise"

    subject: str
    model: str
    classes: list[str]
    metrics: list[str]
    conditions: list[Outcome]
    """The clean one is first."""
    axes: list[Axis]
    truth: Truth | None
    members: list[Summary]
    """For the group, the subjects from whom its scores come."""
    cohorts: list[str | None]
    """The same for members who share their relabellings, and None for the others."""
    seed: int
    selection: Selection = Selection()

    def run(self) -> Summary:
        scores = (
            score_group(self.members, self.cohorts, self.seed)
            if self.members
            else score_folds(self.conditions, self.metrics, len(self.classes))
        )
        files, stability = (
            MapFiles(self.selection, self.subject, self.model, self.classes),
            Stability(),
        )
        if clean := self.conditions[0].open_maps():
            planted = (
                self.truth.labels(clean.geometry, self.classes)
                if self.truth and clean.geometry
                else None
            )
            stability = follow_maps(self.conditions, clean, planted, files)
            if clean.geometry:
                files.add_grid(clean.geometry)
        folds = list(_clean_folds(self.conditions[0], files))
        tables = {
            "scores": scores.folds + stability.draws,
            "summary": [*_summary(scores), *stability.summary()],
            "breakpoints": [
                row
                for axis in self.axes
                for row in breakpoints(axis, self.metrics[0], scores, stability)
            ],
            "clusters": list(files.clusters(clean)) if clean else [],
            "conditions": scores.conditions,
        }
        if self.members:
            predictions = combine_subjects(self.members)
        else:
            predictions = describe_predictions(
                [fold for fitted in self.conditions[0].open_fits() for fold in fitted.held_out],
                len(self.classes),
            )
        overall = {name: score.overall for name, score in scores.levels[CLEAN_LEVEL].items()}
        shown = details.Details(
            scores={name: details.stored_as(details.Score, one) for name, one in overall.items()},
            folds=folds,
            predictions=predictions,
            warnings=_warnings(self.conditions),
            regions=[
                details.Regions(regions.converged, regions.history, **regions.details)  # type: ignore[arg-type]
                for regions in (clean and clean.regions) or []
            ],
            why_no_regions=clean.why_not if clean else "",
            unconverged_maps=stability.unconverged,
            slices=stability.slices,
        )
        store.write(packed := io.BytesIO(), vars(shown), compress=True)
        files.contents[self.selection.details_file(self.subject, self.model)] = packed.getvalue()
        whose = {**self.selection.columns, "subject": self.subject, "model": self.model}
        return Summary(
            tables={name: [row | whose for row in rows] for name, rows in tables.items()},
            files={name: np.frombuffer(data, np.uint8) for name, data in files.contents.items()},
            levels=list(scores.levels.items()),
            predictions=predictions,
        )

    def cost(self, size: Size) -> Cost:
        maps = 4 * size.maps * len(self.conditions)
        return Cost(0.1 * len(self.conditions) + 3e-8 * maps, 10 * maps, maps / 2)

    @property
    def code(self) -> list[str]:
        return [metric for metric in self.metrics if is_import_path(metric)]


def _summary(scores: Scores) -> Iterator[Cells]:
    for (scenario, level), metrics in scores.levels.items():
        for metric, score in metrics.items():
            columns = ("mean", "ci_low", "ci_high", "chance", "p_value")
            found = {column: getattr(score.overall, column) for column in columns}
            yield {"scenario": scenario, "level": level, "metric": metric, **found}


def _clean_folds(clean: Outcome, files: MapFiles) -> Iterator[details.Fold]:
    """Each fold's predictions and diagnostics. Its saved network, if any, goes into `files`."""
    for fitted in clean.open_fits():
        for fold, more in zip(fitted.held_out, fitted.details, strict=True):
            if more.keras is not None:
                place = {"repeat": fold.repeat + 1, "fold": fold.index + 1}
                stem = file_stem(
                    **files.selection.entities(files.subject), model=files.model, **place
                )
                files.contents[f"models/{stem}.keras"] = more.keras.tobytes()
            held_out = details.stored_as(details.HeldOutSamples, fold.real())
            yield details.Fold(held_out, more.times, more.diagnostics)


def _warnings(conditions: list[Outcome]) -> dict[str, list[str]]:
    """Each warning from a fit, with the scenarios in which it arose."""
    found: dict[str, dict[str, None]] = {}
    for outcome in conditions:
        for fitted in outcome.open_fits():
            for warning in fitted.warnings:
                found.setdefault(warning, {})[outcome.condition.scenario] = None
    return {warning: list(scenarios) for warning, scenarios in found.items()}
