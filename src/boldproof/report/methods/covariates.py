"""How the covariates were removed. The null's own description says how it kept them."""

from collections.abc import Iterator

from boldproof.report.findings import Findings
from boldproof.report.methods.passages import passage
from boldproof.report.verdicts.covariates import is_conditional
from boldproof.report.wording import count, listing, quoted
from boldproof.results.provenance import Covariate


@passage("Covariates", place=40, otherwise="No covariate was removed.")
def covariates(findings: Findings) -> Iterator[str]:
    if not (listed := findings.analysis.covariates):
        return
    yield (
        f"In each fold, every {findings.feature} was regressed on the covariates in the training "
        "samples alone, and the fitted effects were subtracted from the training and the held-out "
        "samples (Snoek et al., 2019)."
    )
    yield f"The covariates were {listing(map(_coded, listed), len(listed))}."
    if findings.runs:
        yield (
            "Those that varied from trial to trial were turned into samples as the target was and, "
            "in runs whose target varied, centred within the run."
        )
    if any(one.is_untrained for one in listed):
        yield "A held-out category that training lacked was not adjusted for."
    if any(model.null_maps for model in findings.analysis.models):
        yield f"The {findings.feature}s’ correlations with the target were partial correlations."
    if is_conditional(findings):
        yield (
            "The relabellings kept the target’s relation to the covariates, except those of the "
            "control model."
        )


def _coded(covariate: Covariate) -> str:
    if covariate.is_category:
        how = count(len(covariate.groups), "category", "categories")
    elif covariate.columns == 1:
        how = "linear"
    else:
        how = f"a natural cubic spline with {covariate.columns} degrees of freedom"
    return f"{quoted(covariate.name)} ({how})"
