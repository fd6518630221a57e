"""What is left to do, for Snakemake or for one process."""

import importlib
from pathlib import Path

from boldproof.config.study import Study
from boldproof.planning.cache import resolve_once
from boldproof.planning.graph import Graph
from boldproof.planning.resolved import Resolved
from boldproof.planning.step import Step
from boldproof.results.tables import COLUMNS


class Plan:
    """A study's steps, each after its inputs."""

    def __init__(self, resolved: Resolved) -> None:
        self.resolved = resolved
        self.folder = resolved.study.output
        self.steps = Graph(resolved).steps
        self._by_output = {(step.rule, step.output.name): step for step in self.steps}

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    def step(self, rule: str, name: str) -> Step:
        return self._by_output[rule, name]

    def products(self, step: Step) -> list[Path]:
        """The step's output, then the files with fixed names that it writes for users."""
        published = [f"{table}.tsv" for table in COLUMNS] + ["provenance.json"]
        names = {"publish": published, "report": [self.report.name]}.get(step.rule, [])
        return [step.output, *(self.folder / name for name in names)]

    def is_done(self, step: Step) -> bool:
        return all(path.exists() for path in self.products(step))

    def pending(self) -> list[Step]:
        """The steps that must run for the results to be complete, each after its inputs."""
        needed, pending = set(self.steps[-2:]), []
        for step in reversed(self.steps):
            if step in needed and not self.is_done(step):
                pending.append(step)
                needed.update(step.inputs)
        if pending and pending[0].rule != "report":
            pending.insert(0, self.steps[-1])  # Publishing withdraws the report.
        return pending[::-1]


def plan_study(study: Study) -> Plan:
    return Plan(resolve_once(study))


def run_in_process(study: Study, *, report: bool = True) -> Plan:
    """Run a study's steps one after another without Snakemake: quicker, for a small study."""
    from boldproof.stages.job import run_job

    plan = plan_study(study)
    for step in plan.pending():
        if report or step.rule != "report":
            run_job(importlib.import_module(f"boldproof.stages.{step.rule}").run, step.job())
    return plan
