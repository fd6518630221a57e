"""What the report shows of a searchlight, in place of one decoder's scores and its pattern."""

from collections.abc import Iterator
from functools import partial

from boldproof.names import CONTROL
from boldproof.prose import count, quoted, sentences
from boldproof.report import wording
from boldproof.report.blocks import Block, Chart, Folded, Table, Text
from boldproof.report.charts import scores as charts
from boldproof.report.findings import Findings
from boldproof.report.topics import transfer
from boldproof.results.tables import SummaryRow


def radius(findings: Findings) -> str:
    """Such as `6 mm`, or nothing if the analysis is no searchlight."""
    if not (sphere := findings.searchlight):
        return ""
    steps = "grid step" if sphere.radius == 1 else "grid steps"
    return f"{sphere.radius:g} {'mm' if findings.is_brain else steps}"


def meaning(findings: Findings) -> str:
    """What a region does and does not show."""
    if not findings.searchlight:
        return ""
    whose = ", in at least one subject" if findings.members else ""
    return (
        f"A region means that there is information within {radius(findings)} of its "
        f"{findings.feature}s{whose}, so it can be wider than what carries that information."
    )


def about_the_map(findings: Findings) -> str:
    if not findings.searchlight:
        return ""
    return (
        f"Each {findings.feature} stands for the held-out {wording.metric(findings.metric)} of the "
        f"sphere around it. {meaning(findings)}"
    )


def scores(findings: Findings) -> Iterator[Block]:
    metric, best = wording.metric(findings.metric), findings.evidence()
    yield Text(
        "The best of many spheres scores well even in noise, so its score is no estimate of how "
        "well the target can be decoded. It serves only as a test, against the best sphere of each "
        "relabelled map. The mean over all spheres is unbiased, but is near chance if the signal "
        "is confined to a small region."
    )
    yield _table(
        findings, "scores", [findings.subject], f"The held-out {metric}, with no injected error."
    )
    if findings.members and len(best.null):
        yield Text(
            sentences(
                "The first answer rests on the p of the best sphere. The other tests the mean.",
                transfer.group_meaning(findings) or findings.method.group_meaning,
            )
        )
    if len(best.null):
        yield Chart(
            "null",
            "The best sphere and its null distribution.",
            sentences(
                "Each relabelling repeats the whole searchlight, and gives its own best sphere.",
                "Of the nulls that Methods describes, this gave the largest p."
                if transfer.sides(findings)
                else "",
            ),
            f"Histogram of the best sphere’s {metric} in {count(len(best.null), 'null map')}, with "
            "that of the real map.",
            [partial(charts.on_null, findings=findings)],
        )
    if findings.members:
        caption = "The p-values are not corrected for the number of subjects."
        yield Folded(
            "Every subject’s score", [_table(findings, "subjects", findings.members, caption)]
        )


def _table(findings: Findings, name: str, subjects: list[str], caption: str) -> Table:
    rows = [
        ({"Subject": subject} if len(subjects) > 1 else {}) | _cells(row)
        for subject in subjects
        for model in findings.all_models
        if (row := findings.clean(subject, model)) is not None
    ]
    if findings.has_control:
        caption += (
            f" The model {quoted(CONTROL)} has no spheres: it sees only {findings.control_inputs}."
        )
    return Table(name, caption, rows, words=["Model"])


def _cells(row: SummaryRow) -> dict[str, str]:
    return {
        "Model": row.model,
        "Mean score": wording.score(row.mean),
        "95% CI": wording.interval(row.ci_low, row.ci_high),
        "Chance": wording.score(row.chance),
        "p of the mean": wording.p_value(row.p_value),
        "p of the best sphere": wording.p_value(row.p_corrected),
    }
