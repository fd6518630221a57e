"""Nested results in one `.npz` file: arrays as members, the rest as JSON, and nothing pickled."""

import dataclasses
import json
from pathlib import Path
from typing import Any

import numpy as np

from boldproof.files import atomic
from boldproof.types import AnyArray

_ARRAY = "$array"


def save(path: Path, content: dict[str, Any], *, compress: bool = False) -> None:
    """Write `content`. Dataclasses come back as dictionaries, and tuples as lists."""
    arrays: dict[str, Any] = {}

    def encode(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            arrays[name := str(len(arrays))] = value
            return {_ARRAY: name}
        if isinstance(value, np.generic):
            return value.item()
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}

    for key, value in content.items():
        arrays[f"{key}.json"] = np.frombuffer(json.dumps(value, default=encode).encode(), np.uint8)
    with atomic(path) as partial, partial.open("wb") as file:
        (np.savez_compressed if compress else np.savez)(file, allow_pickle=False, **arrays)


def load(path: Path, *keys: str) -> dict[str, Any]:
    """What `save` wrote. Given `keys`, nothing else is read."""
    with np.load(path) as archive:

        def decode(value: dict[str, Any]) -> dict[str, Any] | AnyArray:
            return archive[value[_ARRAY]] if _ARRAY in value else value

        saved = [name.removesuffix(".json") for name in archive if name.endswith(".json")]
        return {
            key: json.loads(archive[f"{key}.json"].tobytes(), object_hook=decode)
            for key in saved
            if key in keys or not keys
        }
