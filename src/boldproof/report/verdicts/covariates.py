"""What the covariates change about the answer."""

from collections.abc import Iterator

from boldproof.names import CONTROL
from boldproof.prose import listing, quoted, sentences
from boldproof.report import wording
from boldproof.report.findings import Findings
from boldproof.report.topics import transfer


def adjusted(findings: Findings) -> str:
    """The sentences that follow the test."""
    if not findings.analysis.covariates:
        return ""
    score, names = findings.score(CONTROL), findings.covariate_names
    test = ", and p tests what the data adds to that" if is_conditional(findings) else ""
    return sentences(
        f"The score is adjusted for {names}{test}.",
        f"A control decoder that sees only {findings.control_inputs} scored "
        f"{wording.score(score.mean)}.",
    )


def is_conditional(findings: Findings) -> bool:
    """Whether there is a test, and all of its relabellings kept the covariates."""
    nulls = [decoder.null for decoder in findings.decoders if decoder.null.scheme]
    is_renamed = findings.members and transfer.sides(findings)
    return bool(nulls) and not (is_renamed or any(null.ignores_covariates for null in nulls))


def cautions(findings: Findings) -> Iterator[str]:
    is_tested = any(decoder.null.scheme for decoder in findings.decoders)
    if findings.analysis.covariates and is_tested and not is_conditional(findings):
        yield (
            "In this design the relabellings cannot keep the target’s relation to the covariates, "
            "so the test rests on their removal. An effect of theirs that the regression misses, "
            "such as on the amount of noise, could still count as decoding."
        )
    if names := [quoted(one.name) for one in findings.analysis.covariates if one.is_untrained]:
        yield (
            f"Some folds test a value of {listing(names)} that they never train on, as when a site "
            "is held out whole. Its own offset cannot be removed and may lower the score, as it "
            "would on new data. The test allows for that."
        )
