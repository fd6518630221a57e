"""The few Snakemake options that decide which study runs. The rest are passed on."""

import argparse
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

_STUDY_SUFFIXES = (".yaml", ".yml", ".json")
_TAKES_A_FILE = re.compile(r"--(workflow-)?profile|--slurm-.*|--report")
_CORES = re.compile(r"-[cj](\d+|all)?|--(cores|jobs)(=.*)?")


@dataclass(frozen=True)
class Options:
    files: list[Path]
    assignments: list[str]
    directory: Path | None
    others: list[str]

    @property
    def set_cores(self) -> bool:
        return any(_CORES.fullmatch(o) or o.startswith("--workflow-profile") for o in self.others)

    @property
    def is_dry_run(self) -> bool:
        return not {"-n", "--dry-run", "--dryrun"}.isdisjoint(self.others)

    @property
    def ask_only_for_results(self) -> bool:
        return all(_CORES.fullmatch(o) or o.isdigit() or o == "all" for o in self.others)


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
