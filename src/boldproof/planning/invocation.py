"""How Snakemake was started. Its `workflow` object has no stable API, so only this reads it."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from boldproof.config.study import Study, parse_study
from boldproof.planning.layers import Origin, read_layers

if TYPE_CHECKING:
    from boldproof.planning.plan import Plan


def apply_flags(plan: "Plan", flags: Any, uses_conda: bool) -> None:
    """`flags` are Snakemake's parsed arguments, or its settings of the same names."""
    forces_targets = getattr(flags, "force", False) or getattr(flags, "forcetargets", False)
    forced = {*(flags.forcerun or ()), *(flags.targets if forces_targets else ())}
    if flags.forceall or forced:
        files = {os.path.abspath(name) for name in forced}  # noqa: PTH100
        plan.force(
            lambda job: (
                flags.forceall
                or _names(forced, job.rule)
                or str(plan.folder / job.listing) in files
                or (job.rule == "report" and str(plan.report) in files)
            )
        )
    if uses_conda:
        plan.use_conda()


def _names(names: Collection[object], rule: str) -> bool:
    """A workflow that imports this one as a module gives its rules a prefix."""
    return any(str(name).rpartition("_")[2] == rule for name in names)


@dataclass(frozen=True)
class Invocation:
    workflow: Any

    @property
    def is_job(self) -> bool:
        """Whether this Snakemake runs one job of another's workflow, as on a cluster node."""
        return not self.workflow.is_main_process

    @property
    def only_describes(self) -> bool:
        """As with `--dag` or `--report`. It is known only once the Snakefile has been read."""
        return self.workflow.executor_plugin is None

    @property
    def executes(self) -> bool:
        return not self.only_describes and not self.workflow.dryrun

    @property
    def runs_jobs_here(self) -> bool:
        """On this machine, and with this Python."""
        deploys = self.workflow.deployment_settings.deployment_method
        return self.executes and bool(self.workflow.local_exec) and not deploys

    @property
    def flags(self) -> Any:
        return self.workflow.dag_settings

    @property
    def uses_conda(self) -> bool:
        return "conda" in map(str, self.workflow.deployment_settings.deployment_method)

    @property
    def offers_gpus(self) -> bool:
        return "gpu" in dict(self.workflow.resource_settings.resources.items())

    @property
    def wants_memory_per_cpu(self) -> bool:
        """Whether the site asks for memory that way, which SLURM's plugin puts before `mem_mb`."""
        defaults = self.workflow.resource_settings.default_resources
        return bool(defaults) and "mem_mb_per_cpu" in dict(defaults.items())

    def read_study(self, config: Mapping[str, Any]) -> tuple[Study, Origin]:
        """From the files behind `config` where it can, as Snakemake reads subject 010 as 8."""
        from snakemake.common.configfile import load_configfile
        from snakemake.utils import update_config

        settings = self.workflow.config_settings
        typed = list(settings.configfiles)
        files = [*map(Path, self.workflow.configfiles[len(typed) :]), *typed]
        from_files: dict[str, Any] = {}
        for layer in (*(load_configfile(str(file)) for file in files), settings.overwrite_config):
            update_config(from_files, layer)
        if config == from_files and (config or self.workflow.modifier.is_main_snakefile()):
            return read_layers(files, settings.config_args or ())
        return parse_study(config, "The workflow's config"), Origin()
