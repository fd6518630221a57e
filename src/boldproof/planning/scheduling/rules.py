"""What the Snakefile's rules ask of a plan."""

import gc
import inspect
import math
import os
import re
import sys
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from boldproof.planning.cache.code import PACKAGE
from boldproof.planning.layers import WORKFLOW
from boldproof.planning.scheduling.groups import group_steps
from boldproof.planning.scheduling.handover import find_plan
from boldproof.planning.scheduling.invocation import Invocation
from boldproof.planning.steps.costs import Costs
from boldproof.planning.steps.step import Step, digest

# The estimates may fall short, and a cluster kills a job that outgrows its request.
MEMORY_MARGIN, TIME_MARGIN, LEAST_MINUTES = 1.5, 4, 2


class Rules:
    """The files, job and needs of each rule, as functions of the wildcard `name`."""

    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        # Else a large study spends much of its planning in searching its own jobs for garbage.
        gc.set_threshold(100_000, 50, 100)
        self._snakemake = Invocation(workflow)
        self.plan = find_plan(self._snakemake, config)
        self._folder = _plain_name(self.plan.folder)
        self._steps = {(step.rule, step.file_name): step for step in self.plan.steps}
        self._steps |= {(step.rule, ""): step for step in self.plan.steps[-2:]}
        self._order = {step: position for position, step in enumerate(self.plan.steps)}
        self._costs = Costs(self.plan.resolved, self.plan.steps)

    def targets(self) -> list[str]:
        return [*self.products("publish"), *self.products("report")]

    def products(self, rule: str) -> list[str]:
        return self._products(self._steps[rule, ""])

    def output(self, rule: str) -> str:
        return f"{self._folder}/work/{rule}/{{name}}"

    def log(self, rule: str) -> str:
        only = self._steps.get((rule, ""))
        return f"{self._folder}/logs/{rule}/{only.file_name if only else '{name}'}.log"

    def command(self, rule: str) -> Callable[..., list[str]]:
        """Under conda, `python` is the environment's, and sees no package of the user's home."""
        python = ["python", "-s"] if self._snakemake.uses_conda else [sys.executable]
        scripts = [WORKFLOW / "scripts" / f"{name}.py" for name in ("launch", rule)]
        paths = [*scripts, PACKAGE, self.plan.record.root, self.plan.folder]
        command = [*python, "-P", *map(str, paths)]
        return _signed(lambda wildcards: command)

    def inputs(self, rule: str) -> Callable[..., list[str]]:
        return self._for_each(rule, self._inputs)

    def job(self, rule: str) -> Callable[..., str]:
        return self._for_each(rule, Step.job)

    def environment(self, rule: str) -> str | Callable[..., str]:
        base, networks = (str(WORKFLOW / "envs" / f"{name}.yaml") for name in ("base", "networks"))
        if not any(model.needs_tensorflow for model in self.plan.resolved.models):
            return base
        return self._for_each(rule, lambda s: networks if self._costs.uses_tensorflow(s) else base)

    def priority(self, rule: str) -> Callable[..., int]:
        """The plan's order finishes with one matrix before it makes the next."""
        return self._for_each(rule, lambda step: -self._order[step])

    def group(self, rule: str) -> Callable[..., str | None]:
        return self._for_each(rule, lambda step: self._groups.get(step))

    def memory(self, rule: str) -> Callable[..., int]:
        """Megabytes, doubled at each retry."""
        need = self._for_each(rule, lambda step: MEMORY_MARGIN * self._costs[step].memory / 1e6)
        return _signed(lambda wildcards, attempt: math.ceil(need(wildcards)) * 2 ** (attempt - 1))

    def runtime(self, rule: str) -> Callable[..., int]:
        """Minutes, trebled at each retry."""
        need = self._for_each(
            rule, lambda step: LEAST_MINUTES + TIME_MARGIN * self._costs[step].seconds / 60
        )
        return _signed(lambda wildcards, attempt: math.ceil(need(wildcards)) * 3 ** (attempt - 1))

    def gpus(self, rule: str) -> Callable[..., int]:
        """A network takes a GPU if `--resources gpu=N` offers any."""
        is_offered = self._snakemake.offers_gpus
        return self._for_each(
            rule, lambda step: int(is_offered and self._costs.uses_tensorflow(step))
        )

    def _for_each(self, rule: str, describe: Callable[[Step], Any]) -> Callable[..., Any]:
        return _signed(lambda wildcards: describe(self._steps[rule, wildcards.get("name") or ""]))

    def _products(self, step: Step) -> list[str]:
        return [f"{self._folder}/{name}" for name in self.plan.products(step)]

    def _inputs(self, step: Step) -> list[str]:
        """A finished step names an input that nothing can make, so Snakemake takes it as it is.

        Its output is current by its name. Snakemake would run it again whenever one of its deleted
        inputs had to be remade for another step.
        """
        if step in self._finished:
            return [f"{self._folder}/work/finished"]
        return [path for source in step.inputs for path in self._products(source)]

    @cached_property
    def _finished(self) -> set[Step]:
        """None is hidden from a drawing of the workflow, or from a run that is forced."""
        if self._snakemake.is_job:
            given = self._snakemake.job_names
            done = self.plan.done().difference(self.plan.steps[-2:] if None in given else ())
            return {step for step in done if step.file_name not in given}
        return set() if self._snakemake.wants_every_job else self.plan.done()

    @cached_property
    def _groups(self) -> dict[Step, str]:
        return {} if self._snakemake.is_local else group_steps(self.plan.steps, self._costs)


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
