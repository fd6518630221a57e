"""How Snakemake was started. Its `workflow` object has no stable API, so only this reads it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from boldproof.config.study import Study, parse_study
from boldproof.planning.layers import Origin, read_layers

if TYPE_CHECKING:
    from boldproof.planning.plan import Plan
    from boldproof.planning.steps import Job


def forced_by(flags: Any) -> set[str]:
    """The rules and files that are forced, in Snakemake's parsed arguments or its settings."""
    forces_targets = getattr(flags, "force", False) or getattr(flags, "forcetargets", False)
    return set(map(str, (*(flags.forcerun or ()), *(flags.targets if forces_targets else ()))))


def forced_whole_by(flags: Any) -> set[str]:
    """The targets of `--forceall`, in the same."""
    return set(map(str, flags.targets or ["all"])) if flags.forceall else set()


def apply_flags(
    plan: "Plan", forced: Collection[str], whole: Collection[str], uses_conda: bool
) -> None:
    """`whole` are the targets that are forced along with all that they rest on."""
    if forced or whole:
        jobs = _named_jobs(plan, forced)
        for target in whole:
            # Any other target, such as `all`, or a rule of the user's own, may need every job.
            ends = _named_jobs(plan, [target]) or _jobs_of_a_map(plan, target) or plan.jobs
            jobs |= plan.with_sources(ends)
        plan.force(jobs.__contains__)
    if uses_conda:
        plan.use_conda()


def _named_jobs(plan: "Plan", names: Collection[str]) -> set["Job"]:
    folder, files = plan.folder.resolve(), {Path(name).resolve() for name in names}
    # The results' own files are the only outputs that are not named after their job.
    published = (file for file in files if file.parent == folder)
    rules = {*names, *("report" if f.name == plan.report.name else "publish" for f in published)}
    return {
        job
        for job in plan.jobs
        if job.rule in rules or files & {folder / job.listing, folder / job.temporary}
    }


def _jobs_of_a_map(plan: "Plan", target: str) -> set["Job"]:
    """Its subject's summaries."""
    if (path := Path(target).resolve()).parent != plan.folder.resolve() / "maps":
        return set()
    subject = path.name.partition("_")[0]
    return {j for j in plan.jobs if j.rule == "summarise" and j.name.startswith(f"{subject}_")}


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
    def forced_whole(self) -> set[str]:
        return forced_whole_by(self.workflow.dag_settings)

    def forced(self, folder: str) -> set[str]:
        """The forced files, and those forced rules that write to `folder`, by their own names.

        A workflow that imports this one renames its rules, and has others of any name.
        """
        forced = forced_by(self.workflow.dag_settings)
        rules = set(filter(self.workflow.is_rule, forced))
        logs = (str(log) for name in rules for log in self.workflow.get_rule(name).log)
        start = f"{folder}/logs/"
        own = {log.removeprefix(start).partition("/")[0] for log in logs if log.startswith(start)}
        return (forced - rules) | own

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
            return read_layers(files, settings.config_args or (), by_snakemake=True)
        first, *others = files or [Path(self.workflow.main_snakefile)]
        overrides = [*map(str, others), *(settings.config_args or ())]
        origin = Origin(first.absolute(), overrides, "snakemake")
        return parse_study(config, "The workflow's config"), origin
