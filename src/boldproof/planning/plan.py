"""What is left to do, for Snakemake or for one process."""

import gzip
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from importlib import metadata
from pathlib import Path

from boldproof import ledger, reads
from boldproof.config.study import Study
from boldproof.files import absolute, write_whole
from boldproof.jobs.process import caches_beside
from boldproof.jobs.worker import LIBRARIES, Call, Worker, job_file
from boldproof.names import digest
from boldproof.planning import guard
from boldproof.planning.cache import tidy
from boldproof.planning.layers import WORKFLOW, Origin
from boldproof.planning.record import Record, input_files, resolve_once
from boldproof.planning.steps import Job, Step, Steps, describe
from boldproof.threads import one_blas_thread


class Plan:
    """A study's steps, each after its inputs, and the jobs that run them."""

    def __init__(self, record: Record) -> None:
        self.record, self.resolved = record, record.resolved
        self.folder = self.resolved.study.output
        self.report = self.folder / "report.html"
        self._forced: set[Step] = set()

    @cached_property
    def _graph(self) -> Steps:
        from boldproof.planning.graph import plan_steps

        return plan_steps(self.resolved)

    @cached_property
    def steps(self) -> list[Step]:
        return list(self._graph.steps.values())

    @property
    def jobs(self) -> list[Job]:
        return self._graph.jobs

    def force(self, is_forced: Callable[[Job], bool]) -> None:
        """Have these jobs run again, and all that rests on them."""
        for step in self.steps:
            if is_forced(step.job) or not self._forced.isdisjoint(step.inputs):
                self._forced.add(step)

    def use_conda(self) -> None:
        """Force the jobs whose environment has been edited since they last ran in it."""
        now = {path.stem: digest(path.read_bytes()) for path in WORKFLOW.glob("envs/*.yaml")}
        edited = {name for name, was in self.record.environments.items() if now.get(name) != was}
        self.force(lambda job: ("networks" if job.needs_tensorflow else "base") in edited)
        self.record.environments = now

    def done(self) -> set[Step]:
        """The steps whose outputs are kept. The page counts only while all that it shows does."""
        present = tidy.kept_outputs(self.folder, {job.rule for job in self.jobs})
        done = {step for step in self.steps if step.output in present} - self._forced
        publish, report = self.steps[-2:]
        if publish not in done or not ledger.is_intact(self.folder, "publish"):
            return done - {publish, report}
        return done if ledger.is_intact(self.folder, "report") else done - {report}

    def is_up_to_date(self) -> bool:
        """Told without building the steps, which takes long for a large study."""
        outputs = [self.folder / output for output in self.record.last_outputs]
        is_intact = (ledger.is_intact(self.folder, rule) for rule in ("publish", "report"))
        return bool(outputs) and all(map(Path.exists, outputs)) and all(is_intact)

    def pending(self) -> list[Step]:
        """The steps that must run for the results to be complete, each after its inputs."""
        return self._needed_for(self.steps[-1:])

    def due(self) -> dict[Job, list[Step]]:
        """What each job would have to run if it were asked for. A finished job is left out."""
        due: dict[Job, list[Step]] = {}
        for step in self._needed_for(s for s in self.steps if not s.stage.is_temporary):
            due.setdefault(step.job, []).append(step)
        return due

    def jobs_to_run(self, due: dict[Job, list[Step]]) -> list[Job]:
        """For the report. A job runs all its due steps, so it may need more than `pending` does."""
        needed = self.with_sources([self.steps[-1].job], {s for own in due.values() for s in own})
        return [job for job in self.jobs if job in needed and job in due]

    def with_sources(self, jobs: Iterable[Job], among: set[Step] | None = None) -> set[Job]:
        """These jobs, and all that they rest on by way of the steps `among`, or of any."""
        among = set(self.steps) if among is None else among
        waiting = list(found := set(jobs))
        while waiting:
            steps = among.intersection(waiting.pop().steps)
            new = {source.job for step in steps for source in step.inputs if source in among}
            waiting += new - found
            found |= new
        return found

    def _needed_for(self, wanted: Iterable[Step]) -> list[Step]:
        done, needed, pending = self.done(), set(wanted), []
        for step in reversed(self.steps):
            if step in needed and step not in done:
                pending.append(step)
                needed.update(step.inputs)
        return pending[::-1]

    def stale(self) -> list[Path]:
        """What earlier settings, data or code left in the cache, and this plan will never read."""
        return list(tidy.stale(self.folder, self.jobs, input_files(self.resolved)[0]))

    def remarks(self) -> Iterator[str]:
        """What a user should hear before the work starts."""
        yield from (f"Left out {name}: {why}" for name, why in self.resolved.dropped)
        yield from (f"Note: {note}" for note in self.resolved.notes)
        if others := self.other_versions():
            listed = "; ".join(f"{name} {versions}" for name, versions in sorted(others.items()))
            yield (
                "Note: The cache was filled by other versions than those installed here "
                f"({listed}). `--forceall` computes everything again."
            )

    def other_versions(self) -> dict[str, str]:
        """The libraries of which other versions than the installed ones have filled the cache."""
        noted, changed = ledger.noted_versions(self.folder), {}
        for name in noted.keys() & LIBRARIES.values():
            installed = next(iter(metadata.distributions(name=name)), None)
            if installed and noted[name] != installed.version:
                changed[name] = noted[name]
        return changed

    @contextmanager
    def started(self) -> Iterator[None]:
        """Keep the results folder to this plan, and clear up after any run that was cut short."""
        with guard.exclusive(self.folder):
            guard.refuse_other_study(self.record)  # One may have ended since this was planned.
            if tidy.is_of_format_1(self.folder):
                self.force(lambda job: True)
            if self._forced:
                self._forget_forced()
            tidy.before_run(self.folder, self.steps, self.pending())
            self.record.last_outputs = [step.output for step in self.steps[-2:]]
            last = ledger.read_record(ledger.plan_path(self.folder))
            if last.get("last_outputs") != self.record.last_outputs:
                ledger.withdraw_single_maps(self.folder)
            write_whole(ledger.plan_path(self.folder), self.record.model_dump_json())
            tools = ("boldproof", "snakemake")
            ledger.note_versions(self.folder, {name: metadata.version(name) for name in tools})
            yield

    def _forget_forced(self) -> None:
        """With them go their rules' older outputs, which would come back with earlier settings."""
        rules, is_all = {s.job.rule for s in self._forced}, len(self._forced) == len(self.steps)
        for rule in rules & {"publish", "report"}:
            tidy.remove([*self.folder.glob(f"work/{rule}/*"), *self.folder.glob(f"logs/{rule}/*")])
        tidy.remove(self.folder / step.output for step in self._forced)
        tidy.remove(path for path in self.stale() if is_all or path.parent.name in rules)
        tidy.remove([self.folder / "work" / "versions"] if is_all else [])
        self._forced.clear()

    def write_jobs(self, due: dict[Job, list[Step]]) -> None:
        """Tell each job that is due its steps, and bring the others' listings up to date."""
        for job in self.jobs:
            kept = (step for step in job.steps if not step.stage.is_temporary)
            listing = {step.label: step.output for step in kept}
            if job not in due:
                path = self.folder / job.listing
                if not path.exists() or ledger.read_record(path) != listing:
                    ledger.write_json(path, listing)
                continue
            tidy.remove([self.folder / job.listing, self.folder / job.log])
            content = {
                "steps": [describe(step, self.folder, self.resolved.stamps) for step in due[job]],
                "temporary": job.temporary if len(listing) < len(job.steps) else None,
                "listing": listing,
                "warm_up": sorted({step.stage.warm_up for step in due[job] if step.stage.warm_up}),
            }
            write_whole(
                job_file(self.folder, job.rule, job.name),
                gzip.compress(json.dumps(content).encode(), compresslevel=1),
            )


