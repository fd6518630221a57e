"""The three answers of an analysis with several ROIs or lags. All rest on corrected p-values."""

from collections.abc import Iterator

import numpy as np

from boldproof.inference.robustness.breakpoints import Status
from boldproof.inference.scoring.evaluation import SIGNIFICANCE
from boldproof.names import CLEAN, CONTROL
from boldproof.prose import count, listing, quoted, sentences
from boldproof.report import wording
from boldproof.report.blocks import Answer
from boldproof.report.family import Family, Place, in_words, place_of
from boldproof.report.findings import Findings
from boldproof.report.sweeps import BROKEN, DICE, Sweep, find_races, find_sweeps
from boldproof.report.topics import transfer
from boldproof.report.verdicts import breaking, decoding, prevalence, regions
from boldproof.report.wording import capital
from boldproof.results.tables import ClusterRow, SummaryRow

MOST_PLACES = 6


def is_it_real(findings: Findings, family: Family) -> Answer:
    """`findings` are of the family's leading ROI and lag."""
    alone, score = decoding.is_it_real(findings), findings.score()
    verdict, test = alone.verdict, decoding.judge(findings, score)[1]
    if passed := family.passed:
        at = "in" if family.analysis.rois else "at"
        whom = f", {prevalence.in_whom(findings)}" if findings.members else ""
        verdict = f"Yes, {at} {len(passed):,} of {family.counted}{whom}."
        test = (
            f"Corrected for {family.counted}, the score beat chance (p ≤ {SIGNIFICANCE}) "
            f"{_places(passed if family.analysis.rois else sorted(passed, key=place_of))}."
        )
    elif _is_tested(findings):
        least = np.nanmin([family.p(row) for row in family.scores])
        verdict = "Unclear." if least <= SIGNIFICANCE else "No evidence of it."
        test = (
            f"Corrected for {family.counted}, none beat chance: the least p was "
            f"{wording.p_value(least)}. That does not show that there is nothing to decode."
        )
        if least <= SIGNIFICANCE:
            test = "The scores that beat their relabellings are no better than chance."
    p = "" if np.isnan(score.p_value) else f" (corrected p = {wording.p_value(score.p_value)})"
    best = "The best of those" if passed else "The best score"
    ties = sum(bool(np.isclose(row.mean, score.mean)) for row in passed or family.scores) - 1
    tied = f", tied with {ties:,} more" if ties > 0 else ""
    text = sentences(
        test,
        f"{best} was {findings.place}{p}{tied}." if len(passed) != 1 else "",
        decoding.performance(findings, score),
        f"Its corrected p was {wording.p_value(score.p_value)}." if len(passed) == 1 else "",
        "Chosen as the best, that score is likely to be optimistic."
        if len(family.scores) > 1
        else "",
        *decoding.besides(findings, bool(passed)),
    )
    cautions = [
        *_too_early(family),
        *_lacking(family),
        *alone.cautions,
        *_control_elsewhere(findings, family),
        *_warnings_elsewhere(findings, family),
    ]
    return Answer(decoding.QUESTION, verdict, text, cautions)


def _is_tested(findings: Findings) -> bool:
    return decoding.is_tested(findings.score()) and not transfer.too_few_subjects(findings)


def _places(rows: list[SummaryRow]) -> str:
    """Such as `in “ffa” and “ppa”`, `at 4 and 6 s` or `in “ffa” at 4 s; in “ppa” at 6 s`."""
    lags: dict[str | None, list[float]] = {}
    for roi, lag in map(place_of, rows):
        lags.setdefault(roi, []).extend([] if lag is None else [lag])
    if not any(lags.values()):
        return f"in {listing((quoted(str(roi)) for roi in lags), MOST_PLACES)}"
    parts = []
    for roi, own in lags.items():
        when = listing(map(wording.number, sorted(own)), len(own))
        parts.append(sentences(in_words((roi, None)), f"at {when} s"))
    more = [f"in {len(parts) - MOST_PLACES} more"] if parts[MOST_PLACES:] else []
    return "; ".join(parts[:MOST_PLACES] + more)


