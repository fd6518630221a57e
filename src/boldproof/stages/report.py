"""`report`: draw the published results as one page."""

from pathlib import Path

from boldproof.jobs.bookkeeping import publishing, write_json
from boldproof.report import write_report


def run(output: Path, folder: Path, published: Path) -> None:
    """`output` marks that the page shows the results that `published` marks."""
    with publishing(folder, "report", replaces=["report"]):
        for marker in output.parent.glob("*"):
            marker.unlink()
        write_report(folder)
    write_json(output, {"shows": published.name})
