"""A study from Snakemake's `--configfile` and `--config`, read as `boldproof check` reads it."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from boldproof.config.analyses import kind_names
from boldproof.config.reading import parse_value, read_settings
from boldproof.config.study import Study, parse_study
from boldproof.errors import InputError
from boldproof.planning.cache.code import PACKAGE

# A wheel carries the workflow inside the package. A checkout has it at its root.
WORKFLOW = PACKAGE / "_workflow" if (PACKAGE / "_workflow").is_dir() else PACKAGE.parents[1]
DEMO = WORKFLOW / "config.yaml"

TOPIC = ("dataset", "target", "analyses", *kind_names())
"""The keys that say what a study is about."""


class Origin(NamedTuple):
    """Where a study came from, which tells an edited study from a second one."""

    file: Path | None = None
    overrides: Sequence[Any] = ()
    command: str = ""
    """The command or the Python call that runs it, for the methods text."""


def read_layers(
    files: Sequence[Path], assignments: Sequence[str] = (), *, by_snakemake: bool = False
) -> tuple[Study, Origin]:
    """Each file, then each `key=value`, on top of the last. Without a file, on top of the demo."""
    command = _command([file.name for file in files], assignments, by_snakemake)
    files = files or [DEMO]
    given, *layers = (*map(read_settings, files), *map(_assigned, assignments))
    for layer in layers:
        given = _merge(given, layer)
    overrides = [{key: layer[key]} for layer in layers for key in TOPIC if key in layer]
    study = parse_study(given, " + ".join(map(str, files)))
    return study, Origin(files[0].absolute(), overrides, command)


def _command(names: list[str], assignments: Sequence[str], by_snakemake: bool) -> str:
    """With only the options that decide the results: others may hold accounts or keys."""
    words = ["snakemake"] if by_snakemake else ["boldproof", "run", *names[:1]]
    further = {"--configfile": names if by_snakemake else names[1:], "--config": assignments}
    for option, values in further.items():
        words += [option, *values] if values else []
    return shlex.join(words)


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
