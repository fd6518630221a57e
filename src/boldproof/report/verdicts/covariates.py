"""What the covariates change about the answer."""

from collections.abc import Iterator

from boldproof.names import CONTROL
from boldproof.report import wording
from boldproof.report.findings import Findings
from boldproof.report.wording import listing, quoted, sentences


def adjusted(findings: Findings) -> str:
    """The sentences that follow the test."""
    if not findings.analysis.covariates:
        return ""
    score, names = findings.score(CONTROL), findings.covariate_names
    is_tested = any(decoder.null.scheme for decoder in findings.decoders)
    test = ", and p tests what the data adds to that" if is_tested else ""
    return sentences(
        f"The score is adjusted for {names}{test}.",
        f"A control decoder that sees only {findings.control_inputs} scored "
        f"{wording.score(score.mean)}.",
    )


def cautions(findings: Findings) -> Iterator[str]:
    if names := [quoted(one.name) for one in findings.analysis.covariates if one.is_untrained]:
        yield (
            f"Some folds test a value of {listing(names)} that they never train on, as when a site "
            "is held out whole. Its own offset cannot be removed and may lower the score, as it "
            "would on new data. The test allows for that."
        )
