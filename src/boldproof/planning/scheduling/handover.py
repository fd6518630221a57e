"""Which plan a Snakemake process follows: one that it was handed, or one that it makes."""

import os
import sys
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from boldproof.config.study import Study, parse_study
from boldproof.errors import InputError
from boldproof.jobs.bookkeeping import plan_path
from boldproof.jobs.surroundings import exit_with_parent, find_caches_a_home
from boldproof.planning.cache.record import Record
from boldproof.planning.guard import absolute
from boldproof.planning.layers import DEMO, read_layers
from boldproof.planning.plan import Plan, plan_study
from boldproof.planning.scheduling.invocation import Invocation

PLAN_VARIABLE = "BOLDPROOF_PLAN"

_until_exit = ExitStack()
_plans: dict[str, Plan] = {}


def find_plan(snakemake: Invocation, config: Mapping[str, Any]) -> Plan:
    """Bad input ends the process, since Snakemake would bury the message in a traceback."""
    try:
        if snakemake.is_job:
            return _submitting_plan(snakemake, config)
        if handed := os.environ.get(PLAN_VARIABLE):
            exit_with_parent()
            return _saved_plan(Path(handed))
        return _own_plan(snakemake, config)
    except (InputError, OSError) as error:
        sys.exit(str(error))


def _submitting_plan(snakemake: Invocation, config: Mapping[str, Any]) -> Plan:
    """A cluster job reads the Snakefile again, perhaps after the study has been edited."""
    handed = os.environ.get(PLAN_VARIABLE)
    path = Path(handed) if handed else plan_path(absolute(_read_study(snakemake, config)[0].output))
    plan = _saved_plan(path)
    find_caches_a_home(plan.folder)  # for the Snakemake that SLURM's plugin starts from this one
    return plan


def _own_plan(snakemake: Invocation, config: Mapping[str, Any]) -> Plan:
    study, origin = _read_study(snakemake, config)
    if (key := study.model_dump_json()) not in _plans:  # Each `use rule` reads a module again.
        _plans[key] = plan_study(study, origin)
        if not snakemake.only_looks:
            _until_exit.enter_context(_plans[key].started())
    return _plans[key]


def _read_study(snakemake: Invocation, config: Mapping[str, Any]) -> tuple[Study, Path | None]:
    if snakemake.is_module:
        return parse_study(config, "The module's config"), None
    files = snakemake.config_files
    return read_layers(files, snakemake.config_assignments), (files or [DEMO])[0]


def _saved_plan(path: Path) -> Plan:
    return Plan(Record.model_validate_json(path.read_bytes()))
