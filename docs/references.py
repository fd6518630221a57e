"""The reference pages, from the classes and commands that declare them. `make schema` runs this."""

import ast
import dataclasses
import inspect
import itertools
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from boldproof.cli import main
from boldproof.config.study import Study
from boldproof.decoding.linear.options import ElasticNetOptions
from boldproof.decoding.networks.options import CNNOptions, MLPOptions
from boldproof.injection import registry

MODELS = {"elasticnet": ElasticNetOptions, "mlp": MLPOptions, "cnn": CNNOptions}


FOLDER = Path(__file__).parent / "reference"
WARNING = "<!-- Written from the code by `make schema`. Edit the code, not this page. -->"


def pages() -> dict[Path, str]:
    parts = {"study": _study(), "models": _models(), "errors": _errors(), "commands": _commands()}
    return {FOLDER / f"{name}.md": "\n\n".join([WARNING, *parts[name]]) + "\n" for name in parts}


def _study() -> Iterator[str]:
    schema = Study.model_json_schema()
    yield "# The study file"
    yield from _section(schema, schema["$defs"], "")


def _section(section: dict, sections: dict, path: str) -> Iterator[str]:
    fields = section["properties"]
    if path:
        kind = fields.get("kind", {}).get("const")
        yield f"## `{path}`" + (f" of kind `{kind}`" if kind else "")
    yield section["description"]
    described = {key: field for key, field in fields.items() if "const" not in field}
    yield _table(
        (key, _default(key, field, section), field.get("description", ""))
        for key, field in described.items()
    )
    for key, field in described.items():
        for name in dict.fromkeys(_referenced(field)):
            if "properties" in sections[name]:
                yield from _section(sections[name], sections, f"{path}.{key}".lstrip("."))


def _referenced(field: object) -> Iterator[str]:
    if isinstance(field, dict) and "$ref" in field:
        yield field["$ref"].rpartition("/")[2]
    elif isinstance(field, dict | list):
        for part in field.values() if isinstance(field, dict) else field:
            yield from _referenced(part)


def _default(key: str, field: dict, section: dict) -> str:
    if key in section.get("required", ()):
        return "required" if key != "name" else ""
    return "" if any(_referenced(field)) else _code(field.get("default"))


def _models() -> Iterator[str]:
    yield "# Model options"
    yield "Each is a key of a model in the study file, and a parameter of its estimators."
    for kind, options in MODELS.items():
        yield f"## `{kind}`"
        yield _options(options)


def _errors() -> Iterator[str]:
    yield "# Errors"
    yield "The names that a scenario's `error` takes. In Python, `head_motion` is `HeadMotion`."
    for name, kind in sorted(registry().items()):
        yield f"## `{name}`"
        yield inspect.getdoc(kind)
        if dataclasses.fields(kind):
            yield _options(kind)
        if kind.severity:
            levels = ", ".join(f"{level:g}" for level in kind.severity.levels)
            yield f"Default sweep of `{kind.severity.parameter}`: {levels}."


def _commands() -> Iterator[str]:
    yield "# Commands"
    for name, command in sorted(main.commands.items()):
        yield f"## `{name}`"
        context = click.Context(command, info_name=f"boldproof {name}", terminal_width=96)
        yield f"```text\n{command.get_help(context)}\n```"


def _options(kind: type) -> str:
    meanings = {}
    for base in filter(dataclasses.is_dataclass, reversed(kind.__mro__)):
        for field, text in itertools.pairwise(ast.parse(inspect.getsource(base)).body[0].body):
            if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr):
                meanings[field.target.id] = text.value.value
    return _table(
        (
            field.name,
            "required" if field.default is dataclasses.MISSING else _code(field.default),
            meanings.get(field.name, ""),
        )
        for field in dataclasses.fields(kind)
    )


def _code(value: object) -> str:
    return "" if value is None else f"`{json.dumps(value, default=repr)}`"


def _table(rows: Iterable[tuple[str, str, str]]) -> str:
    lines = (f"| `{key}` | {default} | {' '.join(text.split())} |" for key, default, text in rows)
    return "\n".join(["| Key | Default | Meaning |", "|---|---|---|", *lines])


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
