"""How the scores were tested, and how their intervals were made."""

from collections.abc import Iterator

import numpy as np

from boldproof.inference.scoring.group import GROUP_RELABELLINGS
from boldproof.names import SHARED_VALUES
from boldproof.prose import count, listing, quoted
from boldproof.report import wording
from boldproof.report.findings import Findings
from boldproof.report.methods.passages import passage
from boldproof.report.topics import transfer
from boldproof.report.wording import MOST_IN_METHODS

HEADING = "Statistical inference"


def _is_tested(findings: Findings) -> bool:
    has_null = any(decoder.null.scheme for decoder in findings.decoders)
    return has_null and any(findings.permutations.values())


@passage(HEADING, place=50)
def permutation_test(findings: Findings) -> Iterator[str]:
    if not _is_tested(findings):
        yield "No permutation test was made."
        return
    counts = findings.permutations
    times = listing(
        (f"{n:,} times for {quoted(name)}" for name, n in counts.items()), MOST_IN_METHODS
    )
    if len(set(counts.values())) == 1:
        times = count(counts[findings.model], "time")
    has_folds = any(decoder.n_folds > 1 for decoder in findings.decoders)
    whole = "cross-validation" if has_folds else "procedure"
    yield (
        f"Scores were tested by permutation: the labels were permuted {times}, and the whole "
        f"{whole}, with any tuning, was repeated each time (Valente et al., 2021). The "
        "p-value was (1 + b) / (1 + B), where b of the B permuted scores were at least as good as "
        "the real one (Phipson and Smyth, 2010)."
    )


@passage(HEADING, place=51, otherwise="No labels were permuted.")
def relabellings(findings: Findings) -> Iterator[str]:
    """Where subjects' designs called for different kinds, it says who had which."""
    subjects: dict[str, list[str]] = {}
    for decoder in findings.decoders if _is_tested(findings) else ():
        if decoder.null.scheme:
            subjects.setdefault(decoder.null.description, []).append(decoder.name)
    for text, names in subjects.items():
        who = f"{count(len(names), 'subject')} ({listing(names, MOST_IN_METHODS)})"
        yield f"In {who}, {wording.lower(text)}" if len(subjects) > 1 else text


@passage(HEADING, place=52, otherwise="There was no test of a mean over subjects.")
def group_test(findings: Findings) -> Iterator[str]:
    if not (findings.members and _is_tested(findings)):
        return
    method, sides = findings.method, transfer.sides(findings)
    test, n = method.group_test, max(len(findings.score(one).null) for one in findings.all_models)
    if sides:  # The null that is kept may be a cohort's, with fewer.
        test = "" if findings.classes else method.transfer_group_continuous
        test, n = test or method.transfer_group, GROUP_RELABELLINGS
    yield findings.fill_in(test, n=f"{n:,}")
    cohorts = [decoder.cohort for decoder in findings.in_group if decoder.cohort]
    if SHARED_VALUES in cohorts:
        yield method.shared_values
    elif cohorts:
        yield findings.fill_in(method.shared_orders, n=f"{len(cohorts):,}")
    else:
        yield method.own_orders
    if cohorts and sides:
        yield method.transfer_cohorts
    if left_out := findings.left_out:
        yield (
            f"The group’s results leave out {count(len(left_out), 'subject')} "
            f"({listing(left_out, MOST_IN_METHODS)}) whose design allowed no permutation test."
        )


@passage(HEADING, place=53, otherwise="No correction for ROIs or lags was needed.")
def correction(findings: Findings) -> Iterator[str]:
    if _is_tested(findings) and (family := findings.family) and len(family.scores) > 1:
        yield findings.fill_in(findings.method.correction, family=family.counted)


@passage(HEADING, place=54)
def uncorrected(findings: Findings) -> Iterator[str]:
    several = {
        "analyses": findings.provenance.analyses,
        "decoders": findings.all_models,
        "measures": findings.settings.metrics,
    }
    if _is_tested(findings) and (
        tests := [name for name, all_ in several.items() if len(all_) > 1]
    ):
        which = listing(tests, word="or")
        yield f"The scores’ p-values were not corrected for the number of {which}."


@passage(HEADING, place=55, otherwise="The score had no confidence interval.")
def interval(findings: Findings) -> Iterator[str]:
    if np.isfinite(findings.score().ci_low):
        method = findings.method
        yield findings.fill_in(method.group_interval if findings.members else method.interval)
        (first, *_), cv = findings.decoders, findings.settings.cv
        is_validated = first.n_folds > 1 and not (cv.train or cv.test or findings.members)
        if is_validated and first.n_samples == len(first.subjects):
            yield method.lone_samples
