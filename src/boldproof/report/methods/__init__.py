"""The methods text. Each function yields the sentences of one paragraph."""

from boldproof.report.findings import Findings
from boldproof.report.methods.analysis import decoders, errors, regions, tests
from boldproof.report.methods.preparation import data
from boldproof.report.wording import sentences


def describe_study(findings: Findings) -> list[str]:
    paragraphs = (sentences(*part(findings)) for part in (data, decoders, tests, regions, errors))
    return list(filter(None, paragraphs))
