"""How far a run has come, read off its outputs, so that it is the same on any executor."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn

from boldproof.cli.terminal import duration
from boldproof.planning.schedule import Schedule
from boldproof.stages.stage import WARNING

SECONDS_BETWEEN_LINES = 10
MOST_WARNINGS = 5


def follow(process: subprocess.Popen[bytes], schedule: Schedule) -> None:
    """Show a bar until `process` ends or, where there is no terminal, a line now and then."""
    console = Console(stderr=True, markup=False, highlight=False)
    updates = _updates(process, schedule, console)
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
    process: subprocess.Popen[bytes], schedule: Schedule, console: Console
) -> Iterator[tuple[float, str]]:
    jobs = pending = schedule.pending
    start, total = time.monotonic(), sum(schedule.jobs[job].seconds for job in jobs)
    warned: set[str] = set()
    while process.poll() is None:
        looked = time.monotonic()
        ended = {job for job in pending if (schedule.folder / job).exists()}
        pending = [job for job in pending if job not in ended]
        for line in _warnings(schedule, ended):
            if line not in warned and len(warned) < MOST_WARNINGS:
                console.print(line, soft_wrap=True)
            warned.add(line)
        share = 1 - sum(schedule.jobs[job].seconds for job in pending) / total
        done = len(jobs) - len(pending)
        parts = [f"{done} of {len(jobs)} jobs", *(job.split("/")[1] for job in pending[:1])]
        if pending and (share > 0.05 or done > 50):
            parts.append(f"about {duration((looked - start) * (1 - share) / share)} left")
        yield share, ", ".join(parts)
        with suppress(subprocess.TimeoutExpired):
            process.wait(max(0.5, 50 * (time.monotonic() - looked)))


def _warnings(schedule: Schedule, jobs: set[str]) -> Iterator[str]:
    """What is found in the clean data may be worth stopping for, so it cannot wait."""
    for job in sorted(job for job in jobs if job.startswith("work/prepare/")):
        log = (schedule.folder / "logs" / job.removeprefix("work/")).with_suffix(".log")
        with suppress(OSError):
            lines = log.read_text("utf-8", "replace").splitlines()
            yield from (line for line in lines if line.startswith(WARNING))
