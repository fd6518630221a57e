"""One job of the workflow, whose output is named after everything that it depends on."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python


class Step:
    """A call of `boldproof.stages.<rule>.run`.

    The output's name holds a digest of the arguments, of the steps among them, and of `stamps`:
    the code and the users' files that the stage reads. Outputs are written atomically, so one that
    exists is both whole and current, whatever the files' dates say.
    """

    def __init__(
        self,
        work: Path,
        rule: str,
        stem: str,
        suffix: str,
        arguments: dict[str, Any],
        stamps: Sequence[str],
    ) -> None:
        self.rule = rule
        self.arguments = arguments
        upstream: dict[Step, None] = {}

        def identify(value: Any) -> Any:
            if not isinstance(value, Step):
                return to_jsonable_python(value)
            upstream[value] = None
            return value.name

        self.name = f"{stem}_{digest(json.dumps([arguments, stamps], default=identify))}"
        self.inputs = list(upstream)
        self.output = work / rule / (self.name + suffix)

    def job(self) -> str:
        """The stage's arguments as JSON, with each step among them replaced by its output."""
        return json.dumps({"output": self, **self.arguments}, default=_locate)

    def __repr__(self) -> str:
        return f"Step({self.rule}: {self.name})"


def digest(content: str | bytes) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()[
        :16
    ]


def _locate(value: Any) -> Any:
    return str(value.output) if isinstance(value, Step) else to_jsonable_python(value)
