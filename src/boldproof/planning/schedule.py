"""All that Snakemake is told of a plan: its jobs' files and needs, and not their steps."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pydantic import BaseModel

from boldproof.files import write_whole
from boldproof.ledger import RECORDS

if TYPE_CHECKING:
    from boldproof.planning.plan import Plan

SCHEDULE_VARIABLE = "BOLDPROOF_SCHEDULE"
"""The file in which `boldproof run` hands its schedule to Snakemake."""


@dataclass(frozen=True, slots=True)
class Entry:
    """One job."""

    order: int
    is_due: bool
    inputs: list[str]
    """What jobs that are due make for it."""
    upstream: list[str]
    """The listings of all the jobs that it rests on."""
    seconds: float
    memory: float
    needs_tensorflow: bool


class Schedule(BaseModel):
    folder: Path
    root: Path
    """The working directory."""
    jobs: dict[str, Entry]
    """By their listings, in the order that keeps the fewest samples on disk."""
    pending: list[str]
    """Those that run for the report, in that order."""
    nonce: str
    """Snakemake ignores the date of an input whose content it has seen before."""

    @classmethod
    def of(cls, plan: "Plan", *, write_jobs: bool) -> Self:
        due, jobs = plan.due(), {}
        if write_jobs:
            plan.write_jobs(due)
        waiting = {step for steps in due.values() for step in steps}
        for order, job in enumerate(plan.jobs):
            steps = due.get(job, [])
            sources = [s for step in steps for s in step.inputs if s in waiting and s.job != job]
            inputs = [source.job.listing for source in sources]
            inputs += [source.job.temporary for source in sources if source.stage.is_temporary]
            seconds, memory, _ = job.cost(steps)
            jobs[job.listing] = Entry(
                order=order,
                is_due=bool(steps),
                inputs=list(dict.fromkeys(inputs)),
                upstream=sorted(source.listing for source in job.sources),
                seconds=seconds,
                memory=memory,
                needs_tensorflow=job.needs_tensorflow,
            )
        return cls(
            folder=plan.folder,
            root=plan.record.root,
            jobs=jobs,
            pending=[job.listing for job in plan.jobs_to_run(due)],
            nonce=os.urandom(8).hex(),
        )

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.model_validate_json(path.read_bytes())

    def write(self, path: Path) -> None:
        write_whole(path, self.model_dump_json())


def schedule_path(folder: Path) -> Path:
    return folder / RECORDS / "schedule.json"
