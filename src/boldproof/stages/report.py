"""`report`: draw the published results as one page."""

from pathlib import Path

from boldproof import report
from boldproof.ledger import publishing
from boldproof.stages.stage import Cost, Published, Size, Stage


class Report(Stage[Published]):
    rule = "report"

    folder: Path
    results: Published
    n_summaries: int

    def run(self) -> Published:
        with publishing(self.folder, "report", replaces=["report"]):
            report.write_report(self.folder)
        return Published()

    def cost(self, size: Size) -> Cost:
        return Cost(4 + 0.05 * self.n_summaries, 600e6 + 10e6 * self.n_summaries, 20e6)
