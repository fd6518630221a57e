"""Running one stage on the arguments that the plan gave it."""

import json
import sys
from collections.abc import Callable
from typing import Any

from pydantic import validate_call

from boldproof.errors import InputError


def run_job(stage: Callable[..., None], job: str) -> None:
    """Call `stage` with the JSON object `job`, turned into the types of its parameters."""
    arguments: dict[str, Any] = json.loads(job)
    validate_call(stage)(**arguments)


def main(stage: Callable[..., None]) -> None:
    """Run the job on standard input, which unlike an argument has no limit on its length."""
    try:
        run_job(stage, sys.stdin.read())
    except InputError as error:
        sys.exit(str(error))
