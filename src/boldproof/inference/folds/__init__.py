"""What each fold holds out: whole subjects, whole runs, or stretches of a single run.

`plan_folding` adds what a study asks for: two sides to train and test on, or values to hold out.
"""

from boldproof.inference.folds.crossing import ONE_FIT, Folding, plan_folding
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
    "ONE_FIT",
    "FoldPlan",
    "Folding",
    "RunInfo",
    "parse_method",
    "plan_folding",
    "plan_folds",
    "tuning_groups",
]
