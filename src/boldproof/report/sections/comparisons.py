"""Whether one score is better than another: what the study lists, and then its models."""

import math
from collections.abc import Iterator
from functools import partial

from boldproof.inference.scoring.evaluation import SIGNIFICANCE
from boldproof.names import GROUP
from boldproof.prose import count, sentences
from boldproof.report import wording
from boldproof.report.blocks import Block, Bullets, Caution, Chart, Folded, Table, Text
from boldproof.report.charts import intervals
from boldproof.report.charts.family import MOST_NAMED
from boldproof.report.family import as_label, place_of
from boldproof.report.findings import Findings
from boldproof.report.verdicts import comparisons
from boldproof.report.verdicts.comparisons import is_tested
from boldproof.report.wording import UNKNOWN, capital, short
from boldproof.results.provenance import Decoder
from boldproof.results.tables import DEFAULT, LISTED, ComparisonRow

TITLE, PLACE = "Comparisons", 14


def blocks(findings: Findings) -> Iterator[Block]:
    listed, usual = comparisons.listed(findings), comparisons.by_default(findings)
    if not (listed or usual):
        return
    yield Bullets(
        [comparisons.outcome(row) for row in listed + comparisons.at_this_place(findings)]
    )
    if tested := list(filter(is_tested, listed + usual)):
        yield Text(sentences(*_about_tests(findings, tested)))
    if caution := comparisons.beating_the_control(findings, tested):
        yield Caution(
            f"{caution} Its traces in the {findings.feature}s can say more than the few measures "
            "that the control sees."
        )
    if any(decoder.cohort for row in tested for decoder in _decoders(findings, row)):
        yield Caution(
            "Subjects shared an order of trials or a set of held-out values. A difference that "
            "comes from those would show in all of them, so the test holds for that design only."
        )
    for rows in filter(None, (listed, usual)):
        yield from _out_of_reach(findings, rows)
        yield from _charts(findings, rows)
        table = _table(findings, rows)
        yield table if len(rows) <= MOST_NAMED else Folded(f"All {len(rows):,}", [table])


def _decoders(findings: Findings, row: ComparisonRow) -> list[Decoder]:
    return findings.results.analysis(row.analysis).decoders


def _about_tests(findings: Findings, tested: list[ComparisonRow]) -> Iterator[str]:
    are_groups = {len(_decoders(findings, row)) > 1 for row in tested}
    if True in are_groups:
        yield (
            "Each subject has a difference. The group’s test compares their mean with the means "
            "that flipping their signs gives."
        )
    if False in are_groups:
        yield (
            "The test of one decoder’s difference is approximate, because its folds share their "
            "training data."
        )
    if not all(row.better for row in tested):
        yield "Two scores that were not shown to differ may still differ: see the interval."


def _family_size(findings: Findings, rows: list[ComparisonRow]) -> int:
    family = comparisons.all_listed(findings) if rows[0].family == LISTED else rows
    return sum(map(is_tested, family))


def _out_of_reach(findings: Findings, rows: list[ComparisonRow]) -> Iterator[Caution]:
    """Few subjects have few ways to flip their signs."""
    groups = [row for row in rows if is_tested(row) and len(_decoders(findings, row)) > 1]
    if not groups or any(row.better for row in rows):
        return
    n, size = max(row.units or 0 for row in groups), _family_size(findings, rows)
    if size * (least := 2.0 ** (1 - n)) > SIGNIFICANCE:
        yield Caution(
            f"With {n} subjects, p cannot fall below {wording.p_value(least)}. Corrected for "
            f"{size} comparisons, none of the following could be significant, however large."
        )


def _charts(findings: Findings, rows: list[ComparisonRow]) -> Iterator[Chart]:
    """One for each metric."""
    family = rows[0].family
    drawn = [row for row in rows if not math.isnan(row.difference)]
    for number, metric in enumerate(dict.fromkeys(row.metric for row in drawn), 1):
        own = [row for row in drawn if row.metric == metric]
        shown = own[:MOST_NAMED]
        labels = list(map(_label, shown))
        subjects = [_subjects(findings, row) for row in shown]
        yield Chart(
            f"differences_{family}" + (f"_{number}" if number > 1 else ""),
            "The comparisons that the study lists." if family == LISTED else "Model against model.",
            sentences(
                "The first score minus the second.",
                f"The first {len(shown)} of {len(own):,}." if own[MOST_NAMED:] else "",
                "Bars are 95% intervals, uncorrected." if any(map(is_tested, shown)) else "",
            ),
            "Each difference beside zero. The table has the values.",
            [partial(intervals.differences, rows=shown, labels=labels, subjects=subjects)],
            height=intervals.height(len(shown), 1 + max(label.count("\n") for label in labels)),
        )


def _label(row: ComparisonRow) -> str:
    pair = f"{short(row.first)} − {short(row.second)}"
    pair = pair if len(pair) <= wording.LONGEST_LABEL else pair.replace(" − ", "\n− ")
    place = as_label(place_of(row)) if row.family == DEFAULT else ""
    return f"{short(place)}:\n{pair}" if place else pair


def _subjects(findings: Findings, row: ComparisonRow) -> list[float]:
    """The differences of those in the group."""
    members = {one.name for one in _decoders(findings, row) if one.in_group} - {GROUP}
    (roi, lag), pair = place_of(row), {"first": row.first, "second": row.second}
    own = findings.results.rows(
        ComparisonRow, analysis=row.analysis, roi=roi, lag=lag, family=row.family, **pair
    )
    return [one.difference for one in own if one.subject in members and len(members) > 1]


def _table(findings: Findings, rows: list[ComparisonRow]) -> Table:
    is_listed = rows[0].family == LISTED
    has_one_metric = len({row.metric for row in rows}) == 1
    cells = [
        {
            "First": row.first,
            "Second": row.second,
            "Where": (not is_listed and as_label(place_of(row))) or UNKNOWN,
            "Metric": UNKNOWN if has_one_metric else wording.metric(row.metric),
            "Difference": wording.score(row.difference),
            "95% CI": wording.interval(row.ci_low, row.ci_high),
            "p-value": wording.p_value(row.p_value),
            "Corrected p": wording.p_value(row.p_corrected),
            "Not tested because": row.not_tested_because or UNKNOWN,
        }
        for row in rows
    ]
    n = _family_size(findings, rows)
    which = "that the study lists" if is_listed else "of models in this analysis"
    correction = f", and Holm’s correction is for the {count(n, 'tested comparison')} {which}"
    if n == 1:
        correction = ", and a single comparison needs no correction"
    caption = sentences(
        f"{capital(wording.metric(rows[0].metric))}, with no injected error."
        if has_one_metric
        else "",
        f"The p-values are two-sided{correction}." if any(map(is_tested, rows)) else "",
        "comparisons.tsv has each subject’s too." if findings.members else "",
    )
    words = ["Second", "Where", "Metric", "Not tested because"]
    return Table(f"comparisons_{rows[0].family}", caption, cells, words=words)
