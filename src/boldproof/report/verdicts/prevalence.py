"""In how many people is the decoding real?"""

import math
from collections.abc import Iterator

from boldproof.prose import count, listing
from boldproof.report.family import Place, in_words, place_of
from boldproof.report.findings import Findings
from boldproof.report.topics import transfer
from boldproof.results.tables import PrevalenceRow

MOST = 0.5


def percent(share: float) -> str:
    return f"{share:.0%}"


def bound(row: PrevalenceRow) -> str:
    """Rounded down, as it is a least value, and so that it is seen which side of a half it is."""
    digits = 1 if MOST < row.lower_bound < MOST + 0.01 else 0
    return f"{math.floor(row.lower_bound * 10 ** (2 + digits)) / 10**digits:.{digits}f}%"


def by_place(findings: Findings) -> dict[Place, PrevalenceRow]:
    """Of the first model, in all the analysis's ROIs and lags."""
    whose = {"analysis": findings.analysis.name, "model": findings.model}
    return {place_of(row): row for row in findings.results.rows(PrevalenceRow, **whose)}


def _place(findings: Findings) -> Place:
    return findings.selection.roi, findings.selection.lag


def doubts(findings: Findings) -> Iterator[str]:
    """Why the subjects' tests may not be counted as independent and valid."""
    if any(decoder.cohort for decoder in findings.analysis.decoders if decoder.in_group):
        yield (
            "Subjects shared an order of trials or a set of held-out values, so one accident can "
            "make many of them significant. The prevalence holds for that design only, and does "
            "not show an effect in most people."
        )
    if transfer.sides(findings):
        yield (
            "In cross-decoding, a subject’s own p-value is too small if both sides have their "
            f"signal in the same few {findings.feature}s. The prevalence may then be too high, so "
            "it does not show an effect in most people."
        )


def in_whom(findings: Findings) -> str:
    """Of whom a group's significant result can be claimed, in every ROI and lag that passed."""
    rows, family = by_place(findings), findings.family
    places = list(map(place_of, family.passed if family else ())) or [_place(findings)]
    is_common = all(place in rows and rows[place].lower_bound > MOST for place in places)
    is_sure = is_common and not any(doubts(findings))
    return "in most subjects" if is_sure else "in at least one subject"


def in_population(findings: Findings) -> str:
    """One sentence on the leading ROI and lag."""
    if not (row := by_place(findings).get(_place(findings))):
        return ""
    if not row.ci_low:  # The bound is above zero even where no subject was significant.
        return (
            f"That test would find the effect in an estimated {percent(row.estimate)} of the "
            f"population, and perhaps in nobody (95% interval 0% to {percent(row.ci_high)})."
        )
    return (
        f"That test would find the effect in at least {bound(row)} of the population (95% lower "
        f"bound; the estimate is {percent(row.estimate)})."
    )


def common_places(findings: Findings) -> str:
    """The ROIs and lags whose bound passes a half, where there are several."""
    if not (family := findings.family) or len(rows := by_place(findings)) < 2:
        return ""
    if not (common := [in_words(place) for place, row in rows.items() if row.lower_bound > MOST]):
        return f"In no {family.noun} is that lower bound above a half."
    return (
        f"The lower bound, uncorrected for {count(len(rows), family.noun)}, is above a half "
        f"{listing(common)}."
    )
