"""What in the data undermines the first answer."""

from collections.abc import Iterator

from boldproof.report.blocks import linked
from boldproof.report.findings import Findings
from boldproof.report.wording import listing


def data_cautions(findings: Findings) -> Iterator[str]:
    if findings.is_simulated:
        text = "The data is simulated, so nothing here is a finding about a real brain."
        yield from linked("methods", [text])
    if dropped := [name for name, _ in findings.analysis.dropped]:
        yield from linked("table-dropped", [f"Left out of the analysis: {listing(dropped, 3)}."])
    yield from linked("figure-alignment", mistimed(findings))


def mistimed(findings: Findings) -> Iterator[str]:
    shifts = {
        subject: quality.alignment.best_shift
        for subject, quality in findings.quality.items()
        if quality.alignment.is_suspect
    }
    if shifts:
        subject, shift = next(iter(shifts.items()))
        more = f", and {len(shifts) - 1} more at other times than given" if len(shifts) > 1 else ""
        yield (
            f"The labels of subject {subject} fit the signal much better {abs(shift):g} s "
            f"{'later' if shift > 0 else 'earlier'}{more}. Check the onsets and the lag."
        )
