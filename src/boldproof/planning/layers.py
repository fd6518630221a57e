"""A study from Snakemake's `--configfile` and `--config`, read as `boldproof check` reads it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from boldproof.config.reading import parse_value, read_settings
from boldproof.config.study import Study, parse_study
from boldproof.errors import InputError
from boldproof.planning.cache.code import PACKAGE

# A wheel carries the workflow inside the package. A checkout has it at its root.
WORKFLOW = PACKAGE / "_workflow" if (PACKAGE / "_workflow").is_dir() else PACKAGE.parents[1]
DEMO = WORKFLOW / "config.yaml"

_LOOKING = re.compile(
    r"-[pqkrfF]*[nlSD][pqkrfF]*|--(dry-?run|(d3)?dag|rulegraph|filegraph|lint|(detailed-)?summary"
    r"|list[\w-]*|print-compilation|containerize)(=.*)?"
)


def only_looks(options: Iterable[str]) -> bool:
    """Whether Snakemake, given these options, describes the workflow and runs nothing."""
    return any(map(_LOOKING.fullmatch, options))


def read_layers(files: Sequence[Path], assignments: Iterable[str]) -> Study:
    """Each file, then each `key=value`, on top of the last. Without a file, on top of the demo."""
    files = files or [DEMO]
    given: dict[str, Any] = {}
    for layer in (*map(read_settings, files), *map(_assigned, assignments)):
        given = _merge(given, layer)
    return parse_study(given, " + ".join(map(str, files)))


def _assigned(assignment: str) -> dict[str, Any]:
    key, equals, value = assignment.partition("=")
    if not equals:
        raise InputError(f"--config {assignment}: write key=value, such as seed=1.")
    return {key: parse_value(value)}


def _merge(below: Any, above: Any) -> Any:
    if not (isinstance(below, Mapping) and isinstance(above, Mapping)):
        return above
    if "kind" in above and above["kind"] != below.get("kind", above["kind"]):
        return above
    return {**below, **{key: _merge(below.get(key), value) for key, value in above.items()}}
