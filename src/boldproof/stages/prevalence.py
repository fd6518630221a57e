"""`summarise`: in what share of the population a subject's own test would find the effect."""

import math
from collections.abc import Iterator
from dataclasses import asdict

from boldproof.config.study import Study
from boldproof.inference.scoring.evaluation import SIGNIFICANCE
from boldproof.inference.scoring.prevalence import attainable_alpha, estimate_prevalence
from boldproof.names import CLEAN, GROUP, MAIN
from boldproof.results.tables import PrevalenceRow, SummaryRow
from boldproof.stages.decoded import Decoded
from boldproof.stages.stage import Contribution, Cost, Size, Stage


class EstimatePrevalence(Stage[Contribution]):
    """One model in each ROI and lag of an analysis, from each subject's clean scores."""

    rule = "summarise"

    analysis: str
    model: str
    metric: str
    alpha: float
    subjects: list[Contribution]

    def run(self) -> Contribution:
        tested: dict[tuple[str | None, float | None], list[float]] = {}
        for subject in self.subjects:
            for row in subject.reopened().tables.get(SummaryRow.table, ()):
                p = row["p_value"] if math.isnan(row["p_corrected"]) else row["p_corrected"]
                if (row["scenario"], row["metric"]) == (CLEAN, self.metric) and not math.isnan(p):
                    lag = None if row["lag"] is None or math.isnan(row["lag"]) else row["lag"]
                    tested.setdefault((row["roi"], lag), []).append(p)
        rows = [self._row(*place, p_values) for place, p_values in tested.items()]
        return Contribution({PrevalenceRow.table: [row.cells() for row in rows]}, {})

    def _row(self, roi: str | None, lag: float | None, p_values: list[float]) -> PrevalenceRow:
        significant = sum(p <= SIGNIFICANCE for p in p_values)
        return PrevalenceRow(
            analysis=self.analysis,
            roi=roi,
            lag=math.nan if lag is None else lag,
            model=self.model,
            significant=significant,
            subjects=len(p_values),
            alpha=self.alpha,
            **asdict(estimate_prevalence(significant, len(p_values), self.alpha)),
        )

    def cost(self, size: Size) -> Cost:
        return Cost(0.3 + 0.01 * len(self.subjects), 50e6, 10e3)


def follow_up(study: Study, decoded: list[Decoded]) -> Iterator[EstimatePrevalence]:
    """Only for subjects decoded one by one, with enough permutations for p to be significant."""
    groups: dict[tuple[str, str], dict[str, Decoded]] = {}
    for one in decoded:
        if one.subject != GROUP and one.in_group:
            groups.setdefault((one.selection.analysis or MAIN, one.model), {})[one.subject] = one
    for (analysis, model), members in groups.items():
        first = next(iter(members.values()))
        if len(members) > 1 and (alpha := attainable_alpha(SIGNIFICANCE, first.permutations)):
            metric = (first.settings.metrics or [""])[0]
            scores = [member.scores for member in members.values()]
            yield EstimatePrevalence(analysis, model, metric, alpha, scores)
