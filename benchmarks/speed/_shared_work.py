"""The CPU seconds of the part of a study that the scripts do too, saved in `seconds.txt`.

The study comes as JSON on standard input. Its steps run in this process on one thread, and the
time includes imports and planning.
"""

import importlib
import json
import sys
import time
from pathlib import Path

from threadpoolctl import threadpool_limits

from boldproof.config.study import parse_study
from boldproof.jobs.running import run_job
from boldproof.names import CONTROL
from boldproof.planning.plan import plan_study

SHARED = ("load", "mask", "survey", "split", "inject", "fit")

if __name__ == "__main__":
    plan = plan_study(parse_study(json.load(sys.stdin)))
    with plan.started(), threadpool_limits(1):
        for step in plan.pending():
            if step.rule in SHARED and f"model-{CONTROL}" not in step.name:
                run_job(importlib.import_module(f"boldproof.stages.{step.rule}").run, step.job())
    Path("seconds.txt").write_text(str(time.process_time()))
