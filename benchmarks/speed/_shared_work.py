"""The CPU seconds of the part of a study that the scripts do too, saved in `seconds.txt`.

The study comes as JSON on standard input. Its steps run in this process on one thread, and the
time includes imports and planning.
"""

import json
import sys
import time
from pathlib import Path
from unittest.mock import patch

from threadpoolctl import threadpool_limits

from boldproof.config.study import parse_study
from boldproof.jobs.worker import Call, Worker
from boldproof.names import CONTROL
from boldproof.planning.plan import plan_study
from boldproof.planning.steps import describe

SHARED = ("load", "prepare", "inject", "fit", "segment")

if __name__ == "__main__":
    plan = plan_study(parse_study(json.load(sys.stdin)))
    # The null maps count, as the scripts make them too. The MRF that follows them does not.
    no_regions = patch("boldproof.stages.segment.segment_on", return_value=None)
    with plan.started(), threadpool_limits(1), no_regions:
        worker = Worker(plan.folder)
        for step in plan.pending():
            if step.job.rule in SHARED and f"model-{CONTROL}" not in step.label:
                worker.run(Call(**describe(step, plan.folder, plan.resolved.stamps)))
    Path("seconds.txt").write_text(str(time.process_time()))
