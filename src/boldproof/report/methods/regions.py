"""How the maps were made and segmented."""

from collections.abc import Iterator, Sized

from boldproof.prose import quoted
from boldproof.report.findings import Findings
from boldproof.report.methods.passages import passage
from boldproof.report.topics import transfer
from boldproof.results.details import Regions

HEADING = "Maps and regions"


def _segmented(findings: Findings) -> tuple[list[Regions], list[Regions]]:
    """A subject's maps, and the group's."""
    if not findings.has_pattern:
        return [], []
    group = findings.details().regions if findings.members else []
    return findings.details(findings.example).regions, group


@passage(HEADING, place=60, otherwise="No decoder’s pattern was computed.")
def pattern(findings: Findings) -> Iterator[str]:
    if findings.has_pattern:
        yield findings.fill_in(findings.method.pattern)
        if transfer.sides(findings):
            yield findings.method.transfer_maps


@passage(HEADING, place=61)
def segmentation(findings: Findings) -> Iterator[str]:
    if any(_segmented(findings)):
        rate = f"{findings.fdr:g} over {findings.feature}s"
        yield findings.fill_in(findings.method.regions, rate=rate)
    elif findings.has_pattern:
        yield "No regions were sought in it."


@passage(HEADING, place=62)
def null_maps(findings: Findings) -> Iterator[str]:
    if own := _segmented(findings)[0]:
        whose = "Each subject’s" if findings.members else "The"
        n, model = f"{own[0].nulls:,}", quoted(findings.model)
        yield findings.fill_in(findings.method.null_maps, whose=whose, n=n, model=model)


@passage(HEADING, place=63)
def group_map(findings: Findings) -> Iterator[str]:
    own, group = _segmented(findings)
    if group:
        yield findings.fill_in(findings.method.group_regions, n=f"{group[0].nulls:,}")
        if any(decoder.cohort for decoder in findings.in_group):
            yield findings.method.shared_regions
        elif any(decoder.drifts for decoder in findings.in_group):
            yield findings.method.drifting_regions
    elif own and len(findings.subjects) > 1:
        yield (
            "No map of the group was tested." if findings.members else "There was one map for all."
        )


@passage(HEADING, place=64)
def scope(findings: Findings) -> Iterator[str]:
    if not any(_segmented(findings)):
        return
    each: dict[str, Sized] = {
        "class (against the rest)": findings.outputs,
        "ROI": findings.analysis.rois,
        "lag": findings.analysis.lags,
    }
    if several := [name for name, parts in each.items() if len(parts) > 1]:
        yield (
            f"Each {' and each '.join(several)} had its own map, whose error rates were "
            "uncorrected for the others."
        )
    else:
        yield "The error rates were controlled within each map, and not across maps."