def _too_early(family: Family) -> Iterator[str]:
    if early := [row for row in family.passed if row.lag < 0]:
        yield (
            f"The score beats chance before the onset, {_places(early)}. Long events, neighbouring "
            "events that predict each other, or wrong onsets can cause that."
        )


def _lacking(family: Family) -> Iterator[str]:
    if not (rois := family.left_out):
        return
    absent = [roi for roi in rois if roi not in family.analysis.rois]
    partial = [roi for roi in rois if roi in family.analysis.rois]
    fates = ("not decoded at all", absent), ("left out of the mean in some subjects", partial)
    parts = (
        f"{count(len(own), family.roi_noun)} ({listing(quoted(str(roi)) for roi in own)}) {fate}"
        for fate, own in fates
        if own
    )
    yield f"Empty or tiny: {'; '.join(parts)}. The list is under {capital(family.roi_noun)}s."


def _control_elsewhere(findings: Findings, family: Family) -> Iterator[str]:
    """At the other lags that pass. The leading one has a caution of its own."""
    lags = {row.lag for row in family.passed} - {findings.selection.lag}
    rows = family.clean(subject=findings.subject, model=CONTROL) if family.analysis.lags else []
    if found := [row for row in rows if row.lag in lags and family.passes(row)]:
        yield (
            f"A control decoder that sees only {findings.control_inputs} beats chance "
            f"{_places(found)}, so the main score may partly rest on that there."
        )


def _warnings_elsewhere(findings: Findings, family: Family) -> Iterator[str]:
    """The fits' warnings that the leading ROI and lag did not have. Parcels share theirs."""
    places = dict.fromkeys(map(place_of, family.scores))
    if family.analysis.has_parcels:
        places = {(findings.selection.roi, lag): None for _, lag in places}
    known = findings.warnings()
    found: dict[str, str] = {}
    for place in places:
        for text, where in findings.at(place).warnings().items():
            if text not in known and any(scenario == CLEAN for _, scenario in where):
                found.setdefault(text, in_words(place))
    for text, words in list(found.items())[: decoding.MOST_WARNINGS]:
        yield f"{capital(words)}: {text}"


def where_is_it(findings: Findings, family: Family) -> Answer:
    if not (rois := family.analysis.rois):
        return Answer(regions.QUESTION, "Not mapped.", "An analysis of lags makes no maps.")
    noun = family.roi_noun
    if not (family.passed or _is_tested(findings)):
        text = f"As the scores were not tested, no {noun} can be said to hold it."
        return Answer(regions.QUESTION, "Not tested.", text)
    inside, doubts = _inside(findings, family)
    if not (found := family.passed_rois):
        text = sentences(f"No {noun} beat chance, corrected for {family.counted}.", inside)
        return Answer(regions.QUESTION, f"No {noun} was found.", text, doubts)
    names = listing(map(quoted, found), MOST_PLACES)
    is_short = len(found) <= 3
    text = sentences(
        "" if is_short else f"The best first: {names}.",
        f"Each {noun} was decoded alone.",
        "That one beats chance and another does not is no evidence that they differ."
        if len(found) < len(rois)
        else "",
        f"A larger {noun} tends to score better." if len(rois) > 1 else "",
        inside,
    )
    verdict = f"In {names if is_short else count(len(found), noun)}."
    return Answer(regions.QUESTION, verdict, text, doubts)


def _inside(findings: Findings, family: Family) -> tuple[str, list[str]]:
    """The regions within the ROIs that pass, and the cautions on those of the best."""
    if not (findings.details().regions and family.passed):
        return "", []
    clusters = family.rows(ClusterRow, subject=findings.subject, model=findings.model)
    parts = (
        f"{sum(row.roi == roi and not row.fails for row in clusters) or 'none'} in {quoted(roi)}"
        for roi in family.passed_rois
    )
    text = (
        "Regions that passed the family-wise test within their own ROI, uncorrected for the "
        f"others: {listing(parts, MOST_PLACES)}."
    )
    bare = set(family.passed_rois) - {row.roi for row in clusters if not row.fails}
    if findings.selection.roi in bare and (own := regions.in_own_maps(findings)):
        text += f" That counts the group’s regions. {own}"
    elif bare:
        text += " Signal may be too weak or too widely spread to be placed within an ROI."
    return text, list(regions.where_is_it(findings).cautions)


