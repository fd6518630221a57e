"""What is wrong with a study file, in its writer's words and not in pydantic's."""

import re
import reprlib
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

Problem = Mapping[str, Any]

EXPECTED = {
    # By the whole name of pydantic's error, or else by its first word.
    "greater_than": "above {gt:g}",
    "greater_than_equal": "at least {ge:g}",
    "less_than": "below {lt:g}",
    "less_than_equal": "at most {le:g}",
    "too_short": "a list of {min_length} or more",
    "too_long": "a list of at most {max_length}",
    "string_too_short": "text that is not empty",
    "string_pattern_mismatch": "text of the form {pattern}",
    "literal": "{expected}",
    "invalid_key": "a key that is a name",
    "bool": "true or false",
    "int": "a whole number",
    "float": "a number",
    "finite": "a finite number",
    "string": "a name or text",
    "path": "a path",
    **dict.fromkeys(("list", "tuple", "set"), "a list, as in [a, b]"),
    **dict.fromkeys(("dict", "model", "dataclass"), "keys with values, as in {{key: value}}"),
}
# Among the keys of an error's place, pydantic names each type that it tried there.
TYPE_NAME = re.compile(r"str|int|float|bool|constrained-\w+|[A-Z][a-z]\w+|.*\[.*")


def list_mistakes(error: ValidationError) -> list[str]:
    """A line for each setting that cannot be used."""
    at: dict[str, list[Problem]] = {}
    for problem in error.errors():
        at.setdefault(_place(problem), []).append(problem)
    lines = []
    for place, problems in at.items():
        # Where a setting has several forms, the one that was meant fails deepest.
        is_deepest = not any(other.startswith((f"{place}.", f"{place}[")) for other in at)
        if is_deepest:
            lines.append(f"{place}: {_describe(problems)}" if place else _describe(problems))
    return lines


def _place(problem: Problem) -> str:
    keys = (part for part in problem["loc"] if not TYPE_NAME.fullmatch(str(part)))
    return "".join(f"[{key + 1}]" if isinstance(key, int) else f".{key}" for key in keys)[1:]


def _describe(problems: list[Problem]) -> str:
    """`problems` are those of one value, in each form that it may take."""
    found = problems[0]["input"]
    shown = "" if isinstance(found, dict) else f" (found {reprlib.repr(found)})"
    for problem in problems:
        if problem["type"] == "value_error":
            return f"{problem['ctx']['error']}{shown}"
        if problem["type"] == "missing":
            is_item = isinstance(problem["loc"][-1], int)
            return "the list needs a value here" if is_item else "this key is required"
    expected = ", or ".join(dict.fromkeys(filter(None, map(_expected, problems))))
    advice = f"must be {expected}" if expected else "cannot take this value"
    return f"is empty, but {advice}" if found is None else f"{advice} (found {reprlib.repr(found)})"


def _expected(problem: Problem) -> str:
    wording = EXPECTED.get(problem["type"]) or EXPECTED.get(problem["type"].partition("_")[0], "")
    return wording.format(**problem.get("ctx", {}))
