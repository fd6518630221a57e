"""How far a run has come, read off its outputs, so that it is the same on any executor."""

import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn

from boldproof.cli.wording import duration
from boldproof.planning.plan import Plan
from boldproof.planning.steps.costs import Costs
from boldproof.planning.steps.step import Step

SECONDS_BETWEEN_LINES = 10


def follow(process: subprocess.Popen[bytes], plan: Plan, steps: Sequence[Step]) -> None:
    """Show a bar until `process` ends or, where there is no terminal, a line now and then."""
    console = Console(stderr=True, markup=False, highlight=False)
    updates = _updates(process, plan, steps)
    if not console.is_terminal:
        next_line, start = 0.0, time.monotonic()
        for share, text in updates:
            if (elapsed := time.monotonic() - start) >= next_line:
                console.print(f"{share:4.0%}  {text}")
                next_line = elapsed + max(SECONDS_BETWEEN_LINES, elapsed / 10)
        return
    columns = (
        SpinnerColumn("line" if console.options.ascii_only else "dots"),
        BarColumn(),
        TextColumn("{task.percentage:3.0f}%  {task.description}"),
    )
    with Progress(*columns, console=console, transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("", total=1)
        for share, text in updates:
            bar.update(task, completed=share, description=text)


def _updates(
    process: subprocess.Popen[bytes], plan: Plan, steps: Sequence[Step]
) -> Iterator[tuple[float, str]]:
    costs, start, left = Costs(plan.resolved, plan.steps), time.monotonic(), set(steps)
    total = sum(costs[step].seconds for step in steps)
    while process.poll() is None:
        looked = time.monotonic()
        pending = [step for step in plan.pending() if step in left]
        left = set(pending)
        share = 1 - sum(costs[step].seconds for step in pending) / total
        parts = [f"{len(steps) - len(left)} of {len(steps)} jobs", *(s.rule for s in pending[:1])]
        if pending and (share > 0.05 or len(steps) - len(left) > 50):
            parts.append(f"about {duration((looked - start) * (1 - share) / share)} left")
        yield share, ", ".join(parts)
        with suppress(subprocess.TimeoutExpired):
            process.wait(max(0.5, 50 * (time.monotonic() - looked)))
