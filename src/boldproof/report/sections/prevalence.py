"""In what share of the population a subject's own test would find the effect."""

from collections.abc import Iterator
from functools import partial

from boldproof.inference.scoring.evaluation import SIGNIFICANCE
from boldproof.prose import quoted, sentences
from boldproof.report import wording
from boldproof.report.blocks import Block, Caution, Chart, Folded, Table, Text
from boldproof.report.charts import intervals
from boldproof.report.charts.family import MOST_NAMED
from boldproof.report.family import as_label, place_of
from boldproof.report.findings import Findings
from boldproof.report.verdicts import decoding, prevalence
from boldproof.report.verdicts.prevalence import percent
from boldproof.report.wording import capital
from boldproof.results.tables import PrevalenceRow

TITLE, PLACE = "Prevalence", 12


def blocks(findings: Findings) -> Iterator[Block]:
    if not (rows := _rows(findings)):
        return
    family = findings.family
    yield Text(
        sentences(
            decoding.one_by_one(findings, findings.place),
            prevalence.in_population(findings),
            "That share is the prevalence. It holds for similar people with as much data each, "
            "because a real effect that the test misses does not count.",
            prevalence.common_places(findings),
        )
    )
    doubts = list(prevalence.doubts(findings))
    yield from map(Caution, doubts)
    names = list(rows)[:MOST_NAMED]
    # Two long names may be cut to the same label.
    labels = (
        names if len(set(map(wording.short, names))) < len(names) else map(wording.short, names)
    )
    each = f"of {quoted(findings.model)} by {family.noun}" if family else "for each model"
    yield Chart(
        "prevalence",
        f"Prevalence {each}.",
        sentences(
            f"The {len(names)} highest of {len(rows):,}." if len(names) < len(rows) else "",
            "Bars are 95% intervals.",
            ""
            if doubts
            else "An effect is shown in most people where the lower bound is above a half.",
        ),
        "Each estimate with its interval and lower bound. The table has the values.",
        [partial(intervals.prevalences, rows=dict(zip(labels, rows.values(), strict=False)))],
        height=intervals.height(len(names)),
    )
    table = _table(findings, rows)
    yield table if len(names) == len(rows) else Folded(f"All {len(rows):,}", [table])


def _rows(findings: Findings) -> dict[str, PrevalenceRow]:
    """By ROI and lag if there are several, and else by model."""
    if not findings.family:
        return {row.model: row for row in findings.rows(PrevalenceRow)}
    rows = list(prevalence.by_place(findings).values())
    if findings.analysis.has_parcels or len(rows) > MOST_NAMED:
        rows.sort(key=lambda row: -row.lower_bound)
    return {as_label(place_of(row)): row for row in rows}


def _table(findings: Findings, rows: dict[str, PrevalenceRow]) -> Table:
    family = findings.family
    cells = [
        {
            capital(family.noun) if family else "Model": name,
            "Significant": f"{row.significant} of {row.subjects}",
            "Estimate": percent(row.estimate),
            "95% interval": f"{percent(row.ci_low)} to {percent(row.ci_high)}",
            "Lower bound": prevalence.bound(row),
        }
        for name, row in rows.items()
    ]
    how = f", corrected for {family.counted}" if family else ""
    how = ", corrected for all spheres" if findings.searchlight else how
    caption = (
        f"A subject is significant at p ≤ {SIGNIFICANCE}{how}. prevalence.tsv has every model."
    )
    return Table("prevalences", caption, cells)
