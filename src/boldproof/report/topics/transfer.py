"""What the report says of a cross-decoding. Of any other analysis, each function says nothing."""

import math
from collections.abc import Iterator

from boldproof.inference.scoring.evaluation import SIGNIFICANCE
from boldproof.prose import count, quoted
from boldproof.report.findings import Findings
from boldproof.report.wording import p_value

FEW_VOXELS = (
    "Where both sides have their signal in the same few ${feature}s, unrelated patterns often "
    "overlap by chance, and one decoder’s p-value is too small. Only a test over subjects who are "
    "decoded one by one allows for that."
)
TRAINING_SIDE = (
    "The maps are of the training side. They show where its signal is, not which part transfers."
)
SMALL_SPHERES = (
    "A sphere is small, so two unrelated patterns in it can overlap by chance. A region of one "
    "decoder’s map may therefore show only that both sides have signal there."
)


def sides(findings: Findings) -> str:
    """Such as `trained on “task == 'seen'” and tested on the rest`."""
    cv = findings.settings.cv
    if not (cv.train or cv.test):
        return ""
    train, test = (quoted(query) if query else "the rest" for query in (cv.train, cv.test))
    return f"trained on {train} and tested on {test}"


def too_few_subjects(findings: Findings) -> str:
    """Why renaming the test side's classes cannot give a group a significant result."""
    if not (sides(findings) and findings.members):
        return ""
    n = len(findings.in_group)
    renamings = math.factorial(len(findings.classes) or 2) ** n
    if renamings >= 1 / SIGNIFICANCE:
        return ""
    return (
        f"With {count(n, 'subject')}, the test side can be renamed in only {renamings} ways, so "
        f"the group’s p cannot be expected below {p_value(1 / renamings)}."
    )


def cautions(findings: Findings, is_significant: bool) -> Iterator[str]:
    if sides(findings) and is_significant and not findings.members:
        yield findings.fill_in(FEW_VOXELS)


def group_meaning(findings: Findings) -> str:
    return sides(findings) and findings.method.transfer_meaning


def map_cautions(findings: Findings) -> Iterator[str]:
    if sides(findings) and findings.has_pattern:
        yield TRAINING_SIDE
    elif sides(findings) and findings.searchlight and not findings.members:
        yield SMALL_SPHERES
