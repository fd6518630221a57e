"""Where is the signal?"""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np

from boldproof.inference.segmentation import CLUSTER_ALPHA
from boldproof.prose import count, listing, quoted, sentences
from boldproof.report import wording
from boldproof.report.blocks import Answer, linked
from boldproof.report.brains import Brain
from boldproof.report.findings import Findings
from boldproof.report.topics import searchlight
from boldproof.report.verdicts.decoding import FEW_PERMUTATIONS, is_above_chance, is_tested
from boldproof.results.details import Regions
from boldproof.results.tables import ClusterRow

QUESTION = "Where is the signal?"
MOST_PEAKS = 6
SPECK = 10
"""A pattern shows little if no region that passes has this many voxels."""


def where_is_it(findings: Findings) -> Answer:
    if findings.find_map("mask", subject=findings.example) is None:
        text = "The features lie on no grid, so they form no regions."
        where = "Their pattern is in maps/." if findings.has_pattern else ""
        return Answer(QUESTION, "Not mapped.", sentences(text, where))
    if not (regions := findings.details().regions):
        return _without_regions(findings)
    clusters = findings.rows(ClusterRow, subject=findings.subject, model=findings.model)
    rate = f"a false discovery rate of {findings.fdr:g}"
    if not clusters:
        text = f"No {findings.feature} stood out from the null maps at {rate}."
        if own := in_own_maps(findings):
            text += f" That is the group’s map. {own}"
        elif is_above_chance(findings.evidence()):
            text += " The signal may be too weak or too widely spread to be placed."
        text = sentences(text, _searchlight_would_tell(findings, shows_little=True))
        return Answer(QUESTION, "No region was found.", text, [*_doubts(findings, regions)])
    summed = ", summed over the classes’ maps, each" if len(findings.outputs) > 1 else ""
    voxels = sum(row.voxels for row in clusters)
    extent = f"{count(voxels, findings.feature)} stood out{summed} at {rate}"
    leading = [row for row in clusters if not row.fails]
    found = [_signs(findings, leading), _largest(findings, leading)] if leading else []
    maps = len(findings.outputs)
    text = sentences(
        *found,
        f"In all, {extent}." if found else f"{extent}.",
        _family_wise(findings, clusters),
        searchlight.meaning(findings) if leading else "",
        _truth(findings),
        _searchlight_would_tell(findings, all(row.voxels < SPECK for row in leading)),
        f"The error rates are not corrected for the {maps} maps." if maps > 1 else "",
    )
    verdict = f"In {count(len(leading), 'region')}." if leading else "In no one region for sure."
    return Answer(QUESTION, verdict, text, [*_unsupported(findings), *_doubts(findings, regions)])


def in_own_maps(findings: Findings) -> str:
    """How many of a group's subjects have a region, if most do: too many to be chance."""
    clusters = findings.rows(ClusterRow, model=findings.model)
    found = {row.subject for row in clusters if row.p_cluster <= CLUSTER_ALPHA}
    if 2 * (n := len(found & set(findings.members))) <= len(findings.members):
        return ""
    return (
        f"In their own maps{findings.place and f' {findings.place}'}, {n} of "
        f"{count(len(findings.members), 'subject')} had a region that passed the family-wise "
        "test, uncorrected for the number of maps."
    )


def _without_regions(findings: Findings) -> Answer:
    why = findings.details().why_no_regions
    if not findings.members:
        null = findings.decoders[0].null
        why = why if null.scheme else "Without a valid permutation test there are no null maps."
        return Answer(QUESTION, "Not tested.", f"{why} The map is shown without regions.")
    why = why or "The subjects share no voxels in a common space, so there is no group map."
    tested = [subject for subject in findings.members if findings.details(subject).regions]
    if not tested:
        return Answer(QUESTION, "Not tested.", f"{why} No subject has enough null maps either.")
    clusters = findings.rows(ClusterRow, model=findings.model)
    found = len({row.subject for row in clusters})
    text = (
        f"{found} of {count(len(tested), 'subject')} had regions in their own maps, each at a "
        f"false discovery rate of {findings.fdr:g}, uncorrected for the number of maps."
    )
    if unsure := found - len({row.subject for row in clusters if not row.fails}):
        text += f" In {unsure} of them no region passed the family-wise test."
    clear = {row.subject for row in clusters if not row.fails and row.voxels >= SPECK}
    text = sentences(text, _searchlight_would_tell(findings, 2 * len(clear) < len(tested)))
    cautions = [why, *_few_nulls(findings, findings.details(tested[0]).regions)]
    if not found:
        return Answer(QUESTION, "No region was found.", text, cautions)
    cautions += _unsupported(findings)
    return Answer(QUESTION, "Mapped subject by subject.", text, cautions)


