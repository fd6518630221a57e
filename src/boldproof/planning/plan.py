"""What is left to do, for Snakemake or for one process."""

import importlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from importlib import metadata
from pathlib import Path

from boldproof.config.study import Study
from boldproof.files import atomic
from boldproof.jobs import bookkeeping
from boldproof.jobs.surroundings import find_caches_a_home
from boldproof.planning import guard
from boldproof.planning.cache import tidy
from boldproof.planning.cache.record import Record, input_files, resolve_once
from boldproof.planning.resolving.resolved import RULES
from boldproof.planning.steps.costs import refuse_oversize
from boldproof.planning.steps.graph import Graph
from boldproof.planning.steps.step import Step
from boldproof.results.tables import COLUMNS


class Plan:
    """A study's steps, each after its inputs."""

    def __init__(self, record: Record) -> None:
        self.record, self.resolved = record, record.resolved
        self.folder = self.resolved.study.output
        self.report = self.folder / "report.html"

    @cached_property
    def steps(self) -> list[Step]:
        return Graph(self.resolved).steps

    def products(self, step: Step) -> list[str]:
        """The step's output, then the files with fixed names that it writes for users."""
        names = [f"work/{step.rule}/{step.file_name}"]
        if step.rule == "publish":
            return [*names, *(f"{table}.tsv" for table in COLUMNS), "provenance.json"]
        return [*names, self.report.name] if step.rule == "report" else names

    def log(self, step: Step) -> Path:
        return self.folder / "logs" / step.rule / f"{step.file_name}.log"

    def done(self) -> set[Step]:
        """The steps whose outputs exist. The page counts only while all that it shows does."""
        present = {rule: _names_in(self.folder / "work" / rule) for rule in RULES}
        done = {step for step in self.steps if step.file_name in present[step.rule]}
        publish, report = self.steps[-2:]
        if publish not in done or bookkeeping.lacks_any(self.folder, "publish"):
            return done - {publish, report}
        return done - {report} if bookkeeping.lacks_any(self.folder, "report") else done

    def pending(self) -> list[Step]:
        """The steps that must run for the results to be complete, each after its inputs."""
        done, needed, pending = self.done(), {self.steps[-1]}, []
        for step in reversed(self.steps):
            if step in needed and step not in done:
                pending.append(step)
                needed.update(step.inputs)
        return pending[::-1]

    def stale(self) -> list[Path]:
        """What earlier settings, data or code left in the cache, and this plan will never read."""
        return list(tidy.stale(self.folder, self.steps, input_files(self.resolved)[0]))

    @contextmanager
    def started(self) -> Iterator[None]:
        """Keep the results folder to this plan, and clear up after any run that was cut short."""
        with guard.exclusive(self.folder):
            tidy.before_run(self.folder, self.steps, self.pending())
            with atomic(bookkeeping.plan_path(self.folder)) as partial:
                partial.write_text(self.record.model_dump_json(), "utf-8")
            tools = ("boldproof", "snakemake")
            bookkeeping.note_versions(self.folder, {name: metadata.version(name) for name in tools})
            yield


def _names_in(folder: Path) -> set[str]:
    return set(os.listdir(folder)) if folder.is_dir() else set()  # noqa: PTH208


def plan_study(study: Study, origin: Path | None = None, *, hurry: bool = False) -> Plan:
    """The plan of the study in the file `origin`. Nothing is written but a simulated dataset."""
    folder = guard.absolute(study.output)
    guard.refuse_foreign_folder(folder)
    last = Record.last_in(folder)
    record = resolve_once(study.model_copy(update={"output": folder}), last, hurry=hurry)
    record = record.model_copy(update={"origin": origin and guard.absolute(origin)})
    refuse_oversize(record.resolved)
    guard.refuse_folder_among_inputs(record.resolved)
    guard.refuse_other_study(record, last)
    return Plan(record)


def run_in_process(study: Study, *, report: bool = True) -> Plan:
    """Run a study's steps one after another without Snakemake: quicker, for a small study."""
    from boldproof.jobs.running import run_job

    plan = plan_study(study)
    find_caches_a_home(plan.folder)
    with plan.started():
        pending = [step for step in plan.pending() if report or step.rule != "report"]
        last_reader = {source: step for step in pending for source in step.inputs}
        for step in pending:
            run_job(importlib.import_module(f"boldproof.stages.{step.rule}").run, step.job())
            for source in step.inputs:
                if source.rule == "inject" and last_reader[source] is step:
                    source.output.unlink()
    return plan
