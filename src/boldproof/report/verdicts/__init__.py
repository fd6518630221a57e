"""The three answers that open the report."""

from dataclasses import replace

from boldproof.report.blocks import Answer
from boldproof.report.findings import Findings
from boldproof.report.verdicts.breaking import what_breaks_it
from boldproof.report.verdicts.decoding import is_it_real
from boldproof.report.verdicts.regions import where_is_it
from boldproof.results.provenance import Topic


def give_answers(findings: Findings) -> list[Answer]:
    """Beneath each answer's own cautions stand the study's notes that bear on it."""
    answers: dict[Topic, Answer] = {
        "decoding": is_it_real(findings),
        "regions": where_is_it(findings),
        "robustness": what_breaks_it(findings),
    }
    return [
        replace(answer, cautions=[*answer.cautions, *findings.notes(topic)])
        for topic, answer in answers.items()
    ]
