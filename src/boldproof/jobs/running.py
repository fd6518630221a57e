"""Running one stage on the arguments that the plan gave it."""

import gc
import json
import os
import platform
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import validate_call

from boldproof.errors import InputError
from boldproof.imports import refusing_exit
from boldproof.jobs.bookkeeping import note_versions, plan_path, signature

FAILED = "The job failed: "
"""In a log, the cause follows this."""
LIBRARIES = {
    **{name: name for name in ("numpy", "scipy", "numba", "nibabel", "nilearn", "pandas")},
    **{"sklearn": "scikit-learn", "tensorflow": "tensorflow", "keras": "keras"},
}


@refusing_exit()
def run_job(stage: Callable[..., None], job: str) -> Path:
    """Call `stage` with the arguments of `job`, turned into the types of its parameters."""
    arguments: dict[str, Any] = json.loads(job)["arguments"]
    validate_call(stage)(**arguments)
    output = Path(arguments["output"])
    note_versions(output.parents[2], _loaded_versions())
    return output


def _loaded_versions() -> dict[str, str]:
    loaded = (name for name in LIBRARIES if name in sys.modules)
    versions = {LIBRARIES[name]: sys.modules[name].__version__ for name in loaded}
    return {"python": platform.python_version(), **versions}


def main(stage: Callable[..., None]) -> None:
    """Run the job on standard input, which unlike an argument has no limit on its length."""
    job = sys.stdin.read()
    try:
        _refuse_changes(run_job(stage, job), json.loads(job)["reads"])
    except InputError as error:
        sys.exit(f"{FAILED}{error}")
    except Exception as error:
        traceback.print_exc()
        sys.exit(f"{FAILED}{type(error).__name__}: {error}")
    # Else Python's last collection, through every library's objects, takes a fifth of a small job.
    gc.freeze()


def _refuse_changes(output: Path, reads: list[str]) -> None:
    """The output is named after the files as they were when the run began."""
    seen = json.loads(plan_path(output.parents[2]).read_bytes())["seen"]
    code = (
        getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())
    )
    for name in seen.keys() & {os.path.abspath(name) for name in (*reads, *code) if name}:  # noqa: PTH100
        size_and_date = seen[name][0][:2]
        if list(signature(name) or ())[:2] != size_and_date:
            output.unlink()
            raise InputError(f"{name} changed during the run. Run the study again.")