def _searchlight_would_tell(findings: Findings, shows_little: bool) -> str:
    """Points to the study's own searchlight, or suggests one where the pattern shows little."""
    if findings.searchlight:
        return ""
    where = "from subject to subject or " if len(findings.subjects) > 1 else ""
    misses = (
        f"A pattern misses signal that differs {where}from {findings.feature} to {findings.feature}"
    )
    targets = [target := findings.settings.target]
    if (train := findings.settings.cv.train) and not target.query:  # The pattern is of that side.
        targets.append(target.model_copy(update={"query": train}))
    for other in findings.provenance.analyses:
        if other.searchlight and other.settings.target in targets:
            which = {
                "analysis": other.name,
                "subject": other.subject,
                "model": other.models[0].name,
            }
            n = sum(not row.fails for row in findings.results.rows(ClusterRow, **which))
            outcome = f", and finds {count(n, 'region')} in all" if n else ""
            looks = f"The analysis {quoted(other.name)} looks for that too, with a searchlight"
            return f"{misses}. {looks}{outcome}."
    if not (shows_little and is_above_chance(findings.score())):
        return ""
    brain = Brain.leading(findings)
    assert brain
    radius = math.ceil(round(2 * (brain.extent / brain.mask.shape).mean(), 2))
    return (
        f"The decoder beats chance, yet its pattern shows little. {misses}. A searchlight is the "
        f"way to find that: add an analysis with “searchlight: {{radius: {radius}}}”."
    )


def _family_wise(findings: Findings, clusters: list[ClusterRow]) -> str:
    if np.isnan(clusters[0].p_cluster):
        return f"The rate counts {findings.feature}s, so a small region may be wholly false."
    test = f"the family-wise test (p ≤ {CLUSTER_ALPHA:g})"
    formed = f"That makes {count(len(clusters), 'region')}"
    failed = sum(row.fails for row in clusters)
    if not failed:
        return f"{formed}, which passed {test}."
    if failed == len(clusters):
        return f"{formed}, which failed {test} and may be false."
    rest = "other is" if failed == 1 else f"other {failed} are"
    return (
        f"{formed}, of which {len(clusters) - failed} passed {test}; the {rest} in the table "
        "under Maps, and may be false."
    )


def _signs(findings: Findings, clusters: list[ClusterRow]) -> str:
    if findings.searchlight:
        return ""
    if len(findings.outputs) > 1:
        n = len({row.class_ for row in clusters})
        return f"Regions were found for {n} of the {len(findings.classes)} classes."
    sizes = (sum(row.sign == sign for row in clusters) for sign in ("positive", "negative"))
    parts = [
        f"{quoted(meaning) if findings.classes else meaning} in {count(n, 'region')}"
        for meaning, n in zip(findings.meanings(), sizes, strict=True)
        if n
    ]
    return f"Higher signal goes with {' and with '.join(parts)}."


def _largest(findings: Findings, clusters: list[ClusterRow]) -> str:
    top = max(clusters, key=lambda row: row.voxels)
    size = count(top.voxels, findings.feature)
    if top.class_:
        size += f", for {quoted(top.class_)}"
    place = ", ".join(map(wording.millimetres, (top.x, top.y, top.z)))
    if findings.is_brain:
        place = f"({place}) mm in {findings.space or 'the images’ own'} space"
    else:
        place = f"index ({place})"
    place += f": {top.anatomy}" if top.anatomy else ""
    others = Counter(row.anatomy for row in clusters if row.anatomy and row is not top)
    names = (name if n == 1 else f"{name} ({n} regions)" for name, n in others.items())
    lead = "The other peak" if len(clusters) == 2 else "The other peaks"
    return sentences(
        f"The {'largest' if len(clusters) > 1 else 'region'} ({size}) peaks at {place}.",
        f"{lead}: {listing(names, MOST_PEAKS)}." if others else "",
    )


def _truth(findings: Findings) -> str:
    row = findings.clean(metric="dice_truth")
    if row is None or np.isnan(row.mean):
        return ""
    smooth = " smooth" if findings.provenance.study["dataset"].get("fine_effect") else ""
    return f"The Dice overlap with the{smooth} planted regions is {wording.score(row.mean)}."


def _unsupported(findings: Findings) -> Iterator[str]:
    """A searchlight's regions are themselves made of held-out scores."""
    score = findings.score()
    if is_tested(score) and not is_above_chance(score) and not findings.searchlight:
        yield (
            "The decoder was not shown to beat chance on held-out data, so these regions are no "
            "evidence that the target can be decoded."
        )


def _few_nulls(findings: Findings, regions: list[Regions]) -> Iterator[str]:
    if (nulls := regions[0].nulls) < FEW_PERMUTATIONS:
        text = f"With only {count(nulls, 'null map')}, real regions may be missed or cut short."
        if nulls == findings.all_models[findings.model].null_maps and not findings.searchlight:
            text += " Raise “null_maps” under “inference” in the study file."
        elif findings.details().regions and nulls == 2 ** (len(findings.in_group) - 1) - 1:
            text += f" A group of {len(findings.in_group)} subjects allows no more."
        yield from linked("maps", [text])


def _doubts(findings: Findings, regions: list[Regions]) -> Iterator[str]:
    yield from _few_nulls(findings, regions)
    if unsettled := sum(not found.converged for found in regions):
        which = f"{unsettled} of the {len(regions)} maps" if len(regions) > 1 else "the map"
        yield f"Belief propagation did not converge on {which}, so the regions’ edges are unsure."
