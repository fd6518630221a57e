"""Whose results a summary holds, and the rows and files that every kind of summary has."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from boldproof import store
from boldproof.imports import is_import_path
from boldproof.names import Selection
from boldproof.results.details import Details, Predictions, Score, stored_as
from boldproof.results.tables import Row, by_table
from boldproof.stages.stage import as_arrays
from boldproof.stages.summarise.breaking import breakpoint_rows
from boldproof.stages.summarise.maps import Maps
from boldproof.stages.summarise.scoring import Scores, score_group
from boldproof.stages.summarise.summary import CLEAN_LEVEL, Axis, Summary


@dataclass(frozen=True)
class Scope:
    """One model on one subject, or on the group."""

    subject: str
    model: str
    selection: Selection
    metrics: list[str]
    axes: list[Axis]
    members: list[Summary]
    """For the group, the subjects from whom its scores come."""
    cohorts: list[str | None]
    """The same for members who share their relabellings, and None for the others."""
    seed: int

    @property
    def code(self) -> list[str]:
        return list(filter(is_import_path, self.metrics))

    @property
    def entities(self) -> dict[str, object]:
        return self.selection.entities(self.subject)

    def group_scores(self) -> list[Scores]:
        """One, or one for each parcel."""
        by_parcel = zip(*(member.scored for member in self.members), strict=True)
        return [score_group(members, self.cohorts, self.seed) for members in by_parcel]

    def details_file(self, scores: Scores, maps: Maps, **further: Any) -> dict[str, bytes]:
        """`further` are the fields of `Details` that only some kinds of analysis have."""
        clean = scores.levels.get(CLEAN_LEVEL, {})
        details = Details(
            scores={metric: stored_as(Score, score.overall) for metric, score in clean.items()},
            predictions=scores.predictions or Predictions(),
            warnings=scores.warnings,
            regions=maps.regions,
            why_no_regions=maps.why_no_regions,
            unconverged_maps=maps.unconverged,
            slices=maps.slices,
            **further,
        )
        path = self.selection.details_file(self.subject, self.model)
        return {path: store.to_bytes(vars(details))}

    def summary(
        self, scores: Scores, maps: Maps, files: dict[str, bytes], rows: Iterable[Row] = ()
    ) -> Summary:
        """Those of the scores and maps, with any further files and rows."""
        breakpoints = breakpoint_rows(self.metrics[0], self.axes, scores, maps.agreement)
        whose = {**self.selection.columns, "subject": self.subject, "model": self.model}
        tables = by_table([*scores.rows(), *maps.rows, *rows, *breakpoints], **whose)
        return Summary(tables, as_arrays(maps.files | files), [scores.of(self.selection)])
