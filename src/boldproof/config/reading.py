"""YAML as people mean it."""

import re
from pathlib import Path
from typing import Any, ClassVar

import yaml

from boldproof.errors import InputError
from boldproof.files import expand_home

_PLAIN_VALUES = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]*)",
    "float": r"[-+]?((\.\d+|\d+\.\d*)([eE][-+]?\d+)?|\d+[eE][-+]?\d+|\.inf)|\.nan",
    "merge": r"<<",
}
# Text pasted from a web page or a word processor has other spaces, and some of no width.
_NO_WIDTH = re.compile(r"[\u200b\u2060\ufeff]")
_ODD_SPACE = r"[\xa0\u2000-\u200a\u202f\u205f\u3000]+"
_SYNTAX = r"[-\s:,#\[\]{}<>=!&|'\"\0]"
_ODD_SPACING = re.compile(f"(?:^|(?<={_SYNTAX})){_ODD_SPACE}|{_ODD_SPACE}(?={_SYNTAX})")


class _Loader(yaml.SafeLoader):
    """PyYAML reads subject `010` as 8, the class `no` as False and `1e-3` as text, and lets a
    repeated key replace the first."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        None: [
            (f"tag:yaml.org,2002:{tag}", re.compile(f"(?:{pattern})$"))
            for tag, pattern in _PLAIN_VALUES.items()
        ]
    }

    def __init__(self, text: str | bytes, name: str) -> None:
        super().__init__(text)
        self.name = name
        # Within a name, such as a file's, an odd space is part of that name.
        visible = _NO_WIDTH.sub("", self.buffer)
        self.buffer = _ODD_SPACING.sub(lambda found: " " * len(found[0]), visible)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                problem = f"the key '{key.value}' appears twice; keep one"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def parse_value(text: str) -> Any:
    """One value, typed on a command line as it would be in a file."""
    try:
        return _Loader(text, "the command line").get_single_data()
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{text} is not valid YAML: {error}") from error


def read_settings(path: Path) -> dict[str, Any]:
    """The mapping in a YAML or JSON file."""
    path = expand_home(path)
    try:
        given = _Loader(path.read_bytes(), str(path)).get_single_data()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of a study file.") from error
    except (yaml.YAMLError, ValueError) as error:
        hint = "Save it as UTF-8, indent with spaces, and quote text with : or # in it."
        raise InputError(f"{path} is not valid YAML: {error}\n{hint}") from error
    if not isinstance(given, dict):
        raise InputError(f"{path} holds no settings. `boldproof init FOLDER` prints a study file.")
    return given
