"""What all stages have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import (
    Any,
    ClassVar,
    Generic,
    NamedTuple,
    TypeVar,
    dataclass_transform,
    get_type_hints,
)

import numpy as np
from pydantic_core import CoreSchema, core_schema

from boldproof import store
from boldproof.types import AnyArray

FLOAT = 4
"""The bytes of one sample of one feature."""
WARNING = "Warning: "
"""`boldproof run` shows a line of a `prepare` job's log that starts so, once that job has ended."""
_SKIPPED = "skipped"

memo: ContextVar[dict[str, Any] | None] = ContextVar("memo", default=None)
"""If set, a step may leave work here for the next ones in its process. No result depends on it."""


class Output(store.Saved):
    """What a stage leaves for later ones. `Output.at(path)` may be one that is still to be made."""

    suffix: ClassVar[str] = ".npz"

    @property
    def skipped(self) -> str | None:
        """Why the stage made nothing, if it raised `Skipped`."""
        return store.load(self.path, _SKIPPED).get(_SKIPPED)

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> CoreSchema:
        """Among a stage's arguments, an output is written as its path."""
        return core_schema.no_info_after_validator_function(cls.at, core_schema.str_schema())


class Contribution(Output):
    """What a step has for the results folder."""

    tables: dict[str, list[dict[str, Any]]]
    """Rows, by the name of their table."""
    files: dict[str, AnyArray]
    """Their bytes, by their paths in the results."""
    long_tables: dict[str, AnyArray] = field(default_factory=dict, kw_only=True)
    """Parts of tables that are too long to hold as rows: text with a header, packed by zlib."""


def as_arrays(files: Mapping[str, bytes]) -> dict[str, AnyArray]:
    """Files as a `Contribution` holds them."""
    return {path: np.frombuffer(content, np.uint8) for path, content in files.items()}


def join_tables(parts: Iterable[Contribution]) -> dict[str, list[dict[str, Any]]]:
    tables: dict[str, list[dict[str, Any]]] = {}
    for part in parts:
        for name, rows in part.tables.items():
            tables.setdefault(name, []).extend(rows)
    return tables


class Published(Output):
    """Marks that the results folder holds this study's results."""


class Skipped(Exception):
    """An injected error left nothing to work on. That is a finding, so it is saved as one."""

    def save(self, path: Path) -> None:
        store.save(path, {_SKIPPED: str(self)})


def why_skipped(outputs: Iterable[Output]) -> str | None:
    return next(filter(None, (output.skipped for output in outputs)), None)


def skip_after(outputs: Iterable[Output]) -> None:
    """Raise `Skipped` if any of a stage's inputs was."""
    if reason := why_skipped(outputs):
        raise Skipped(reason)


class Size(NamedTuple):
    """How much data a step works on, as far as the planner can tell."""

    samples: int
    features: int
    outputs: int
    """The maps that each decoder has."""
    signals: tuple[int, ...] = ()
    """The bytes of each run's voxels."""

    @property
    def matrix(self) -> int:
        return FLOAT * self.samples * self.features

    @property
    def maps(self) -> int:
        return FLOAT * self.outputs * self.features


class Cost(NamedTuple):
    """What a step should take on one core, without starting a process. Memory errs high."""

    seconds: float
    memory: float
    disk: float
    """In bytes, like `memory`."""


Made = TypeVar("Made", bound=Output)


@dataclass_transform(frozen_default=True)
class Stage(ABC, Generic[Made]):
    """A computation. Subclasses are dataclasses of its arguments, which pydantic can read.

    An argument that is an `Output` is an earlier step's. A `Path` is a user's file, and counts by
    its content. The output is named after the arguments and the code, so it may rest on no more.
    """

    rule: ClassVar[str]
    """The Snakemake rule whose jobs run it."""
    is_temporary: ClassVar[bool] = False
    """Whether its output is deleted once it has been used."""
    suits_short_jobs: ClassVar[bool] = False
    """Whether its steps share no work, so that they gain by being spread over the cores."""
    warm_up: ClassVar[str | None] = None
    """The import path of a function that loads what it needs, once for all the local jobs."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        dataclass(cls, frozen=True, eq=False)

    @abstractmethod
    def run(self) -> Made: ...

    @abstractmethod
    def cost(self, size: Size) -> Cost: ...

    @property
    def code(self) -> list[str]:
        """The import paths of what it loads by name, such as a model or a user's function."""
        return []

    @property
    def needs_tensorflow(self) -> bool:
        return False

    @classmethod
    @cache
    def output_type(cls) -> type[Made]:
        made: type[Made] = get_type_hints(cls.run)["return"]
        return made
