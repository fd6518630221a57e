"""`report`: draw the published results as one page."""

from pathlib import Path

from boldproof.files import atomic
from boldproof.report import write_report


def run(output: Path, folder: Path, published: Path) -> None:
    """`output` marks that the page shows the results that `published` marks."""
    write_report(folder)
    with atomic(output) as partial:
        partial.write_bytes(published.read_bytes())
