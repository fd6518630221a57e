"""Why a run failed, in a few lines."""

import shutil
from pathlib import Path

from boldproof.cli.wording import shown, size
from boldproof.jobs.running import FAILED
from boldproof.planning.plan import Plan
from boldproof.planning.steps.step import Step

MOST_CAUSES, LAST_LINES = 3, 8
NEARLY_FULL = 10e6
NO_MESSAGE = "It ended without a message. It may have been killed for lack of memory or time."


def explain_failure(plan: Plan, snakemake_log: Path) -> str:
    """A run deletes its steps' old logs first, so a step with a log and no output has failed."""
    failed: dict[str, list[Step]] = {}
    for step in plan.pending():
        if plan.log(step).exists():
            failed.setdefault(_cause(plan.log(step)), []).append(step)
    if len(failed) > 1:  # Jobs that were only cut short by the others.
        failed.pop(NO_MESSAGE, None)
    parts = [_describe(plan, cause, steps) for cause, steps in failed.items()][:MOST_CAUSES]
    if not parts:
        parts = [f"Snakemake stopped:\n{_tail(snakemake_log)}\nLog: {shown(snakemake_log)}"]
    elif NO_MESSAGE in failed:
        parts.append(f"Snakemake may know more: {shown(snakemake_log)}")
    free = shutil.disk_usage(plan.folder).free
    if free < NEARLY_FULL or any("No space left" in cause for cause in failed):
        parts.append(
            f"The disk of {shown(plan.folder)} filled up; {size(free)} is free now. "
            "`boldproof check` says how much the study needs."
        )
    return "\n\n".join([*parts, "Finished jobs are kept: the same command goes on from here."])


def _describe(plan: Plan, cause: str, steps: list[Step]) -> str:
    first, others = steps[0], f" and {len(steps) - 1} more" if len(steps) > 1 else ""
    what = first.name.rpartition("_")[0]
    return f"{first.rule} failed for {what}{others}:\n{cause}\nLog: {shown(plan.log(first))}"


def _cause(log: Path) -> str:
    _, failed, cause = log.read_text(errors="replace").rpartition(FAILED)
    if failed:
        return "\n".join(cause.strip().splitlines()[: 2 * LAST_LINES])
    return _tail(log) or NO_MESSAGE


def _tail(log: Path) -> str:
    lines = log.read_text(errors="replace").strip().splitlines()
    return "\n".join(line[:300] for line in lines[-LAST_LINES:])
