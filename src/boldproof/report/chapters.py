"""One analysis's part of the page, and the table of them all."""

from functools import cached_property
from typing import NamedTuple

from boldproof.prose import count, quoted
from boldproof.report import opening, wording
from boldproof.report.blocks import Block, Linked, Table, prefixed
from boldproof.report.findings import Findings
from boldproof.report.own_settings import own_settings
from boldproof.report.sections import Section, make_sections, prefix_of
from boldproof.report.verdicts import give_answers

EVIDENCE = ("decoding", "maps", "robustness")
"""The section behind each of the three answers."""
FAMILY_EVIDENCE = ("family", "table-family", "table-races")
"""The same, where an analysis has several ROIs or lags."""


class Link(NamedTuple):
    id: str
    title: str
    """Of the section that it leads into."""


class Chapter:
    """Its figures are planned only when they are asked for, since the answers need none."""

    def __init__(self, findings: Findings) -> None:
        self.findings = findings
        self.prefix = prefix_of(findings.analysis.select())
        """It starts the id of each of its places on the page."""
        self.title, self.facts = opening.title(findings), opening.facts(findings)
        self.answers = give_answers(findings)

    @cached_property
    def overview(self) -> list[Block]:
        overview = opening.overview(self.findings)
        return [prefixed(overview, self.prefix)] if overview else []

    @cached_property
    def sections(self) -> list[Section]:
        return make_sections(self.findings)

    @property
    def name(self) -> str:
        return self.findings.analysis.name

    @property
    def evidence(self) -> list[Link | None]:
        """For each answer, the place that bears it out, if there is one."""
        return list(map(self._link, FAMILY_EVIDENCE if self.findings.family else EVIDENCE))

    def evidence_of(self, caution: str) -> Link | None:
        return self._link(caution.evidence) if isinstance(caution, Linked) else None

    def _link(self, name: str) -> Link | None:
        having = (section for section in self.sections if name in section.anchors)
        return next((Link(section.anchors[name], section.title) for section in having), None)

    @property
    def cautions(self) -> str:
        n = sum(len(answer.cautions) for answer in self.answers)
        return count(n, "caution") if n else ""

    @property
    def score(self) -> str:
        """With its metric, its chance level and its test."""
        findings, score = self.findings, self.findings.score()
        if findings.searchlight:
            p = wording.p_value(findings.evidence().p_value)
            return "Searchlight" + (
                "" if p == wording.UNKNOWN else f" (best sphere: corrected p = {p})"
            )
        about = [f"chance {wording.score(score.chance)}"]
        if (p := wording.p_value(score.p_value)) != wording.UNKNOWN:
            about.append(f"{'corrected ' if findings.family else ''}p = {p}")
        value = f"{wording.metric(findings.metric)} {wording.score(score.mean)}"
        if findings.family:
            value = f"best {findings.place}: {value}"
        return f"{wording.capital(value)} ({'; '.join(about)})"


def table_of(chapters: list[Chapter]) -> Table:
    rows = [
        {
            "Analysis": chapter.name,
            "Decodes": opening.decoded(chapter.findings),
            "Own settings": own_settings(chapter.findings),
            "Score": chapter.score,
            **{answer.question: answer.verdict.removesuffix(".") for answer in chapter.answers},
            "Cautions": str(sum(len(answer.cautions) for answer in chapter.answers)),
        }
        for chapter in chapters
    ]
    caption = (
        "Choose an analysis for its own answers, cautions, evidence and methods. Its own settings "
        "are those that differ from the first’s. The p-values are not corrected for the number of "
        "analyses."
    )
    links = [f"{chapter.prefix}answers" for chapter in chapters]
    return Table("analyses", caption, rows, words=list(rows[0])[1:-1], links=links)


def in_plain_text(chapters: list[Chapter]) -> list[str]:
    """The first analysis's three answers and, if there are others, a line or two on each."""
    texts = [str(answer) for answer in chapters[0].answers]
    if len(chapters) == 1:
        return texts
    lines = [
        f"Those answers are for {quoted(chapters[0].name)}. All {len(chapters)} analyses, "
        "not corrected for their number:"
    ]
    for chapter in chapters:
        cautions = f" The report has {chapter.cautions}." if chapter.cautions else ""
        lines.append(f"  {chapter.name}: {chapter.answers[0].verdict} {chapter.score}.{cautions}")
    return [*texts, "\n".join(lines)]
