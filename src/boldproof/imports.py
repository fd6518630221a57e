"""Users' own code, named in a study file by its import path."""

import pkgutil
import sys
from pathlib import Path
from typing import Any

from boldproof.errors import InputError


def is_import_path(name: str) -> bool:
    """Built-in names have no dot or colon."""
    return "." in name or ":" in name


def import_object(path: str) -> Any:
    """What `package.module.name` or `package.module:name` names.

    Modules in the working directory are found too, as they are by `python -m`.
    """
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return pkgutil.resolve_name(path)
    except Exception as error:  # A user's module may raise anything while it is imported.
        raise InputError(
            f"Cannot import '{path}': {type(error).__name__}: {error}. Give module.name, where the "
            "module is installed or lies in the working directory."
        ) from error
