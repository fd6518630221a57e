"""The figures and the page."""

from pathlib import Path


def write_report(folder: Path) -> None:
    (folder / "report.html").write_text((folder / "summary.tsv").read_text())