def what_breaks_it(findings: Findings, family: Family) -> Answer:
    alone = breaking.what_breaks_it(findings)
    if not findings.analysis.scenarios:
        return alone
    if not family.with_margin:
        text = f"No {family.noun} was shown to beat chance, so none has a margin to lose."
        return Answer(breaking.QUESTION, "There is nothing to break.", text)
    races = find_races(findings, family)
    (place, first), *_ = races[0].items()
    verdict = alone.verdict if alone.verdict == "Not tested." else "No score broke."
    if first.status() in BROKEN:
        where = in_words(place) + (" first" if len(races[0]) > 1 else "")
        verdict = f"{capital(first.title)}{'' if _are_level(races[0]) else f', {where}'}."
    n_others = len(family.scores) - len(family.with_margin)
    text = sentences(
        *map(_race, races[: breaking.MOST_ERRORS]),
        _maps(races),
        _own(findings),
        f"{count(n_others, f'other {family.noun}')} had no margin to lose." if n_others else "",
        breaking.RANKING if sum(_has_broken(race) for race in races) > 1 else "",
        breaking.own_levels(find_sweeps(findings)),
    )
    return Answer(breaking.QUESTION, verdict, text, [*_order(races[0], family), *alone.cautions])


def _has_broken(race: dict[Place, Sweep]) -> bool:
    return any(sweep.status() in BROKEN for sweep in race.values())


def _are_level(race: dict[Place, Sweep]) -> bool:
    """Whether the first two break at one level, as when both do at the mildest."""
    reaches = [sweep.reach() for sweep in race.values()]
    return len(reaches) > 1 and reaches[0] == reaches[1]


def _race(race: dict[Place, Sweep]) -> str:
    first = next(iter(race.values()))
    title, score = first.title, "group’s mean score" if first.findings.members else "score"
    broken = [
        f"{in_words(place)} {sweep.where_broken()}"
        for place, sweep in race.items()
        if sweep.status() in BROKEN
    ]
    held = [in_words(place) for place, sweep in race.items() if sweep.status() == Status.NEVER]
    if not broken:
        return f"With {title}, every {score} kept more than half its margin." if held else ""
    more = [f"in {len(broken) - 3} more"] if broken[3:] else []
    return sentences(
        f"With {title}, the {score} {breaking.LOSES} {'; '.join(broken[:3] + more)}.",
        f"It held {listing(held)}." if held else "",
    )


def _maps(races: list[dict[Place, Sweep]]) -> str:
    broken = [
        f"{in_words(place)} with {sweep.title}"
        for race in races
        for place, sweep in race.items()
        if sweep.status(DICE) in BROKEN
    ]
    return f"The map broke {listing(broken)}." if broken else ""


def _own(findings: Findings) -> str:
    """Single subjects, in the ROI and lag whose curves the report shows."""
    text = breaking.subjects(find_sweeps(findings))
    return text and f"{capital(findings.place)}, {wording.lower(text)}"


def _order(race: dict[Place, Sweep], family: Family) -> Iterator[str]:
    """Where the first two breaking points may as well lie the other way round."""
    points = [sweep.point() for sweep in race.values() if sweep.status() in BROKEN][:2]
    if len(points) == 2 and points[0] and points[1]:
        a, b = points[0], points[1]
        if not (a.ci_high < b.ci_low or b.ci_high < a.ci_low):
            yield (
                f"The first two breaking points’ intervals overlap or are unknown, so which "
                f"{family.noun} breaks first is unsure. More draws and levels would help."
            )
