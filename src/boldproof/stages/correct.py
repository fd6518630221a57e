"""`summarise` for an analysis with several ROIs or lags: p-values that allow for all of them."""

import math

from boldproof.inference.scoring.evaluation import Evaluation
from boldproof.inference.scoring.family import corrected_p_values
from boldproof.names import Selection
from boldproof.results.tables import SummaryRow
from boldproof.stages.stage import Contribution, Cost, Size, Stage, join_tables
from boldproof.stages.summarise.summary import Level, Summary


class Correct(Stage[Contribution]):
    """One model's summaries for one subject or the group, with `p_corrected` filled in.

    A family is all the ROIs and lags, for one metric at one level of an error.
    """

    rule = "summarise"

    summaries: list[Summary]

    def run(self) -> Contribution:
        tables = join_tables(self.summaries)
        files = {path: file for summary in self.summaries for path, file in summary.files.items()}
        corrected = self._corrected()
        for row in tables.get(SummaryRow.table, ()):
            level = row["scenario"], None if math.isnan(row["level"]) else row["level"]
            if p := corrected.get((level, row["metric"], row["roi"], row["lag"])):
                row["p_corrected"] = p
        return Contribution(tables, files)

    def _corrected(self) -> dict[tuple[object, ...], float]:
        families: dict[tuple[Level, str], dict[Selection, Evaluation]] = {}
        for scored in (scored for summary in self.summaries for scored in summary.scored):
            for level, metrics in scored.levels:
                for metric, score in metrics.items():
                    families.setdefault((level, metric), {})[scored.selection] = score.overall
        return {
            (*key, selection.roi, selection.lag): float(p)
            for key, family in families.items()
            for selection, p in zip(family, corrected_p_values([*family.values()]), strict=True)
        }

    def cost(self, size: Size) -> Cost:
        return Cost(0.05 * len(self.summaries), 100e6, 2 * size.maps * len(self.summaries))
