"""Is one score better than another?"""

import math
from collections.abc import Iterator

from boldproof.inference.robustness.breakpoints import SIGNIFICANCE
from boldproof.names import CONTROL
from boldproof.prose import count, quoted, sentences
from boldproof.report import wording
from boldproof.report.family import in_words, place_of
from boldproof.report.findings import Findings
from boldproof.results.tables import DEFAULT, LISTED, ComparisonRow

MOST_IN_ANSWER = 2


def all_listed(findings: Findings) -> list[ComparisonRow]:
    """Of the group, where there is one."""
    subjects = {analysis.name: analysis.subject for analysis in findings.provenance.analyses}
    rows = findings.results.rows(ComparisonRow, family=LISTED)
    return [row for row in rows if row.subject == subjects[row.analysis]]


def listed(findings: Findings) -> list[ComparisonRow]:
    """With the first analysis all that the study lists, and with another those that start in it."""
    name = findings.analysis.name
    return [row for row in all_listed(findings) if findings.is_first or row.analysis == name]


def by_default(findings: Findings) -> list[ComparisonRow]:
    whose = {"analysis": findings.analysis.name, "subject": findings.subject}
    rows = findings.results.rows(ComparisonRow, family=DEFAULT, **whose)
    return [row for row in rows if not math.isnan(row.difference)]


def at_this_place(findings: Findings) -> list[ComparisonRow]:
    place = findings.selection.roi, findings.selection.lag
    return [row for row in by_default(findings) if place_of(row) == place]


def is_tested(row: ComparisonRow) -> bool:
    return not math.isnan(row.p_value)


def where(row: ComparisonRow) -> str:
    """A listed comparison's sides name their own ROIs and lags."""
    return in_words(place_of(row)) if row.family == DEFAULT else ""


def outcome(row: ComparisonRow) -> str:
    first, second = quoted(row.first), quoted(row.second)
    if math.isnan(row.difference):
        return f"{first} and {second} could not be compared: {row.not_tested_because}."
    size = f"difference in {wording.metric(row.metric)} {wording.score(row.difference)}"
    if not is_tested(row):
        pair = sentences(f"{first} against {second}", where(row))
        return f"{pair} ({size}) was not tested: {row.not_tested_because}."
    claim = f"{first} and {second} were not shown to differ"
    p = f"corrected p = {wording.p_value(row.p_corrected)}"
    if row.better:
        claim = f"{first} scored {'better' if row.better == row.first else 'worse'} than {second}"
    elif row.p_value <= SIGNIFICANCE:
        claim = f"Only before correcting for several comparisons did {first} and {second} differ"
        p = f"p = {wording.p_value(row.p_value)}, {p}"
    doubt = wording.interval(row.ci_low, row.ci_high)
    doubt = "" if doubt == wording.UNKNOWN else f", 95% CI {doubt}"
    return f"{sentences(claim, where(row))} ({size}{doubt}; {p})."


def beating_the_control(findings: Findings, rows: list[ComparisonRow]) -> str:
    """A model's name ends the label of its side."""
    beaten = (row.second if row.better == row.first else row.first for row in rows if row.better)
    if CONTROL not in (label.rpartition(", ")[2] for label in beaten):
        return ""
    what = "head motion or another confound" if findings.runs else "a confound"
    return f"Beating the control does not rule out {what}."


def in_brief(findings: Findings) -> Iterator[str]:
    """For the first answer: what the study lists, and the first model against the control."""
    asked = listed(findings)
    usual = [row for row in at_this_place(findings) if row.first == findings.model]
    rows = [*asked[:MOST_IN_ANSWER], *filter(is_tested, usual)]
    yield from map(outcome, rows)
    yield beating_the_control(findings, rows)
    if more := len(asked[MOST_IN_ANSWER:]):
        yield f"The study lists {count(more, 'more comparison')}: see Comparisons."
