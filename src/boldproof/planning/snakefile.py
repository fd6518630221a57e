"""What the Snakefile asks of a plan. Snakemake's objects are passed in, never imported."""

import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from boldproof.config.reading import read_settings
from boldproof.config.study import parse_study
from boldproof.errors import InputError
from boldproof.planning.code import PACKAGE
from boldproof.planning.plan import Plan, plan_study
from boldproof.planning.step import Step

# A wheel carries the workflow inside the package. A checkout has it at its root.
WORKFLOW = PACKAGE / "_workflow" if (PACKAGE / "_workflow").is_dir() else PACKAGE.parents[1]


def load_plan(files: Sequence[Path], overrides: Mapping[str, Any]) -> Plan:
    """The plan of the study in `files`, each on top of the last. Bad input ends the process."""
    try:
        given: dict[str, Any] = {}
        for layer in (*map(read_settings, map(Path, files)), overrides):
            given = _merge(given, layer)
        return plan_study(parse_study(given, " + ".join(map(str, files))))
    except InputError as error:
        sys.exit(str(error))


def _merge(below: Any, above: Any) -> Any:
    if not (isinstance(below, Mapping) and isinstance(above, Mapping)):
        return above
    return {**below, **{key: _merge(below.get(key), value) for key, value in above.items()}}


class Rules:
    """The files and the job of each rule, as functions of the wildcard `name`."""

    def __init__(self, plan: Plan, *, is_forced: Callable[[], bool]) -> None:
        self.plan, self._is_forced = plan, is_forced

    def targets(self) -> list[str]:
        return [str(path) for step in self.plan.steps[-2:] for path in self.plan.products(step)]

    def output(self, rule: str) -> str:
        return f"{self.plan.folder}/work/{rule}/{{name}}"

    def products(self, rule: str) -> list[str]:
        return [str(path) for path in self.plan.products(self._only(rule))]

    def log(self, rule: str, name: str = "{name}") -> str:
        return f"{self.plan.folder}/logs/{rule}/{name}.log"

    def inputs(self, rule: str) -> Callable[[Any], list[str]]:
        return lambda wildcards: self._inputs(self._step(rule, wildcards))

    def job(self, rule: str) -> Callable[[Any], str]:
        return lambda wildcards: self._step(rule, wildcards).job()

    def _inputs(self, step: Step) -> list[str]:
        """A finished step names an input that nothing can make, so Snakemake takes it as it is.

        Its output is current by its name. Snakemake would run it again whenever one of its deleted
        inputs had to be remade for another step, or after a crash that it did not see the end of.
        """
        if not self._is_forced() and self.plan.is_done(step):
            return [f"{self.plan.folder}/work/finished"]
        return [str(path) for source in step.inputs for path in self.plan.products(source)]

    def _step(self, rule: str, wildcards: Any) -> Step:
        name = wildcards.get("name")
        return self.plan.step(rule, name) if name else self._only(rule)

    def _only(self, rule: str) -> Step:
        return next(step for step in reversed(self.plan.steps) if step.rule == rule)
