"""A study's `dataset`. Its settings depend on its kind, and stand in that kind's own file."""

import pkgutil
from importlib import import_module
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, GetPydanticSchema
from pydantic_core import core_schema

from boldproof.config.base import Settings, as_list
from boldproof.core.runs import Check
from boldproof.errors import suggest

KINDS = "boldproof.sources.kinds"
DEFAULT_KIND = "bids"
LONGEST_TR = 30.0
"""Seconds. A longer repetition time was given in milliseconds."""

Labels = Annotated[tuple[str, ...], BeforeValidator(as_list)]
Checks = Annotated[tuple[Check, ...], BeforeValidator(as_list)]
RepetitionTime = Annotated[float, Field(gt=0, le=LONGEST_TR)]


class Dataset(Settings):
    """The settings of any kind of dataset."""

    kind: str


def list_kinds() -> list[str]:
    names = (module.name for module in pkgutil.iter_modules(import_module(KINDS).__path__))
    return sorted(names, key=lambda kind: (kind != DEFAULT_KIND, kind))


def find_kind(kind: str) -> type[Dataset]:
    """Only the kind that a study names is imported."""
    if kind not in list_kinds():
        raise ValueError(f"there is no kind '{kind}'. {suggest(kind, list_kinds())}")
    module = import_module(f"{KINDS}.{kind}")
    own = (found for found in vars(module).values() if isinstance(found, type))
    return next(
        cls for cls in own if issubclass(cls, Dataset) and cls.__module__ == module.__name__
    )


def _read_by_kind(given: Any) -> Any:
    if not isinstance(given, dict):
        return given
    given = {"kind": DEFAULT_KIND, **given}
    return find_kind(str(given["kind"])).model_validate(given)


def _describe_kinds(_: Any, handler: Any) -> dict[str, Any]:
    schemas = (find_kind(kind).__pydantic_core_schema__ for kind in list_kinds())
    return {"anyOf": list(map(handler.generate_json_schema.generate_inner, schemas))}


BY_KIND = GetPydanticSchema(
    lambda base, handler: core_schema.no_info_before_validator_function(
        _read_by_kind, handler(base), serialization=core_schema.simple_ser_schema("any")
    ),
    _describe_kinds,
)
"""Annotates a `Dataset` that pydantic is to read, write and describe as the class of its kind."""
