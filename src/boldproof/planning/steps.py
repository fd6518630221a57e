"""Steps, whose outputs are named after all that they rest on, and the jobs that batch them."""

import json
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from boldproof.analyses.part import JOB_SECONDS
from boldproof.imports import top_package
from boldproof.names import digest, file_stem
from boldproof.stages.stage import Cost, Made, Output, Size, Stage

START = Cost(seconds=0.7, memory=250e6, disk=0)
START_WITH_TENSORFLOW = Cost(seconds=4.5, memory=1100e6, disk=0)


@dataclass(eq=False, slots=True)
class Step:
    """One call of a stage. Outputs are written atomically, so one that exists is current."""

    stage: Stage[Any]
    label: str
    output: str
    """Its path in the results folder, which holds a digest of the arguments and the code."""
    inputs: list["Step"]
    cost: Cost
    job: "Job"


@dataclass(eq=False, slots=True)
class Job:
    """The steps that one process runs for a rule. Its name holds the rule's wildcards."""

    rule: str
    name: str
    wildcards: dict[str, str]
    steps: list[Step] = field(default_factory=list)
    seconds: float = 0

    @property
    def listing(self) -> str:
        """The file that names its steps' outputs, which is Snakemake's output."""
        return f"work/{self.rule}/{self.name}.json"

    @property
    def temporary(self) -> str:
        """The folder of those outputs that are deleted once they have been used."""
        return f"work/{self.rule}/{self.name}.tmp"

    @property
    def log(self) -> str:
        return f"logs/{self.rule}/{self.name}.log"

    @property
    def sources(self) -> set["Job"]:
        """The other jobs whose outputs it reads."""
        return {source.job for step in self.steps for source in step.inputs} - {self}

    @property
    def needs_tensorflow(self) -> bool:
        return any(step.stage.needs_tensorflow for step in self.steps)

    def cost(self, steps: list[Step]) -> Cost:
        """Of running these of its steps."""
        start = START_WITH_TENSORFLOW if self.needs_tensorflow else START
        return Cost(
            seconds=start.seconds + sum(step.cost.seconds for step in steps),
            memory=start.memory + max((step.cost.memory for step in steps), default=0),
            disk=sum(step.cost.disk for step in steps),
        )


@dataclass(frozen=True)
class Batch:
    """Steps that should share a job, if they are of one rule and do not take too long."""

    wildcards: dict[str, str]
    key: Hashable = None
    """Tells it from other batches with these wildcards."""


class Steps:
    """Collects a study's steps, each after its inputs."""

    def __init__(self, folder: Path, stamps: Mapping[str, str], job_seconds: float) -> None:
        self.steps: dict[str, Step] = {}
        self.jobs: list[Job] = []
        self._folder, self._stamps, self._job_seconds = folder, stamps, job_seconds
        self._by_output: dict[str, Step] = {}
        self._outputs: dict[Step, Any] = {}
        self._parts: dict[tuple[str, str], list[tuple[Hashable, Job]]] = {}
        self._identities: dict[int, tuple[object, str, list[Step]]] = {}

    def add(
        self, stage: Stage[Made], size: Size, batch: Batch, alone: bool = False, **entities: object
    ) -> Made:
        """The output that `stage` will make. An equal step that is there already serves for it.

        `entities` tell the step from the others of its job, which it has to itself if `alone`.
        """
        kind = type(stage)
        code = [self._stamps[name] for name in (kind.__module__, *stage.code)]
        identity, inputs = self._identify([code, _arguments(stage)])
        name = f"{kind.__name__}-{identity}{kind.output_type().suffix}"
        if name not in self.steps:
            cost = stage.cost(size)
            job = self._job(stage, batch, cost.seconds, alone)
            folder = job.temporary if stage.is_temporary else f"work/{stage.rule}"
            label = f"{kind.__name__} {file_stem(**{**batch.wildcards, **entities})}".strip()
            step = self.steps[name] = Step(stage, label, f"{folder}/{name}", inputs, cost, job)
            job.steps.append(step)
            self._outputs[step] = kind.output_type().at(path := f"{self._folder}/{step.output}")
            self._by_output[path] = step
        output: Made = self._outputs[self.steps[name]]
        return output

    def _job(self, stage: Stage[Any], batch: Batch, seconds: float, alone: bool) -> Job:
        rule, stem = stage.rule, file_stem(**batch.wildcards) or "results"
        may_be_short = stage.suits_short_jobs and not stage.needs_tensorflow  # which starts slowly
        longest = self._job_seconds if may_be_short else max(self._job_seconds, JOB_SECONDS)
        parts = self._parts.setdefault((rule, stem), [])
        job = next((job for key, job in reversed(parts) if key == batch.key), None)
        if not job or alone or (batch.wildcards and job.seconds + seconds > longest):
            job = Job(rule, f"{stem}_part-{len(parts) + 1}" if parts else stem, batch.wildcards)
            parts.append((batch.key, job))
            self.jobs.append(job)
        job.seconds += seconds
        return job

    def _identify(self, value: object) -> tuple[str, list[Step]]:
        """A digest of `value` that no folder's place enters, and the steps that it refers to."""
        inputs: dict[Step, None] = {}

        def identify(part: Any) -> Any:
            if isinstance(part, Output):
                inputs[step := self._by_output[part.location]] = None
                return step.output.rpartition("/")[2]
            if isinstance(part, Path):
                return self._stamps.get(str(part), str(part))
            if not (isinstance(part, BaseModel) or is_dataclass(part)):
                return to_jsonable_python(part)
            if id(part) not in self._identities:  # Many steps share one source or one error.
                self._identities[id(part)] = (part, *self._identify(_arguments(part)))
            _, identity, steps = self._identities[id(part)]
            inputs.update(dict.fromkeys(steps))
            return identity

        return digest(json.dumps(value, default=identify)), list(inputs)


def _arguments(value: Any) -> dict[str, Any]:
    if isinstance(value, BaseModel):
        return value.model_dump()
    return {field.name: getattr(value, field.name) for field in fields(value)}


def describe(step: Step, folder: Path, stamps: Mapping[str, str]) -> dict[str, Any]:
    """The step as a `worker.Call`'s fields."""
    files: dict[str, None] = {}

    def spell(part: Any) -> Any:
        if isinstance(part, Output):
            return part.location
        if isinstance(part, Path):
            files[str(part)] = None
        is_nested = isinstance(part, BaseModel) or is_dataclass(part)
        return _arguments(part) if is_nested else to_jsonable_python(part)

    kind = type(step.stage)
    return {
        "label": step.label,
        "stage": f"{kind.__module__}:{kind.__name__}",
        "arguments": json.loads(json.dumps(step.stage, default=spell)),
        "output": f"{folder}/{step.output}",
        "files": list(files),
        "code": {
            path: stamps[path] for path in step.stage.code if top_package(path) != "boldproof"
        },
    }
