"""`boldproof.run`: a study's steps in the caller's own process, with a line of progress."""

import os
import sys
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from boldproof.api.results import Results, open_results
from boldproof.api.settings import as_settings
from boldproof.config.study import parse_study
from boldproof.errors import InputError
from boldproof.planning.layers import Origin, read_layers
from boldproof.planning.plan import Plan, plan_study, run_plan
from boldproof.planning.steps import Step

QUIET_SECONDS = 3
"""Work that takes less shows no progress."""


def run(
    study: str | os.PathLike[str] | Mapping[str, Any], *, report: bool = True, progress: bool = True
) -> Results:
    """Run a study, as `boldproof run` does, and return its results.

    The steps run one after another in this process. They share the command's cache in the study's
    `output` folder, so only what has changed runs again.

    Args:
        study: The path of a study file, or a dict of what it would hold.
        report: Whether to write `report.html` and the figures too.
        progress: Whether to print the study's notes, and how far long work has come.
    """
    if isinstance(study, Mapping):
        parsed, origin = parse_study(as_settings(study)), Origin(command="boldproof.run(study)")
    elif isinstance(study, str | os.PathLike):
        parsed, origin = read_layers([Path(study)])
        origin = origin._replace(command=f"boldproof.run({Path(study).name!r})")
    else:
        raise InputError(
            f"run takes the path of a study file or a dict, not a {type(study).__name__}. "
            "For arrays and images, call boldproof.decode."
        )
    plan = plan_study(parsed, origin)
    run_aloud(plan, report=report, progress=progress)
    return open_results(plan.folder)


def run_aloud(plan: Plan, *, report: bool, progress: bool) -> None:
    for remark in plan.remarks() if progress else ():
        print(remark, file=sys.stderr)
    run_plan(plan, report=report, follow=_with_progress if progress else iter)


def _with_progress(steps: list[Step]) -> Iterator[Step]:
    """One line that rewrites itself, which terminals and notebooks both show with no widget."""
    start, total = time.monotonic(), sum(step.cost.seconds for step in steps)
    done, next_line, line = 0.0, float(QUIET_SECONDS), ""
    try:
        for number, step in enumerate(steps, 1):
            elapsed = time.monotonic() - start
            if elapsed >= next_line or step.cost.seconds >= QUIET_SECONDS:
                next_line = elapsed + 1
                place = f"step {number} of {len(steps)}, {step.stage.rule}"
                clock = f"{elapsed // 60:.0f}:{int(elapsed % 60):02}"
                line = _rewrite(line, f"{done / (total or 1):4.0%}  {place}, {clock} so far")
            yield step
            done += step.cost.seconds
    finally:
        if line:
            _rewrite(_rewrite(line, ""), "")


def _rewrite(old: str, new: str) -> str:
    print(f"\r{new.ljust(len(old))}", end="", file=sys.stderr, flush=True)
    return new
