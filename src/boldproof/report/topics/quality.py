"""What the checks of the fMRI runs found, in sentences."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from boldproof.report import wording
from boldproof.report.findings import Findings
from boldproof.report.wording import number
from boldproof.results.details import Measures, Traces

HIGH_FD = 0.5
"""In mm. fMRIPrep marks volumes above it as outliers."""
MUCH_REMOVED = 0.3
"""In Haxby et al.'s slice, losing 30 to 45% of the target costs up to 20 points of accuracy."""


class CheckedRun(NamedTuple):
    name: str
    traces: Traces
    measures: Measures


def checked_runs(findings: Findings) -> list[CheckedRun]:
    return [
        CheckedRun(name, traces, measures)
        for subject, own in findings.quality.items()
        for (name, traces), measures in zip(
            own.runs.items(), findings.data[subject].measures, strict=True
        )
    ]


def signal(findings: Findings) -> Iterator[str]:
    if runs := [run for run in checked_runs(findings) if np.isfinite(run.measures.tsnr)]:
        name = "temporal signal-to-noise ratio (tSNR)"
        worst = min(runs, key=lambda run: run.measures.tsnr)
        if len(runs) == 1:
            yield f"The run’s {name} was {number(worst.measures.tsnr)}."
            return
        yield (
            f"The runs’ {name} ranged from {number(worst.measures.tsnr)} to "
            f"{number(max(run.measures.tsnr for run in runs))}. It was lowest in {worst.name}."
        )


def motion(findings: Findings) -> Iterator[str]:
    if not (runs := [run for run in checked_runs(findings) if np.isfinite(run.measures.fd)]):
        yield "Head motion is unknown, as no confounds table records it."
        return
    worst = max(runs, key=lambda run: run.measures.fd)
    yield (
        f"{f'The head moved most in {worst.name}' if runs[1:] else f'In {worst.name}'}: its mean "
        f"framewise displacement (FD) was {number(worst.measures.fd)} mm, and its greatest "
        f"{number(worst.traces.max_fd)} mm."
    )
    jerkiest = max(runs, key=lambda run: run.traces.max_fd)
    if jerkiest.traces.max_fd > worst.traces.max_fd:
        yield f"The greatest FD of all was {number(jerkiest.traces.max_fd)} mm, in {jerkiest.name}."
    total = sum(len(run.traces.fd) for run in runs)
    high = sum(int(np.sum(run.traces.fd > HIGH_FD)) for run in runs)
    kept = sum(int(np.sum((run.traces.fd > HIGH_FD) & run.traces.kept)) for run in runs)
    yield f"Of {total:,} volumes, {_how_many(high)} had an FD above {HIGH_FD} mm."
    if high:
        yield f"Of those, {_how_many(kept)} stayed in the analysis."


def _how_many(n: int) -> str:
    return f"{n:,}" if n else "none"


def timing(findings: Findings) -> Iterator[str]:
    if complaints := list(mistimed(findings)):
        yield from complaints
        return
    shifts = [quality.alignment.best_shift for quality in findings.quality.values()]
    typical = f" (the subjects’ median: {number(np.median(shifts))} s)" if np.ptp(shifts) else ""
    yield (
        "There is no sign that the labels are early or late. They fitted the signal best when "
        f"shifted by {wording.extremes(shifts, number)} s{typical}. A weak signal can peak "
        "anywhere, so only a shift that is both large and clearly better points to wrong onsets."
    )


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


@dataclass(frozen=True)
class Removal:
    """The mean over runs of the share of the target's variance that cleaning took away."""

    whole: float
    filtered: float
    """By the high-pass filter and the trend alone."""
    has_confounds: bool

    @classmethod
    def of(cls, findings: Findings) -> "Removal | None":
        shares = [
            (run.traces.target_removed, run.traces.target_filtered)
            for run in checked_runs(findings)
            if np.isfinite(run.traces.target_removed)
        ]
        if not shares:
            return None
        whole, filtered = np.mean(shares, axis=0)
        return cls(whole, filtered, bool(findings.analysis.confounds))

    def __str__(self) -> str:
        parts = "all through filtering and detrending"
        if self.has_confounds:
            rest = round(100 * self.whole) - round(100 * self.filtered)
            parts = (
                f"{self.filtered:.0%} through filtering and detrending, and a further {rest}% "
                "through the confounds"
            )
        what = "the variance of the target’s time course"
        return f"Cleaning removed {self.whole:.0%} of {what} ({parts})."


def cleaning(findings: Findings) -> Iterator[str]:
    if not (removal := Removal.of(findings)):
        return
    yield str(removal)
    yield "What is removed from that time course is lost from the brain’s response to it too."
    if removal.whole >= MUCH_REMOVED and findings.settings.preprocess.high_pass:
        yield (
            "Long or widely spaced blocks lose most to the filter, and a lower “high_pass” in the "
            "study file keeps more of them."
        )
    if removal.whole >= MUCH_REMOVED and removal.has_confounds:
        yield "Removing fewer confounds keeps more, but lets the decoder use task-related motion."
