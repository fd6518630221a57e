"""What in the data undermines the first answer."""

from collections.abc import Iterator

from boldproof.prose import listing
from boldproof.report.blocks import linked
from boldproof.report.findings import Findings
from boldproof.report.topics.quality import MUCH_REMOVED, Removal, mistimed


def data_cautions(findings: Findings) -> Iterator[str]:
    if findings.is_simulated:
        text = "The data is simulated, so nothing here is a finding about a real brain."
        yield from linked("methods", [text])
    if dropped := [name for name, _ in findings.analysis.dropped]:
        yield from linked("table-dropped", [f"Left out of the analysis: {listing(dropped, 3)}."])
    yield from linked("figure-alignment", mistimed(findings))
    if (removal := Removal.of(findings)) and removal.whole >= MUCH_REMOVED:
        yield from linked("data", [f"{removal} The score may be lower than the data allows."])
