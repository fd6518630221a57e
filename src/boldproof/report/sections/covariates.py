"""The covariates: how they go with the target, and what was done about that."""

from collections.abc import Iterator
from functools import partial

from boldproof.names import CONTROL, file_label
from boldproof.prose import listing, quoted
from boldproof.report import wording
from boldproof.report.blocks import Block, Chart, Text
from boldproof.report.charts.covariates import balance
from boldproof.report.findings import Findings

TITLE, PLACE = "Covariates", 12


def blocks(findings: Findings) -> Iterator[Block]:
    if not findings.analysis.covariates:
        return
    control = findings.score(CONTROL)
    p = f"p = {wording.p_value(control.p_value)}; " if len(control.null) else ""
    yield Text(
        f"Every model’s {findings.feature}s were adjusted for {findings.covariate_names}, by a "
        f"regression fitted to each fold’s training samples. From {findings.control_inputs} "
        f"alone, the model {quoted(CONTROL)} had a {wording.metric(findings.metric)} of "
        f"{wording.score(control.mean)} ({p}chance {wording.score(control.chance)}). The more the "
        "covariates tell of the target, the more of a real effect is removed with them, so the "
        "main score may well be lower than the control’s."
    )
    what = "The classes’ shares" if findings.classes else "The mean target"
    rows = "trials" if findings.runs else "samples"
    for covariate in findings.analysis.covariates:
        where = "category" if covariate.is_category else "quarter"
        yield Chart(
            f"covariate_{file_label(covariate.name)}",
            f"The target against {quoted(covariate.name)}.",
            f"{what} in each {where}, with the number of {rows} in brackets. The more the "
            f"{'categories' if covariate.is_category else 'quarters'} differ, the better this "
            "covariate could pass for the target.",
            f"{what} for {covariate.name} of {listing(covariate.groups)}.",
            [partial(balance, findings=findings, covariate=covariate)],
        )
