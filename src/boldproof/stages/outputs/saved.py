"""How an output is written and read."""

from functools import cache
from pathlib import Path
from types import GenericAlias
from typing import TYPE_CHECKING, Any, Self, get_type_hints

from pydantic import ConfigDict, TypeAdapter

from boldproof import store

_SKIPPED = "skipped"


class Saved:
    """The base of an output's dataclass, whose fields have no defaults.

    One that is opened reads each field when it is first used, as most readers want only a part.
    """

    def save(self, path: Path) -> None:
        store.save(path, vars(self))

    @classmethod
    def open(cls, path: Path) -> Self:
        opened = object.__new__(cls)
        vars(opened)["_path"] = path
        return opened

    if not TYPE_CHECKING:  # Else mypy would accept any name.

        def __getattr__(self, name: str) -> Any:
            reader = _reader(type(self), name)
            vars(self)[name] = reader.validate_python(store.load(self._path, name))[name]
            return vars(self)[name]


@cache
def _reader(output: type, field: str) -> TypeAdapter[Any]:
    """Turns `{field: value}` from the store back into the field's type."""
    if (kind := get_type_hints(output).get(field)) is None:
        raise AttributeError(f"{output.__name__} has no field '{field}'")
    mapping: Any = GenericAlias(dict, (str, kind))
    return TypeAdapter(mapping, config=ConfigDict(arbitrary_types_allowed=True))


def skip(path: Path, reason: str) -> None:
    """Save why there is no output. An error that leaves nothing to work on is a finding."""
    store.save(path, {_SKIPPED: reason})


def why_skipped(*paths: Path) -> str | None:
    """The reason of the first of these outputs that was skipped, if any was."""
    reasons = (store.load(path, _SKIPPED).get(_SKIPPED) for path in paths)
    return next(filter(None, reasons), None)