def plan_study(study: Study, origin: Origin | None = None, *, hurry: bool = False) -> Plan:
    """The study's plan. Nothing is written but a simulated dataset."""
    folder = absolute(study.output)
    ledger.refuse_foreign_folder(folder)
    last = Record.last_in(folder)
    record = resolve_once(study.model_copy(update={"output": folder}), last, hurry=hurry)
    file, overrides, command = origin or Origin(command="run_in_process(study)")
    environments = last.environments if last else {}
    record = record.model_copy(
        update={
            "origin": file,
            "overrides": list(overrides),
            "command": command,
            "environments": environments,
        }
    )
    guard.refuse_folder_among_inputs(record.resolved)
    guard.refuse_other_study(record)
    return Plan(record)


def run_in_process(study: Study, *, report: bool = True) -> Plan:
    """Run a study's steps one after another without Snakemake: quicker, for a small study."""
    run_plan(plan := plan_study(study), report=report)
    return plan


def run_plan(
    plan: Plan, *, report: bool, follow: Callable[[list[Step]], Iterator[Step]] = iter
) -> None:
    """`follow` yields the steps, and so learns when each starts."""
    last = plan.steps[-1]
    with caches_beside(plan.folder), plan.started(), one_blas_thread(), ExitStack() as afterwards:
        afterwards.callback(reads.forget)
        worker = Worker(plan.folder)
        pending = [step for step in plan.pending() if report or step is not last]
        last_reader = {source: step for step in pending for source in step.inputs}
        for step in follow(pending):
            worker.run(Call(**describe(step, plan.folder, plan.resolved.stamps)))
            for source in step.inputs:
                if source.stage.is_temporary and last_reader[source] is step:
                    with suppress(PermissionError):  # Windows keeps one that is still mapped.
                        (plan.folder / source.output).unlink()
        tidy.remove(plan.folder.glob(tidy.TEMPORARY))
