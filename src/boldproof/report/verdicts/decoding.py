"""Is the decoding real?"""

from collections.abc import Iterator

import numpy as np

from boldproof.inference.scoring.evaluation import SIGNIFICANCE
from boldproof.names import CLEAN, CONTROL
from boldproof.prose import count, listing, quoted, sentences
from boldproof.report import wording
from boldproof.report.blocks import Answer, linked
from boldproof.report.findings import Findings
from boldproof.report.topics import searchlight, transfer
from boldproof.report.verdicts import comparisons, covariates, prevalence
from boldproof.report.verdicts.data import data_cautions
from boldproof.results.details import Score

QUESTION = "Is the decoding real?"
NO_EVIDENCE = "No evidence of it."
FEW_PERMUTATIONS = 99
MOST_WARNINGS = 3


def is_it_real(findings: Findings) -> Answer:
    score = findings.evidence()
    verdict, test = judge(findings, score)
    if findings.searchlight and verdict == NO_EVIDENCE and findings.details().regions:
        is_mapped = findings.details().regions[0].p_value <= findings.fdr
        verdict = "Not in any one sphere, but see the map." if is_mapped else verdict
    text = sentences(performance(findings, score), test, *besides(findings, is_above_chance(score)))
    cautions = [
        *linked("table-subjects", _unscored(findings, score)),
        *linked("methods", transfer.cautions(findings, is_above_chance(score))),
        *linked("prevalence", _prevalence(findings, score)),
        *linked("table-scores", _control(findings, score)),
        *linked("covariates", covariates.cautions(findings)),
        *linked("figure-null", _interval(findings, score)),
        *linked("methods", _null(findings, score)),
        *linked("table-folds", _bias(findings, score)),
        *linked("decoding", _fits(findings)),
        *data_cautions(findings),
    ]
    return Answer(QUESTION, verdict, text, cautions)


def is_above_chance(score: Score) -> bool:
    """Whether it beats both its null and chance. A null may well lie below chance."""
    return score.p_value <= SIGNIFICANCE and score.sign * (score.mean - score.chance) > 0


def is_tested(score: Score) -> bool:
    return not np.isnan(score.p_value) and 1 / (1 + len(score.null)) <= SIGNIFICANCE


def performance(findings: Findings, score: Score) -> str:
    classes, metric = findings.classes, wording.metric(findings.metric)
    if np.isnan(score.mean):
        return f"The held-out samples do not define the {metric}."
    if len(classes) == 2:
        task = f"{quoted(classes[0])} against {quoted(classes[1])}"
    else:
        task = f"{len(classes)} classes" if classes else quoted(findings.target)
    task = sentences(task, findings.place)
    if findings.members:
        task += f" within each of {count(len(findings.in_group), 'subject')}"
    elif len(findings.subjects) > 1:
        task += f" across {len(findings.subjects)} subjects"
    mean = "mean " if findings.members else ""
    doubt = wording.interval(score.ci_low, score.ci_high)
    doubt = "" if doubt == wording.UNKNOWN else f"95% CI {doubt}; "
    model = quoted(findings.model) + (f", {sides}," if (sides := transfer.sides(findings)) else "")
    if findings.searchlight:  # The best of many scores is biased, so it is not given.
        test = f"The test is of the sphere with the best {mean}held-out {metric}."
        return sentences(
            f"Decoding {task}, the model {model} was fitted in a sphere of radius "
            f"{searchlight.radius(findings)} around every {findings.feature}.",
            test if len(score.null) else "",
        )
    return (
        f"Decoding {task}, the model {model} had a {mean}held-out {metric} of "
        f"{wording.score(score.mean)} ({doubt}chance {wording.score(score.chance)})."
    )


def judge(findings: Findings, score: Score) -> tuple[str, str]:
    if np.isnan(score.p_value):
        return "Not tested.", _why_untested(findings, score)
    n, p = len(score.null), f"p = {wording.p_value(score.p_value)}"
    nulls = f"{n:,} means of relabelled scores" if findings.members else count(n, "relabelling")
    if findings.searchlight and findings.members and findings.find_map("score"):
        nulls = f"{n:,} group maps of relabelled data"
    if not is_tested(score):
        return "Not tested.", f"With only {nulls}, p cannot reach {SIGNIFICANCE} ({p})."
    if why := transfer.too_few_subjects(findings):
        return "Not tested.", why
    matched = round(score.p_value * (n + 1)) - 1
    how_many = f"{matched:,}" if matched else "none"
    test = f"Of {nulls}, {how_many} {findings.terms.matching} ({p})."
    if transfer.sides(findings) and not findings.members:
        test += " That is the largest p from relabelling either side or both."
    if score.p_value > SIGNIFICANCE:
        return NO_EVIDENCE, f"{test} That does not show that there is nothing to decode."
    if not is_above_chance(score):
        return "Unclear.", f"{test} Yet the score is no better than chance."
    return f"Yes, {prevalence.in_whom(findings)}." if findings.members else "Yes.", test


def _why_untested(findings: Findings, score: Score) -> str:
    null = findings.in_group[0].null
    if null.scheme is None:
        return null.description
    return "" if np.isnan(score.mean) else "There is no p-value, as no permutations were asked for."


def besides(findings: Findings, is_real: bool) -> Iterator[str]:
    """What follows the score and its test: despite what, in whom, and better than what."""
    yield covariates.adjusted(findings)
    yield one_by_one(findings)
    if is_real:
        yield prevalence.in_population(findings)
    yield from comparisons.in_brief(findings)
    yield other_models(findings)


