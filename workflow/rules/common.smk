import sys
from pathlib import Path

from boldproof.planning.snakefile import WORKFLOW, Rules, load_plan

# A user's study inherits nothing from the demo, which is read only when no file is given.
STUDY = Rules(
    load_plan(
        workflow.config_settings.configfiles or [WORKFLOW / "config.yaml"],
        workflow.config_settings.config,
    ),
    is_forced=lambda: workflow.dag_settings.forceall or workflow.dag_settings.forcerun,
)

RUN = "{params.command:q} <<< {params.job:q} > {log:q} 2>&1"


def command(rule):
    return [sys.executable, str(WORKFLOW / "scripts" / f"{rule}.py")]


wildcard_constraints:
    name="[^/]+",
