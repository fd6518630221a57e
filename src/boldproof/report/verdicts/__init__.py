"""The three answers that open the report."""

from boldproof.report.findings import Findings
from boldproof.report.verdicts.answer import Answer
from boldproof.report.verdicts.breaking import what_breaks_it
from boldproof.report.verdicts.decoding import is_it_real
from boldproof.report.verdicts.regions import where_is_it


def give_answers(findings: Findings) -> list[Answer]:
    return [is_it_real(findings), where_is_it(findings), what_breaks_it(findings)]
