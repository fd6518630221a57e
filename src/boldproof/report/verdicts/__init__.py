"""The three answers that open the report."""

from dataclasses import replace
from typing import get_args

from boldproof.report.blocks import Answer, linked
from boldproof.report.findings import Findings
from boldproof.report.topics import transfer
from boldproof.report.verdicts import family
from boldproof.report.verdicts.breaking import what_breaks_it
from boldproof.report.verdicts.decoding import is_it_real
from boldproof.report.verdicts.regions import where_is_it
from boldproof.results.provenance import Topic


def give_answers(findings: Findings) -> list[Answer]:
    """Beneath each answer's own cautions stand the study's notes that bear on it."""
    if (whole := findings.family) is None:
        answers = is_it_real(findings), where_is_it(findings), what_breaks_it(findings)
    else:
        answers = (
            family.is_it_real(findings, whole),
            family.where_is_it(findings, whole),
            family.what_breaks_it(findings, whole),
        )
    further = {topic: linked("data", findings.notes(topic)) for topic in get_args(Topic)}
    further["regions"][:0] = linked("maps", transfer.map_cautions(findings))
    return [
        replace(answer, cautions=[*answer.cautions, *further[topic]])
        for topic, answer in zip(get_args(Topic), answers, strict=True)
    ]
