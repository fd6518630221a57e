"""Filters and trees from their descriptions in a study file.

A filter is a name, or a mapping from its name to its parameters. A node is a mapping from `array`
or `tuple` to a list of filters, from `series` to a node, or from `tuple_series` to a list of nodes.
"""

import inspect
import re
from collections.abc import Callable, Collection, Iterator
from typing import Any, get_origin

from boldproof import injection
from boldproof.errors import InputError, suggest
from boldproof.imports import import_object, is_import_path
from boldproof.injection.filter import Filter
from boldproof.injection.tree import Array, Node, Series, Tuple, TupleSeries

BASES = ("Filter", "BatchFilter", "ScanFilter")
NODES = ("array", "tuple", "series", "tuple_series")


def registry() -> dict[str, type[Filter]]:
    """Every built-in filter, under its name in a study file."""
    exports = {name: getattr(injection, name) for name in dir(injection) if name not in BASES}
    return {_snake_case(name): kind for name, kind in exports.items() if _is_filter(kind)}


def find_filter(name: str) -> type[Filter]:
    """A built-in filter by its name, or anyone's by its import path."""
    if is_import_path(name):
        kind = import_object(name)
        if not _is_filter(kind):
            raise InputError(f"{name} is not a subclass of boldproof.injection.Filter.")
        return kind
    for export in set(dir(injection)).difference(BASES):
        if name in (export, _snake_case(export)) and _is_filter(getattr(injection, export)):
            return getattr(injection, export)
    raise InputError(f"there is no error called '{name}'. {suggest(name, registry())}")


def split(spec: Any) -> tuple[str, dict[str, Any]]:
    """A filter's name and the parameters that are written with it."""
    if isinstance(spec, str):
        return spec, {}
    if isinstance(spec, dict) and len(spec) == 1:
        ((name, given),) = spec.items()
        if isinstance(given, dict | None):
            return str(name), dict(given or {})
    raise InputError(f"{spec!r} is not an error. Write a name, or {{name: {{parameter: value}}}}.")


def build_filter(spec: Any, named: Collection[str] = ()) -> Filter:
    """The filter of `spec`. Parameters that it leaves out are looked up if they are in `named`."""
    name, given = split(spec)
    kind = find_filter(name)
    accepted = inspect.signature(kind).parameters
    for key in given:
        if key not in accepted:
            raise InputError(f"{name} has no parameter '{key}'. {suggest(key, accepted)}")
    hints = kind.parameter_types
    values = {key: key for key in hints if key in named}
    values |= {key: _value(value, hints.get(key), named) for key, value in given.items()}
    for key, parameter in accepted.items():
        if key not in values and parameter.default is parameter.empty:
            raise InputError(f"{name} needs a value for '{key}'. Give it one, or sweep it.")
    return kind(**values)


def build_tree(spec: Any, named: Collection[str] = ()) -> Node:
    """The tree of `spec`, whose filters are built as by `build_filter`."""
    if not isinstance(spec, dict) or len(spec) != 1:
        raise InputError(f"{spec!r} is not a node. A node has one key: {', '.join(NODES)}.")
    ((kind, inside),) = spec.items()
    if kind not in NODES:
        raise InputError(f"there is no node called '{kind}'. {suggest(kind, NODES)}")
    if kind == "series":
        return Series(build_tree(inside, named))
    if kind == "tuple_series":
        return TupleSeries([build_tree(part, named) for part in _listed(inside)])
    filters = [build_filter(part, named) for part in _listed(inside)]
    return Array(*filters) if kind == "array" else Tuple(*filters)


def import_paths(spec: Any) -> Iterator[str]:
    """The users' code that a filter, a list of filters or a tree names."""
    if isinstance(spec, list):
        for part in spec:
            yield from import_paths(part)
    elif isinstance(spec, dict) and spec.keys() & NODES:
        yield from import_paths(list(spec.values()))
    elif spec:
        name, given = split(spec)
        if is_import_path(name):
            yield name
        hints = find_filter(name).parameter_types
        for key, value in given.items():
            if hints.get(key) is Filter:
                yield from import_paths(value)
            elif _is_function(hints.get(key)):
                yield value


def _listed(inside: Any) -> list[Any]:
    """A node's contents, which may be a list, one entry alone or nothing."""
    if isinstance(inside, list):
        return inside
    return [inside] if inside else []


def _snake_case(name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()


def _value(given: Any, hint: Any, named: Collection[str]) -> Any:
    if hint is Filter:
        return build_filter(given, named)
    return import_object(str(given)) if _is_function(hint) else given


def _is_function(hint: Any) -> bool:
    return hint is Callable or get_origin(hint) is Callable


def _is_filter(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, Filter)
