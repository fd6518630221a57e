"""The JSON files that describe images and tables."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from boldproof.errors import InputError
from boldproof.reading.files import require_file

POINTERS = (b"/annex/objects/", b"version https://git-lfs")


def read_json(path: Path) -> dict[str, Any]:
    require_file(path)
    stored = path.read_bytes()
    if not stored.strip() or stored.startswith(POINTERS):
        raise InputError(
            f"{path} is empty, or stands for content that was not fetched. Copy it again, or fetch "
            "it with `datalad get` or `git lfs pull`. If it has nothing to say, remove it."
        )
    try:
        content = json.loads(stored)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}. Repair it.") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} should hold a JSON object, in braces. Repair it.")
    return content


def read_metadata(sidecars: Iterable[Path]) -> dict[str, Any]:
    """Later files overrule earlier ones, key by key."""
    return {key: value for path in sidecars for key, value in read_json(path).items()}
