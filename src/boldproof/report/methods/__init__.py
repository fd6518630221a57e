"""The methods text, assembled from the `passages` that this package's modules register.

The first analysis is described in full, and each later one by the passages in which it differs.
`formats` saves the text as Markdown and LaTeX.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from boldproof.prose import listing, quoted, sentences
from boldproof.report.findings import Findings
from boldproof.report.methods.passages import Passage, all_passages
from boldproof.report.methods.references import Reference, cited_in
from boldproof.report.wording import MOST_IN_METHODS


@dataclass(frozen=True)
class Methods:
    paragraphs: dict[str, str]
    """By their headings."""
    references: list[Reference]

    def __str__(self) -> str:
        return " ".join(self.paragraphs.values())


def describe_study(*analyses: Findings) -> Methods:
    first, *others = analyses
    texts = {passage: passage.text(first) for passage in all_passages()}
    own = {passage: text for passage, text in texts.items() if not passage.is_of_study}
    parts = [
        *_overview(analyses),
        *((passage.heading, text) for passage, text in own.items()),
        *(_differences(other, first, own) for other in others),
        *((passage.heading, text) for passage, text in texts.items() if passage.is_of_study),
    ]
    paragraphs = _joined(parts)
    version = first.provenance.versions.get("boldproof", "")
    return Methods(paragraphs, cited_in(" ".join(paragraphs.values()), version))


def _overview(analyses: Sequence[Findings]) -> Iterator[tuple[str, str]]:
    if len(names := [quoted(findings.analysis.name) for findings in analyses]) > 1:
        text = (
            f"The study had {len(names)} analyses: {listing(names, MOST_IN_METHODS)}. The first "
            "is described in full, and each of the others by how it differed."
        )
        yield "Overview", text


def _differences(other: Findings, first: Findings, said: dict[Passage, str]) -> tuple[str, str]:
    changed = [
        text or passage.otherwise
        for passage, before in said.items()
        if (text := passage.text(other)) != before
    ]
    same = f"This analysis was done in the same way as {quoted(first.analysis.name)}"
    text = sentences(f"{same}, except as follows.", *changed) if any(changed) else f"{same}."
    return f"Analysis {quoted(other.analysis.name)}", text


def _joined(parts: Iterable[tuple[str, str]]) -> dict[str, str]:
    paragraphs: dict[str, str] = {}
    for heading, text in parts:
        if text:
            paragraphs[heading] = sentences(paragraphs.get(heading), text)
    return paragraphs
