"""Users' own code, named in a study file by its import path."""

import pkgutil
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from boldproof.errors import InputError
from boldproof.reads import watching

_named_packages: set[str] = set()


def is_import_path(name: str) -> bool:
    """Built-in names have no dot or colon."""
    return "." in name or ":" in name


def top_package(path: str) -> str:
    return re.split(r"[.:]", path)[0]


def import_object(path: str) -> Any:
    """What `package.module.name` or `package.module:name` names.

    Modules in the working directory are found too, as they are by `python -m`.
    """
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    _named_packages.add(top_package(path))
    try:
        with watching({top_package(path)} - {__package__}):
            return pkgutil.resolve_name(path)
    except SystemExit as error:
        raise InputError(
            f"Cannot import '{path}': {_describe_exit(error)} Put the lines that make it a script "
            'under `if __name__ == "__main__":`.'
        ) from error
    except Exception as error:  # A user's module may raise anything while it is imported.
        raise InputError(
            f"Cannot import '{path}': {type(error).__name__}: {error}. Give module.name, where the "
            "module is installed or lies in the working directory."
        ) from error


@contextmanager
def refusing_exit() -> Iterator[None]:
    """Around work that calls users' code, whose `sys.exit()` would pass for a finished job."""
    try:
        yield
    except SystemExit as error:
        raise InputError(
            f"{_describe_exit(error)} Return a result there, or raise an exception."
        ) from error


def place_in_named_code(error: BaseException) -> str | None:
    """The last line that `error` passed in code that a study names, if it passed any."""
    places = [
        f"{frame.f_code.co_filename}, line {line}, in {frame.f_code.co_name}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] in _named_packages - {__package__}
    ]
    return places[-1] if places else None


def _describe_exit(error: SystemExit) -> str:
    last = traceback.extract_tb(error.__traceback__)[-1]
    place = place_in_named_code(error) or f"{last.filename}, line {last.lineno}"
    return f"{place}: sys.exit({'' if error.code is None else repr(error.code)}) was called."