def one_by_one(findings: Findings, place: str = "there") -> str:
    rows = (findings.clean(subject) for subject in findings.members)
    tested = [findings.p(row) for row in rows if row and not np.isnan(findings.p(row))]
    if not tested:
        return ""
    how = f", {findings.terms.subjects_corrected}"
    if family := findings.family:
        how = f" {place}, corrected for {family.noun}s but not for subjects"
    passed = sum(p <= SIGNIFICANCE for p in tested)
    return (
        f"Tested one by one, {passed} of {count(len(tested), 'subject')} had "
        f"p ≤ {SIGNIFICANCE}{how}."
    )


def other_models(findings: Findings) -> str:
    if len(findings.models) == 1:
        return ""
    n = len(findings.models)
    return f"This model leads because it is listed first of {n}, not because of its score."


def _clears_chance(score: Score) -> bool:
    """Whether the whole interval is better than chance."""
    return score.ci_low > score.chance if score.greater_is_better else score.ci_high < score.chance


def _unscored(findings: Findings, score: Score) -> Iterator[str]:
    """The subjects that a group's mean lacks."""
    if not findings.members or np.isnan(score.mean) or findings.searchlight:
        return
    members = [decoder.name for decoder in findings.analysis.decoders if decoder.in_group]
    means = dict(zip(members, score.per_fold, strict=True))
    members = [name for name in members if name not in findings.lacking]
    if lacking := [subject for subject in members if np.isnan(means[subject])]:
        yield (
            f"The {wording.metric(findings.metric)} is undefined for "
            f"{count(len(lacking), 'subject')} ({listing(lacking)}), so the group’s score and test "
            f"are of the other {len(members) - len(lacking)}."
        )


def _prevalence(findings: Findings, score: Score) -> Iterator[str]:
    if is_above_chance(score) and prevalence.in_population(findings):
        yield from prevalence.doubts(findings)


def _control(findings: Findings, main: Score) -> Iterator[str]:
    if not (findings.has_control and findings.runs):  # Covariates alone have been removed.
        return
    score = findings.score(CONTROL)
    if is_above_chance(score):
        found = f"beats chance ({wording.score(score.mean)}, p = {wording.p_value(score.p_value)})"
    elif not is_tested(score) and _clears_chance(score):
        doubt = wording.interval(score.ci_low, score.ci_high)
        found = f"scores {wording.score(score.mean)} (95% CI {doubt}; not tested)"
    else:
        return
    meaning = "so the main score may partly rest on that"
    if findings.analysis.covariates:
        meaning = "so the main score may partly rest on those of them that are not covariates"
    if is_tested(main) and not is_above_chance(main):
        meaning = "though the main model was not shown to"
    yield (
        f"A control decoder that sees only {findings.control_inputs} {found}, {meaning}. It does "
        "not prove an artefact: a real response also moves the global signal, above all in a "
        "small field of view."
    )


def _interval(findings: Findings, score: Score) -> Iterator[str]:
    """Where the interval and the test seem to disagree."""
    if findings.searchlight:
        return
    if is_above_chance(score) and score.ci_low <= score.chance <= score.ci_high:
        yield (
            "The interval includes chance. The test speaks of this data; how well the decoder "
            f"would do on other {'subjects' if len(findings.subjects) > 1 else 'data'} is unsure."
        )
    elif not is_above_chance(score) and _clears_chance(score):
        p = "corrected p-value" if findings.family else "p-value"
        yield f"The interval excludes chance, but only a {p} tests the score."


def _null(findings: Findings, score: Score) -> Iterator[str]:
    nulls = {decoder.name: decoder.null for decoder in findings.decoders}
    untested = [name for name, null in nulls.items() if null.scheme is None]
    if 0 < len(untested) < len(nulls):
        fate = "They count in the mean score, but not as evidence."
        if findings.left_out:
            fate = "They are left out of the group’s score, curves and maps."
        yield (
            f"{count(len(untested), 'subject')} ({listing(untested)}) had no valid permutation "
            f"test. {fate} For subject {untested[0]}: {nulls[untested[0]].description}"
        )
    if not is_tested(score):
        return
    n = findings.permutations[findings.model]
    if n < FEW_PERMUTATIONS:
        whose = "a subject’s" if findings.members else "the"
        yield (
            f"With only {count(n, 'permutation')}, {whose} p-value is coarse and cannot fall "
            f"below {wording.p_value(1 / (n + 1))}."
        )
    distinct = min(null.distinct for null in nulls.values() if null.scheme)
    if distinct <= max(n, FEW_PERMUTATIONS):
        yield (
            f"{'A subject’s' if findings.members else 'This'} design has only {distinct} distinct "
            f"relabellings. Trying each once cannot give p below {wording.p_value(1 / distinct)}."
        )
    yield from dict.fromkeys(null.description for null in nulls.values() if null.scheme == "rename")


def _bias(findings: Findings, score: Score) -> Iterator[str]:
    # A pooled correlation is freed of this bias.
    if score.is_pooled and not findings.members and findings.metric != "r":
        yield (
            "Some folds cannot be scored alone, so the samples were pooled. That can lower "
            "the score, and any relabelled ones alike."
        )


def _fits(findings: Findings) -> Iterator[str]:
    warnings = [
        text
        for text, places in findings.warnings().items()
        if text not in findings.notes("regions") and any(name == CLEAN for _, name in places)
    ]
    yield from warnings[:MOST_WARNINGS]
    if more := warnings[MOST_WARNINGS:]:
        yield f"The fits gave {count(len(more), 'more warning')}, listed under Decoding."
