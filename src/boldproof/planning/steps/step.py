"""One job of the workflow, whose output is named after everything that it depends on."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python


class Step:
    """A call of `boldproof.stages.<rule>.run`.

    The output's name holds a digest of the arguments, of the steps among them, and of `stamps`,
    which has one for each piece of code and each user's file that the stage reads. Outputs are
    written atomically, so one that exists is both whole and current, whatever its date.
    """

    def __init__(
        self,
        work: Path,
        rule: str,
        stem: str,
        suffix: str,
        arguments: dict[str, Any],
        stamps: Mapping[str, str],
    ) -> None:
        self.rule, self.arguments, self.reads = rule, arguments, list(stamps)
        upstream: dict[Step, None] = {}

        def identify(value: Any) -> Any:
            if not isinstance(value, Step):
                return to_jsonable_python(value)
            upstream[value] = None
            return value.name

        identity = json.dumps([arguments, *stamps.values()], default=identify)
        self.name = f"{stem}_{digest(identity)}"
        self.file_name = self.name + suffix
        self.inputs = list(upstream)
        self._work = work

    @property
    def output(self) -> Path:
        return self._work.joinpath(self.rule, self.file_name)

    def job(self) -> str:
        """The stage's arguments as JSON, with each step among them replaced by its output."""
        arguments = {"output": self, **self.arguments}
        return json.dumps({"arguments": arguments, "reads": self.reads}, default=_locate)

    def __repr__(self) -> str:
        return f"Step({self.rule}: {self.name})"


def digest(content: str | bytes) -> str:
    data = content.encode() if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()[:16]


def _locate(value: Any) -> Any:
    return str(value.output) if isinstance(value, Step) else to_jsonable_python(value)
