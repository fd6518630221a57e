"""What each fold holds out: whole subjects, whole runs, or stretches of a single run."""

from boldproof.inference.folds.plans import (
    LEAVE_ONE_RUN_OUT,
    FoldPlan,
    RunInfo,
    parse_method,
    plan_folds,
    tuning_groups,
)

__all__ = [
    "LEAVE_ONE_RUN_OUT",
    "FoldPlan",
    "RunInfo",
    "parse_method",
    "plan_folds",
    "tuning_groups",
]
