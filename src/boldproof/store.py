"""Nested results in one `.npz` file: arrays as members, the rest as JSON, and nothing pickled."""

import dataclasses
import io
import json
import os
from functools import cache
from pathlib import Path
from types import GenericAlias
from typing import TYPE_CHECKING, Any, BinaryIO, Self, dataclass_transform, get_type_hints

import numpy as np
from pydantic import ConfigDict, TypeAdapter

from boldproof.files import atomic
from boldproof.types import AnyArray

_ARRAY, _MAPPED = "$array", "$mapped"
_LARGE, _PAGE = 1 << 20, 4096


def save(path: Path, content: dict[str, Any], **how: bool) -> None:
    with atomic(path) as partial, partial.open("wb") as file:
        _write(file, content, **how)


def to_bytes(content: dict[str, Any]) -> bytes:
    """The compressed file that `save` would write."""
    _write(file := io.BytesIO(), content, compress=True)
    return file.getvalue()


def _write(
    file: BinaryIO, content: dict[str, Any], *, compress: bool = False, mapped: bool = False
) -> None:
    """Write `content`. Dataclasses come back as dictionaries, and tuples as lists.

    With `mapped`, large arrays lie bare before the archive, and are read by mapping them into
    memory, with no copy or checksum. Only `load` can open such a file.
    """
    arrays: dict[str, Any] = {}

    def encode(value: Any) -> Any:
        if isinstance(value, np.ndarray) and mapped and value.nbytes >= _LARGE:
            offset = file.seek(-file.tell() % _PAGE, os.SEEK_CUR)
            file.write(np.ascontiguousarray(value).data)
            return {_MAPPED: {"dtype": value.dtype.str, "offset": offset, "shape": value.shape}}
        if isinstance(value, np.ndarray):
            arrays[name := str(len(arrays))] = value
            return {_ARRAY: name}
        if isinstance(value, np.generic):
            return value.item()
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}

    for key, value in content.items():
        arrays[f"{key}.json"] = np.frombuffer(json.dumps(value, default=encode).encode(), np.uint8)
    (np.savez_compressed if compress else np.savez)(file, allow_pickle=False, **arrays)


def load(path: Path, *keys: str) -> dict[str, Any]:
    """What `save` wrote. Given `keys`, nothing else is read."""
    with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:

        def decode(value: dict[str, Any]) -> dict[str, Any] | AnyArray:
            if _MAPPED in value:
                return np.asarray(np.memmap(path, mode="c", **value[_MAPPED]))
            return archive[value[_ARRAY]] if _ARRAY in value else value

        saved = [name.removesuffix(".json") for name in archive if name.endswith(".json")]
        return {
            key: json.loads(archive[f"{key}.json"].tobytes(), object_hook=decode)
            for key in saved
            if key in keys or not keys
        }


@dataclass_transform(frozen_default=True, field_specifiers=(dataclasses.field,))
class Saved:
    """The content of one such file. Subclasses are dataclasses, whose defaults are factories.

    `Saved.at(path)` stands for the file. It reads each field when that is first used, since most
    readers want only a part.
    """

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(cls, frozen=True, eq=False, repr=False)

    @classmethod
    def at(cls, path: Path | str) -> Self:
        saved = object.__new__(cls)
        vars(saved)["_path"] = str(path)
        return saved

    def reopened(self) -> Self:
        """A handle keeps all that it reads. What this new one reads is freed with it."""
        return self.at(self.location)

    @property
    def location(self) -> str:
        """The path as text, which is quicker to compare and to write."""
        return str(vars(self)["_path"])

    @property
    def path(self) -> Path:
        return Path(self.location)

    def save(self, path: Path) -> None:
        save(path, vars(self))

    if not TYPE_CHECKING:  # Else mypy would accept any name.

        def __getattr__(self, name: str) -> Any:
            found = _field_reader(type(self), name).validate_python(load(self.path, name))
            default = self.__dataclass_fields__[name].default_factory
            vars(self)[name] = found[name] if found or not callable(default) else default()
            return vars(self)[name]


@cache
def _field_reader(saved: type, name: str) -> TypeAdapter[Any]:
    """Turns `{name: value}` from a file back into the field's type."""
    if name not in {field.name for field in dataclasses.fields(saved)}:
        raise AttributeError(f"{saved.__name__} has no field '{name}'")
    mapping: Any = GenericAlias(dict, (str, get_type_hints(saved)[name]))
    return TypeAdapter(mapping, config=ConfigDict(arbitrary_types_allowed=True))
