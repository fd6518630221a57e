"""How scores were compared, and how the prevalence was estimated."""

from collections.abc import Iterator

from boldproof.names import CONTROL
from boldproof.prose import listing, quoted
from boldproof.report import wording
from boldproof.report.family import place_of
from boldproof.report.findings import Findings
from boldproof.report.methods.passages import passage
from boldproof.report.verdicts import prevalence
from boldproof.report.verdicts.comparisons import all_listed, is_tested, listed
from boldproof.report.wording import MOST_IN_METHODS
from boldproof.results.tables import DEFAULT, ComparisonRow


@passage("Statistical inference", place=58, otherwise="Prevalence was not estimated.")
def in_population(findings: Findings) -> Iterator[str]:
    if not (rows := list(prevalence.by_place(findings).values())):
        return
    p = "corrected p" if findings.family or findings.searchlight else "p"
    yield findings.fill_in(findings.method.prevalence, p=p, alpha=wording.number(rows[0].alpha, 2))
    if any(prevalence.doubts(findings)):
        yield (
            "As the subjects’ own tests could not be taken to be independent and valid, "
            "prevalence was not used to claim an effect in most subjects."
        )


@passage("Comparisons", place=90, is_of_study=True)
def differences(findings: Findings) -> Iterator[str]:
    results, method = findings.results, findings.method
    usual = [
        row
        for one in (findings.provenance.analyses if findings.is_first else [findings.analysis])
        for row in results.rows(ComparisonRow, analysis=one.name, subject=one.subject)
        if row.family == DEFAULT and is_tested(row)
    ]
    asked = listed(findings)
    if pairs := [row for row in asked if is_tested(row)]:
        yield f"Scores without injected errors were compared between {_pairs(pairs)}."
    if untested := [row for row in asked if not is_tested(row)]:
        yield f"No test was made between {_pairs(untested)}."
    if others := sorted({row.second == CONTROL for row in usual}):
        whom = listing(
            "the control decoder" if is_control else "the first" for is_control in others
        )
        has_spheres = any(one.searchlight for one in findings.provenance.analyses)
        where = "an analysis other than a searchlight" if has_spheres else "an analysis"
        yield f"Within {where}, each decoder was compared with {whom}."
    if not (tested := pairs + usual):
        return
    are_groups = {len(results.analysis(row.analysis).decoders) > 1 for row in tested}
    yield method.group_difference if True in are_groups else ""
    yield method.decoder_difference if False in are_groups else ""
    yield from _correction(sum(map(is_tested, all_listed(findings))) if pairs else 0, usual)


def _correction(n_listed: int, usual: list[ComparisonRow]) -> Iterator[str]:
    """A family of one comparison needs none."""
    families = [f"over the study’s {n_listed} named comparisons"] if n_listed > 1 else []
    if len(usual) > len({row.analysis for row in usual}):
        rois, lags = zip(*map(place_of, usual), strict=True)
        parts = {"ROIs": set(rois), "lags": set(lags)}
        places = listing(name for name, own in parts.items() if own != {None})
        families.append(
            f"over each analysis’s comparisons of decoders{places and f', in all its {places}'}"
        )
    if not families:
        yield "P-values were two-sided."
        return
    yield (
        "P-values were two-sided, and were corrected by Holm’s method (Holm, 1979) "
        f"{' and, separately, '.join(families)}. Intervals were not corrected."
    )


def _pairs(rows: list[ComparisonRow]) -> str:
    pairs = [f"{quoted(row.first)} and {quoted(row.second)}" for row in rows]
    more = [f"{len(pairs) - MOST_IN_METHODS} more pairs"] if pairs[MOST_IN_METHODS:] else []
    return "; between ".join(pairs[:MOST_IN_METHODS] + more)
