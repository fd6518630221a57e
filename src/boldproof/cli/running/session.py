"""One `boldproof run`, from its arguments to its last line."""

import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import click

from boldproof.cli.running.failures import explain_failure
from boldproof.cli.running.options import Options, parse_options
from boldproof.cli.terminal import shown
from boldproof.files import expand_home
from boldproof.jobs.process import PARENT_VARIABLE, find_caches_a_home, passing_caches
from boldproof.planning.guard import exclusive
from boldproof.planning.invocation import apply_flags, forced_by, forced_whole_by
from boldproof.planning.layers import read_layers
from boldproof.planning.plan import Plan, plan_study
from boldproof.planning.schedule import SCHEDULE_VARIABLE, Schedule, schedule_path
from boldproof.sources.source import as_source

UP_TO_DATE = "Nothing to be done: the results are up to date."
INTERRUPTED = 130
# Beyond this, a dry run prints the table of jobs without the text of each.
MOST_SUBJECTS_LISTED = 5


def run(arguments: tuple[str, ...], verbose: bool) -> int:
    options = parse_options(arguments)
    study, origin = read_layers(options.files, options.assignments)
    if options.directory:
        expand_home(options.directory).mkdir(parents=True, exist_ok=True)
        os.chdir(expand_home(options.directory))
    plan = plan_study(study, origin)
    if not options.ask_only_for_results:
        with passing_caches():
            flags = options.parsed
            apply_flags(plan, forced_by(flags), forced_whole_by(flags), options.use_conda)
        if not options.executes:
            return _look(plan, options, verbose)
    for remark in plan.remarks():
        click.echo(remark, err=True)
    if options.ask_only_for_results and plan.is_up_to_date():
        with exclusive(plan.folder):
            click.echo(UP_TO_DATE, err=True)
            _say_answers(plan)
        return 0
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with plan.started():
        try:
            status = _execute(plan, options, verbose)
        except KeyboardInterrupt:
            click.echo("\nStopped. The same command goes on from here.", err=True)
            return INTERRUPTED
        if status == 0 and plan.is_up_to_date():
            _say_answers(plan)
    return status


def _look(plan: Plan, options: Options, verbose: bool) -> int:
    """The results folder may belong to a run that is going on, so the plan is handed over aside."""
    is_large = plan.resolved.most_decoders > MOST_SUBJECTS_LISTED
    with tempfile.TemporaryDirectory() as folder, passing_caches():
        Schedule.of(plan, write_jobs=False).write(path := Path(folder, "schedule.json"))
        if is_large and options.is_dry_run and not verbose:
            return _show_only_the_table(plan, path, options)
        with _snakemake(plan, path, options) as process:
            return process.wait()


def _show_only_the_table(plan: Plan, schedule: Path, options: Options) -> int:
    """After its table, Snakemake takes half as long again to describe each job."""
    with _snakemake(plan, schedule, options, stdout=subprocess.PIPE) as process:
        for line in process.stdout or ():
            click.echo(line, nl=False)
            if re.fullmatch(rb"total +\d+\n", line):
                process.kill()
                click.echo("This was a dry run. --verbose lists each job.")
                return 0
        return process.wait()


def _execute(plan: Plan, options: Options, verbose: bool) -> int:
    (plan.folder / "logs").mkdir(exist_ok=True)
    find_caches_a_home(plan.folder)
    if options.ask_only_for_results and plan.is_up_to_date():  # Files were only touched.
        click.echo(UP_TO_DATE, err=True)
        return 0
    schedule = Schedule.of(plan, write_jobs=True)
    schedule.write(path := schedule_path(plan.folder))
    if verbose or not schedule.pending:
        with _snakemake(plan, path, options) as process:
            return process.wait()
    from boldproof.cli.running.progress import follow

    log = plan.folder / "logs" / "snakemake.log"
    with (
        log.open("wb") as file,
        _snakemake(plan, path, options, stdout=file, stderr=file) as process,
    ):
        follow(process, schedule)
    if process.returncode:
        click.echo(explain_failure(schedule, log), err=True)
    return 1 if process.returncode else 0


@contextmanager
def _snakemake(
    plan: Plan, schedule: Path, options: Options, **streams: Any
) -> Iterator[subprocess.Popen[bytes]]:
    command = [sys.executable, "-P", "-m", "snakemake"]
    if not (options.others and (options.ask_only_for_results or options.set_cores)):
        command += ["--cores", "all"]
    command += options.for_snakemake
    handed = {SCHEDULE_VARIABLE: str(schedule), PARENT_VARIABLE: str(os.getpid())}
    with _scratch_directory(plan) as directory:
        process = subprocess.Popen(command, cwd=directory, env=os.environ | handed, **streams)
        try:
            yield process
        finally:
            _stop(process)


@contextmanager
def _scratch_directory(plan: Plan) -> Iterator[Path]:
    """Snakemake writes to its working directory, which therefore cannot be in a dataset."""
    here = Path.cwd()
    is_in_dataset = any(
        map(here.is_relative_to, as_source(plan.resolved.study.dataset).bids_roots())
    )
    if os.access(here, os.W_OK) and not is_in_dataset:
        yield here
    elif (plan.folder / "logs").is_dir():
        yield plan.folder / "logs"
    else:
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder)


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Ctrl-C has reached Snakemake too. Other signals have not, and it must cancel its jobs."""
    for patience, then in ((3, signal.SIGINT), (10, signal.SIGKILL)):
        with suppress(subprocess.TimeoutExpired):
            process.wait(patience)
        process.send_signal(then)
    process.wait()


def _say_answers(plan: Plan) -> None:
    from boldproof.report import answers

    click.echo("\n" + "\n\n".join(answers(plan.folder)) + "\n")
    click.echo(shown(plan.report))
