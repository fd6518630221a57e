"""What the Snakefile asks of a plan. Snakemake's objects are passed in, never imported."""

import gc
import inspect
import math
import os
import re
import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

from boldproof.config.study import Study, parse_study
from boldproof.errors import InputError
from boldproof.planning.cache import Record
from boldproof.planning.code import PACKAGE
from boldproof.planning.costs import Costs
from boldproof.planning.groups import group_steps
from boldproof.planning.guard import absolute
from boldproof.planning.plan import Plan, plan_study
from boldproof.planning.reading import DEMO, WORKFLOW, only_looks, read_layers
from boldproof.planning.step import Step, digest
from boldproof.stages.records import plan_path
from boldproof.stages.surroundings import exit_with_parent, find_caches_a_home

PLAN_VARIABLE = "BOLDPROOF_PLAN"
# The estimates may fall short, and a cluster kills a job that outgrows its request.
MEMORY_MARGIN, TIME_MARGIN, LEAST_MINUTES = 1.5, 4, 2

_until_exit = ExitStack()
_plans: dict[str, Plan] = {}


def find_plan(workflow: Any, config: Mapping[str, Any]) -> Plan:
    """The plan that this Snakemake process is to follow. Bad input ends the process."""
    try:
        if not workflow.is_main_process:
            return _submitting_plan(workflow, config)
        if handed := os.environ.get(PLAN_VARIABLE):
            exit_with_parent()
            return _saved_plan(Path(handed))
        return _own_plan(workflow, config)
    except (InputError, OSError) as error:
        sys.exit(str(error))


def _submitting_plan(workflow: Any, config: Mapping[str, Any]) -> Plan:
    """A cluster job reads the Snakefile again, perhaps after the study has been edited."""
    path = os.environ.get(PLAN_VARIABLE)
    plan = _saved_plan(Path(path or plan_path(absolute(_read_study(workflow, config)[0].output))))
    find_caches_a_home(plan.folder)  # for the Snakemake that SLURM's plugin starts from this one
    return plan


def _own_plan(workflow: Any, config: Mapping[str, Any]) -> Plan:
    study, origin = _read_study(workflow, config)
    if (key := study.model_dump_json()) not in _plans:  # Each `use rule` reads a module again.
        _plans[key] = plan_study(study, origin)
        if not (workflow.output_settings.dryrun or only_looks(sys.argv[1:])):
            _until_exit.enter_context(_plans[key].started())
    return _plans[key]


def _read_study(workflow: Any, config: Mapping[str, Any]) -> tuple[Study, Path | None]:
    if not workflow.modifier.is_main_snakefile():
        return parse_study(config, "The module's config"), None
    files = [Path(file) for file in workflow.config_settings.configfiles]
    return read_layers(files, workflow.config_settings.config_args or ()), (files or [DEMO])[0]


def _saved_plan(path: Path) -> Plan:
    return Plan(Record.model_validate_json(path.read_bytes()))


class Rules:
    """The files, job and needs of each rule, as functions of the wildcard `name`."""

    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        # Else a large study spends much of its planning in searching its own jobs for garbage.
        gc.set_threshold(100_000, 50, 100)
        self.plan, self._workflow = find_plan(workflow, config), workflow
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
        methods = map(str, self._workflow.deployment_settings.deployment_method)
        python = ["python", "-s"] if "conda" in methods else [sys.executable]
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
        is_offered = "gpu" in dict(self._workflow.resource_settings.resources.items())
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
        workflow, asked = self._workflow, self._workflow.dag_settings
        if not workflow.is_main_process:
            given = {job.wildcards_dict.get("name") for job in asked.target_jobs}
            done = self.plan.done().difference(self.plan.steps[-2:] if None in given else ())
            return {step for step in done if step.file_name not in given}
        if workflow.executor_plugin is None:
            return set()
        return set() if asked.forceall or asked.forcerun or asked.forcetargets else self.plan.done()

    @cached_property
    def _groups(self) -> dict[Step, str]:
        is_local = self._workflow.local_exec and self._workflow.is_main_process
        return {} if is_local else group_steps(self.plan.steps, self._costs)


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
