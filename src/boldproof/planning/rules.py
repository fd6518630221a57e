"""What the Snakefile's rules ask of a study."""

import atexit
import gc
import inspect
import math
import os
import re
import sys
import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from snakemake.io import ancient

from boldproof.errors import InputError
from boldproof.files import absolute
from boldproof.jobs import forking
from boldproof.jobs.process import PARENT_VARIABLE, exit_with_parent, find_caches_a_home
from boldproof.names import digest
from boldproof.planning.cache.code import PACKAGE
from boldproof.planning.invocation import Invocation, apply_flags
from boldproof.planning.layers import WORKFLOW
from boldproof.planning.schedule import SCHEDULE_VARIABLE, Entry, Schedule, schedule_path

# The estimates may fall short, and a cluster kills a job that outgrows its request.
MEMORY_MARGIN, TIME_MARGIN, LEAST_MINUTES = 1.5, 4, 2
PUBLISHED = "work/publish/results.json"

Wildcards = Mapping[str, str]
_until_exit = ExitStack()
atexit.register(_until_exit.close)
_studies: dict[str, "Rules"] = {}


def study_rules(workflow: Any, config: Mapping[str, Any]) -> "Rules":
    """Bad input ends the process, since Snakemake would bury the message in a traceback."""
    # Else a large study spends much of its planning in searching its own jobs for garbage.
    gc.set_threshold(100_000, 50, 100)
    try:
        if (key := repr(config)) not in _studies:  # Each `use rule` reads a module again.
            _studies[key] = Rules(Invocation(workflow), config)
    except (InputError, OSError) as error:
        sys.exit(str(error))
    return _studies[key]


