"""How Snakemake was started. Its `workflow` object has no public API, so only this reads it."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from boldproof.planning.layers import only_looks


@dataclass(frozen=True)
class Invocation:
    workflow: Any

    @property
    def is_job(self) -> bool:
        """Whether this Snakemake runs part of another's workflow, as on a cluster node."""
        return not self.workflow.is_main_process

    @property
    def is_module(self) -> bool:
        """Whether a user's Snakefile has imported this one."""
        return not self.workflow.modifier.is_main_snakefile()

    @property
    def is_local(self) -> bool:
        return bool(self.workflow.local_exec) and not self.is_job

    @property
    def only_looks(self) -> bool:
        return bool(self.workflow.output_settings.dryrun) or only_looks(sys.argv[1:])

    @property
    def wants_every_job(self) -> bool:
        """Whether the workflow is being drawn, or finished jobs may be forced to run again."""
        asked = self.workflow.dag_settings
        is_drawn = self.workflow.executor_plugin is None
        return is_drawn or bool(asked.forceall or asked.forcerun or asked.forcetargets)

    @property
    def job_names(self) -> set[str | None]:
        """In a job, the `name` wildcard of each step to run, and None for a rule without one."""
        return {job.wildcards_dict.get("name") for job in self.workflow.dag_settings.target_jobs}

    @property
    def config_files(self) -> list[Path]:
        return [Path(file) for file in self.workflow.config_settings.configfiles]

    @property
    def config_assignments(self) -> list[str]:
        return list(self.workflow.config_settings.config_args or ())

    @property
    def uses_conda(self) -> bool:
        return "conda" in map(str, self.workflow.deployment_settings.deployment_method)

    @property
    def offers_gpus(self) -> bool:
        return "gpu" in dict(self.workflow.resource_settings.resources.items())
