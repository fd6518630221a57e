"""How the covariates were removed. The null's own description says how it kept them."""

from collections.abc import Iterator

from boldproof.prose import count, listing, quoted
from boldproof.report.findings import Findings
from boldproof.report.methods.passages import passage
from boldproof.report.verdicts.covariates import is_conditional
from boldproof.results.provenance import Covariate


@passage("Covariates", place=40, otherwise="No covariate was removed.")
def covariates(findings: Findings) -> Iterator[str]:
    if not (listed := findings.analysis.covariates):
        return
    names = listing(map(_coded, listed), len(listed))
    yield f"The analysis was adjusted for the covariate{'s' * (len(listed) > 1)} {names}."
    yield (
        f"In each fold, every {findings.feature} was regressed on the covariates in the training "
        "samples alone, and the fitted effects were subtracted from the training and the test "
        "samples (Snoek et al., 2019)."
    )
    if findings.runs:
        yield (
            "A covariate that varied from trial to trial was assigned to the samples in the same "
            "way as the target, and was mean-centred within each run in which the target varied. "
            "To allow for overlapping responses, it also entered as a linear parametric modulator, "
            "convolved with the haemodynamic response function with and without a delay of 1 s."
        )
    if any(one.is_untrained for one in listed):
        yield "A category that occurred only in the test samples was not adjusted for."
    if any(model.null_maps for model in findings.analysis.models):
        yield f"The {findings.feature}s’ correlations with the target were partial correlations."
    if is_conditional(findings):
        yield (
            "The permutations preserved the target’s relation to the covariates, except in the "
            "test of the control decoder."
        )


def _coded(covariate: Covariate) -> str:
    if covariate.is_category:
        how = count(len(covariate.groups), "category", "categories")
    elif covariate.columns == 1:
        how = "linear"
    else:
        how = f"a natural cubic spline with {covariate.columns} degrees of freedom"
    return f"{quoted(covariate.name)} ({how})"
