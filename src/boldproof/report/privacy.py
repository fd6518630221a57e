"""A report is passed on, so it does not say where its study's files are kept."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any


def folder_hider(provenance: dict[str, Any]) -> Callable[[str], str]:
    """A function that turns `/home/ana/faces/bids` into `…/bids` wherever a text has it.

    It knows the study's own folders, because a name such as the syllable `/ba/` looks like a path.
    """
    settings = {key: value for key, value in provenance["study"].items() if key != "target"}
    home = Path.home()
    paths = {home, *_absolute_paths([settings, list(provenance["sha256"])])}
    folders = {str(folder) for path in paths for folder in path.parents if folder.name}
    patterns = {folder: f"{re.escape(folder)}(?=/)" for folder in folders}
    if home.name:
        patterns[str(home)] = rf"{re.escape(str(home))}(?![\w-])"
    longest_first = "|".join(patterns[f] for f in sorted(patterns, key=len, reverse=True))
    known = re.compile(rf"(?<![\w+/])(?:{longest_first or '(?!)'})")
    return lambda text: known.sub("…", text)


def _absolute_paths(content: object) -> Iterator[Path]:
    if isinstance(content, str) and Path(content).is_absolute():
        yield Path(content)
    elif isinstance(content, dict | list):
        for part in content.values() if isinstance(content, dict) else content:
            yield from _absolute_paths(part)
