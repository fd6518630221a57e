"""The methods text, assembled from the `passages` that this package's modules register."""

from boldproof.report.findings import Findings
from boldproof.report.methods.passages import all_passages
from boldproof.report.wording import sentences


def describe_study(findings: Findings) -> list[str]:
    return list(paragraphs_of(findings).values())


def paragraphs_of(findings: Findings) -> dict[str, str]:
    paragraphs: dict[str, str] = {}
    for passage in all_passages():
        if text := passage.text(findings):
            paragraphs[passage.heading] = sentences(paragraphs.get(passage.heading), text)
    return paragraphs
