"""Why a run failed, in a few lines."""

import shutil
from pathlib import Path

from boldproof.cli.terminal import shown, size
from boldproof.jobs.worker import FAILED, STARTED
from boldproof.planning.schedule import Schedule

MOST_CAUSES, LAST_LINES = 3, 8
NEARLY_FULL = 10e6
NO_MESSAGE = "It ended without a message. It may have been killed for lack of memory or time."


def explain_failure(schedule: Schedule, snakemake_log: Path) -> str:
    """A run deletes its jobs' old logs first, so a job with a log and no output has failed."""
    folder = schedule.folder
    logs = [
        (folder / "logs" / Path(listing).relative_to("work")).with_suffix(".log")
        for listing, job in schedule.jobs.items()
        if job.is_due and not (folder / listing).exists()
    ]
    failed: dict[str, list[Path]] = {}
    for log in filter(Path.exists, [*logs, *folder.glob("logs/map/*")]):
        failed.setdefault(_cause(log), []).append(log)
    if len(failed) > 1:  # Jobs that were only cut short by the others.
        failed.pop(NO_MESSAGE, None)
    parts = [_describe(cause, logs) for cause, logs in failed.items()][:MOST_CAUSES]
    if not parts:
        parts = [f"Snakemake stopped:\n{_tail(snakemake_log)}\nLog: {shown(snakemake_log)}"]
    elif NO_MESSAGE in failed:
        parts.append(f"Snakemake may know more: {shown(snakemake_log)}")
    free = shutil.disk_usage(folder).free
    if free < NEARLY_FULL or any("No space left" in cause for cause in failed):
        parts.append(
            f"The disk of {shown(folder)} filled up; {size(free)} is free now. "
            "`boldproof check` says how much the study needs."
        )
    return "\n\n".join([*parts, "Finished jobs are kept: the same command goes on from here."])


def _describe(cause: str, logs: list[Path]) -> str:
    first, others = logs[0], f" and {len(logs) - 1} more" if len(logs) > 1 else ""
    steps = [line for line in _lines(first) if line.startswith(STARTED)]
    what = steps[-1].rpartition(" ")[2] if steps else first.stem
    return f"{first.parent.name} failed for {what}{others}:\n{cause}\nLog: {shown(first)}"


def _cause(log: Path) -> str:
    _, failed, cause = log.read_text(errors="replace").rpartition(FAILED)
    if failed:
        return "\n".join(cause.strip().splitlines()[: 2 * LAST_LINES])
    return _tail(log) or NO_MESSAGE


def _tail(log: Path) -> str:
    lines = [line for line in _lines(log) if not line.startswith(STARTED)]
    return "\n".join(line[:300] for line in lines[-LAST_LINES:])


def _lines(log: Path) -> list[str]:
    return log.read_text(errors="replace").strip().splitlines()
