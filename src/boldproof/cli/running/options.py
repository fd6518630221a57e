"""The options of `boldproof run`: those that decide which study runs, and Snakemake's own."""

import argparse
import io
import re
from collections.abc import Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from boldproof.errors import InputError
from boldproof.planning.layers import WORKFLOW

_STUDY_SUFFIXES = (".yaml", ".yml", ".json")
_TAKES_A_FILE = re.compile(r"--(workflow-)?profile|--slurm-.*|--report")
# Given any of these, Snakemake describes or tidies the workflow, and runs no job.
_INSTEAD_OF_RUNNING = (
    *("dag", "rulegraph", "filegraph", "d3dag", "lint", "print_compilation", "containerize"),
    *("summary", "detailed_summary", "list_rules", "list_target_rules", "list_changes"),
    *("list_input_changes", "list_params_changes", "list_untracked", "list_conda_envs"),
    *("conda_create_envs_only", "conda_cleanup_envs", "cleanup_metadata", "unlock", "archive"),
    *("delete_all_output", "delete_temp_output", "generate_unit_tests"),
)


@dataclass(frozen=True)
class Options:
    files: list[Path]
    assignments: list[str]
    directory: Path | None
    others: list[str]

    @property
    def for_snakemake(self) -> list[str]:
        # The last two are in the shipped profiles, which one of the user's own may replace.
        start = ["--snakefile", str(WORKFLOW / "Snakefile"), "--nolock", "--ignore-incomplete"]
        return [*start, *self.others]

    @cached_property
    def parsed(self) -> argparse.Namespace:
        """As Snakemake will understand them, profiles included."""
        from snakemake.cli import parse_args

        with redirect_stderr(io.StringIO()) as said:
            try:
                parsed: argparse.Namespace = parse_args(self.for_snakemake)[1]
            except SystemExit:
                raise InputError(said.getvalue().rpartition("error: ")[2].strip()) from None
            except Exception as error:  # Each kind of bad profile raises another.
                raise InputError(str(error)) from error
        return parsed

    @property
    def ask_only_for_results(self) -> bool:
        """Told without Snakemake, whose import would be most of a run with nothing to do."""
        return not self.others or (len(self.others) == 2 and self.others[0] in ("-c", "--cores"))

    @property
    def is_dry_run(self) -> bool:
        return self.parsed.dryrun or self.parsed.executor == "dryrun"

    @property
    def executes(self) -> bool:
        is_report = (
            self.parsed.report or self.parsed.reporter
        ) and not self.parsed.report_after_run
        describes = any(getattr(self.parsed, name) for name in _INSTEAD_OF_RUNNING)
        return not (self.is_dry_run or is_report or describes)

    @property
    def set_cores(self) -> bool:
        return self.parsed.cores is not None or self.parsed.jobs is not None

    @property
    def use_conda(self) -> bool:
        return self.parsed.use_conda or "conda" in map(str, self.parsed.software_deployment_method)


def parse_options(arguments: Sequence[str]) -> Options:
    parser = argparse.ArgumentParser("boldproof run", add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="+", action="extend", default=[])
    parser.add_argument("--config", "-C", nargs="*", action="extend", default=[])
    parser.add_argument("--directory", "-d", type=Path)
    studies = [k for k in range(len(arguments)) if _is_study(arguments, k)]
    known, others = parser.parse_known_args(
        [a for k, a in enumerate(arguments) if k not in studies]
    )
    files = [Path(name) for name in (*(arguments[k] for k in studies), *known.configfile)]
    return Options(files, known.config, known.directory, others)


def _is_study(arguments: Sequence[str], position: int) -> bool:
    """The study comes first, but `boldproof run -n study.yaml` must not run the demo."""
    word = arguments[position]
    if word.startswith("-") or position == 0:
        return not word.startswith("-")
    is_first = arguments[0].startswith("-") and not any(
        a.startswith("--configf") for a in arguments
    )
    is_value = "=" in word or _TAKES_A_FILE.fullmatch(arguments[position - 1])
    return is_first and not is_value and word.lower().endswith(_STUDY_SUFFIXES)