class Rules:
    """Each rule's inputs and needs, as functions of its wildcards."""

    def __init__(self, snakemake: Invocation, config: Mapping[str, Any]) -> None:
        self._snakemake = snakemake
        if handed := os.environ.get(SCHEDULE_VARIABLE):
            self._adopt(Path(handed))
        elif snakemake.is_job:  # The study may have been edited since the job was submitted.
            self._adopt(schedule_path(absolute(snakemake.read_study(config)[0].output)))
        else:
            from boldproof.planning.plan import plan_study

            self._plan = plan_study(*snakemake.read_study(config))
            self._results, self._root = self._plan.folder, self._plan.record.root
        if snakemake.is_job:
            find_caches_a_home(self._results)  # for the Snakemake that SLURM's plugin starts
        elif handed:
            exit_with_parent(int(os.environ.pop(PARENT_VARIABLE)))
        self.folder = _plain_name(self._results)

    def _adopt(self, path: Path) -> None:
        schedule = Schedule.read(path)
        self._schedule = schedule, path
        self._results, self._root = schedule.folder, schedule.root

    @cached_property
    def _forced(self) -> set[str]:
        return self._snakemake.forced(self.folder)

    @cached_property
    def _schedule(self) -> tuple[Schedule, Path]:
        """Made at its first use, when it is known whether jobs will run."""
        plan, executes = vars(self).pop("_plan"), self._snakemake.executes
        try:
            whole = self._snakemake.forced_whole
            apply_flags(plan, self._forced, whole, self._snakemake.uses_conda)
            if executes:
                _until_exit.enter_context(plan.started())
                find_caches_a_home(plan.folder)
            schedule = Schedule.of(plan, write_jobs=executes)
        except (InputError, OSError) as error:
            print(error, file=sys.stderr, flush=True)
            os._exit(1)  # Snakemake catches even SystemExit in a rule's function.
        aside = Path(_until_exit.enter_context(tempfile.TemporaryDirectory()), "schedule.json")
        schedule.write(path := schedule_path(plan.folder) if executes else aside)
        return schedule, path

    @property
    def command(self) -> Callable[..., list[str]]:
        """Under conda, `python` is the environment's, and sees no package of the user's home."""
        python = ["python", "-s"] if self._snakemake.uses_conda else [sys.executable]
        paths = [WORKFLOW / "scripts" / "run_job.py", PACKAGE, self._root, self._results]
        command = [*python, "-P", *map(str, paths)]
        return _signed(lambda wildcards: command)  # In plain text, braces would be wildcards.

    def inputs(self, rule: str) -> Callable[..., list[str]]:
        return _signed(lambda wildcards: self._inputs(_listing(rule, wildcards)))

    def _inputs(self, listing: str) -> list[str]:
        """What a job waits for. Digests say whether it is due, and Snakemake is told by these.

        One that is due takes the schedule, which is newer than any output. One that is finished
        takes a file that nothing makes, so Snakemake leaves its outputs as they are. It would else
        run again whenever the samples that it once used had to be made anew for another job.
        """
        schedule, path = self._schedule
        if self._snakemake.is_job:
            return []
        if not (job := schedule.jobs.get(listing)):
            return [f"{self.folder}/work/not-in-this-study"]
        if self._snakemake.only_describes:
            upstream = [f"{self.folder}/{name}" for name in job.upstream]
            return upstream if job.is_due else [*map(ancient, upstream)]
        if job.is_due:
            if self._snakemake.runs_jobs_here:
                _start_forks()
            is_inside = path.is_relative_to(self._results)
            plain = f"{self.folder}/{path.relative_to(self._results)}" if is_inside else str(path)
            return [*(f"{self.folder}/{name}" for name in job.inputs), plain]
        return [f"{self.folder}/work/finished"] if (self._results / listing).exists() else []

    def map_inputs(self, wildcards: Wildcards) -> list[str]:
        """Its subject's summaries. Results of earlier settings are first replaced, whole."""
        jobs, name = self._schedule[0].jobs, f"sub-{wildcards['subject']}_{wildcards['map']}"
        is_forced = not {"map", name}.isdisjoint(Path(forced).name for forced in self._forced)
        if not (jobs[PUBLISHED].is_due or is_forced) and (self._results / "maps" / name).exists():
            return [f"{self.folder}/work/finished"]
        summaries = re.compile(r"work/summarise/(sub-.*?_)analysis-.*")
        needed = [job for job in jobs if (m := summaries.match(job)) and name.startswith(m[1])]
        if (self._results / "provenance.json").exists():
            needed.append(PUBLISHED)
        return [f"{self.folder}/{job}" for job in needed or ["work/not-in-this-study"]]

    def environment(self, rule: str) -> Callable[..., str]:
        base, networks = (str(WORKFLOW / "envs" / f"{name}.yaml") for name in ("base", "networks"))
        return self._for_each(rule, lambda job: networks if job.needs_tensorflow else base)

    def priority(self, rule: str) -> Callable[..., int]:
        """The plan's order finishes with one batch of samples before it makes the next."""
        return self._for_each(rule, lambda job: -job.order)

    def resources(self, rule: str) -> dict[str, Callable[..., int]]:
        """Each retry has twice the memory and three times the time."""
        job = self._for_each(rule, lambda job: job)

        def megabytes(wildcards: Wildcards, attempt: int) -> int:
            return math.ceil(MEMORY_MARGIN * job(wildcards).memory / 1e6) * 2 ** (attempt - 1)

        def megabytes_per_cpu(wildcards: Wildcards, attempt: int, threads: int) -> int:
            return math.ceil(megabytes(wildcards, attempt) / threads)

        def minutes(wildcards: Wildcards, attempt: int) -> int:
            first = math.ceil(LEAST_MINUTES + TIME_MARGIN * job(wildcards).seconds / 60)
            return first * 3 ** (attempt - 1)

        def gpus(wildcards: Wildcards) -> int:
            return int(is_offered and job(wildcards).needs_tensorflow)

        is_offered = self._snakemake.offers_gpus
        needs: dict[str, Any] = {"mem_mb": megabytes, "runtime": minutes, "gpu": gpus}
        if self._snakemake.wants_memory_per_cpu:
            needs["mem_mb_per_cpu"] = megabytes_per_cpu
        return {name: _signed(need) for name, need in needs.items()}

    def _for_each(self, rule: str, describe: Callable[[Entry], Any]) -> Callable[..., Any]:
        return _signed(
            lambda wildcards: describe(self._schedule[0].jobs.get(_listing(rule, wildcards), _NONE))
        )


@cache
def _start_forks() -> None:
    _until_exit.enter_context(forking.serving())


_NONE = Entry(0, False, [], [], seconds=0, memory=1e9, needs_tensorflow=False)


def _listing(rule: str, wildcards: Wildcards) -> str:
    given = dict(wildcards.items())
    named = [key for key in ("subject", "analysis", "model", "scenario") if key in given]
    stem = "_".join(f"{key.replace('subject', 'sub')}-{given[key]}" for key in named)
    return f"work/{rule}/{stem or 'results'}{given.get('part', '')}.json"


def _signed(function: Any) -> Callable[..., Any]:
    """Snakemake inspects a function before each call, which takes longer than the call."""
    function.__signature__ = inspect.signature(function)
    return function


def _plain_name(folder: Path) -> str:
    """Snakemake takes braces in a path for wildcards, and executors trip over quotes."""
    name = str(folder.relative_to(Path.cwd()) if Path.cwd() in folder.parents else folder)
    if re.fullmatch(r"[\w/][\w./+-]*", name, re.ASCII):
        return name
    link = Path(".snakemake", "boldproof", digest(os.fsencode(folder)))
    if not link.is_symlink():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(folder, target_is_directory=True)
    return str(link)
