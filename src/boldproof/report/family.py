"""An analysis's ROIs and lags together: the family over which its p-values are corrected.

It reads the tables alone, so that hundreds of parcels cost little more than one.
"""

from functools import cached_property

import numpy as np

from boldproof.inference.scoring.evaluation import SIGNIFICANCE
from boldproof.names import CLEAN
from boldproof.prose import count, quoted, sentences
from boldproof.report import wording
from boldproof.results.folder import R, Results
from boldproof.results.provenance import Analysis
from boldproof.results.tables import RoiRow, Row, SummaryRow

Place = tuple[str | None, float | None]
"""An ROI and a lag."""


def place_of(row: Row) -> Place:
    return row.roi, None if np.isnan(row.lag) else row.lag


def in_words(place: Place) -> str:
    """Such as `in “ffa” at 4 s`."""
    roi, lag = place
    where = "" if roi is None else f"in {quoted(roi)}"
    return sentences(where, "" if lag is None else f"at {wording.number(lag)} s")


def as_label(place: Place) -> str:
    """Such as `ffa, 4 s`."""
    roi, lag = place
    return ", ".join(filter(None, [roi, None if lag is None else f"{wording.number(lag)} s"]))


class Family:
    """Its scores are those of the first model and metric, and of the group if there is one."""

    def __init__(self, results: Results, analysis: Analysis) -> None:
        self.results, self.analysis = results, analysis
        self.model, self.metric = analysis.models[0].name, analysis.settings.metrics[0]
        self.roi_noun = "parcel" if analysis.has_parcels else "ROI"
        self.noun = self.roi_noun if analysis.rois else "lag"
        if analysis.rois and analysis.lags:
            self.noun = f"{self.roi_noun}–lag pair"

    @classmethod
    def of(cls, results: Results, analysis: Analysis) -> "Family | None":
        """None for the whole mask, and for one named ROI that every subject has."""
        family = cls(results, analysis)
        is_divided = analysis.lags or analysis.has_parcels or len(analysis.rois) > 1
        return family if is_divided or family.left_out else None

    def rows(self, kind: type[R], **wanted: object) -> list[R]:
        return self.results.rows(kind, analysis=self.analysis.name, **wanted)

    def clean(self, **wanted: object) -> list[SummaryRow]:
        rows = self.rows(SummaryRow, scenario=CLEAN, metric=self.metric, **wanted)
        return [row for row in rows if not np.isnan(row.mean)]

    @cached_property
    def scores(self) -> list[SummaryRow]:
        """In the study file's order. An ROI that no subject has is absent."""
        order = {roi: k for k, roi in enumerate(self.analysis.rois)}
        rows = self.clean(subject=self.analysis.subject, model=self.model)
        return sorted(rows, key=lambda row: (order.get(row.roi or "", 0), place_of(row)[1] or 0))

    @cached_property
    def sign(self) -> int:
        """1 if higher scores are better, else -1."""
        view = self.results.view(self.analysis.name, *place_of(self.scores[0]))
        return view.stored_score(self.metric).sign

    def p(self, row: SummaryRow) -> float:
        """The p-value on which every statement rests."""
        has_one = max(len(self.analysis.rois), 1) * max(len(self.analysis.lags), 1) == 1
        return row.p_value if has_one else row.p_corrected

    @property
    def is_tested(self) -> bool:
        return any(np.isfinite(self.p(row)) for row in self.scores)

    def passes(self, row: SummaryRow) -> bool:
        """Whether it beats both its null and chance. A null may well lie below chance."""
        return self.p(row) <= SIGNIFICANCE and self.sign * (row.mean - row.chance) > 0

    @cached_property
    def ranked(self) -> list[SummaryRow]:
        """Those that pass and then the others, each with the best score first."""
        return sorted(self.scores, key=lambda row: (not self.passes(row), -self.sign * row.mean))

    @property
    def passed(self) -> list[SummaryRow]:
        return [row for row in self.ranked if self.passes(row)]

    @property
    def with_margin(self) -> list[SummaryRow]:
        """Those that errors can break: all that are better than chance, if no test was made."""
        if any(np.isfinite(row.p_value) for row in self.scores):
            return self.passed
        return [row for row in self.ranked if self.sign * (row.mean - row.chance) > 0]

    @property
    def passed_rois(self) -> list[str]:
        """At any lag."""
        return list(dict.fromkeys(row.roi for row in self.passed if row.roi is not None))

    @property
    def counted(self) -> str:
        """Such as `5 lags`."""
        return count(len(self.scores), self.noun)

    @property
    def chance(self) -> float:
        return float(np.mean([row.chance for row in self.scores]))

    @cached_property
    def sizes(self) -> list[RoiRow]:
        """Each ROI in each subject."""
        return self.rows(RoiRow)

    @cached_property
    def left_out(self) -> dict[str | None, list[RoiRow]]:
        """For each ROI that some subjects lack, those subjects."""
        found: dict[str | None, list[RoiRow]] = {}
        for row in self.sizes:
            if row.left_out:
                found.setdefault(row.roi, []).append(row)
        return found
