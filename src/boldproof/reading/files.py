"""What holds for a user's file in any format: its name, its parts and its JSON sidecar."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from boldproof.errors import InputError

POINTERS = (b"/annex/objects/", b"version https://git-lfs")
LARGEST_POINTER = 1024


def require_file(path: Path) -> None:
    if path.is_symlink() and not path.exists():
        raise InputError(
            f"{path} is a link whose content is absent. In a DataLad dataset, fetch it with "
            "`datalad get`."
        )
    if not path.is_file():
        raise InputError(f"{path} is not a file. Check the path.")
    if not os.access(path, os.R_OK):
        raise InputError(f"{path} may not be read. Check its permissions.")
    if path.stat().st_size < LARGEST_POINTER and path.read_bytes().startswith(POINTERS):
        raise InputError(
            f"{path} stands for content that was not fetched. Fetch it with `datalad get` or "
            "`git lfs pull`."
        )


def natural_order(name: str) -> tuple[str | int, ...]:
    """A key by which 2 comes before 10, whatever the letter case and leading zeros."""
    parts = re.split(r"(\d+)", name.casefold())
    return tuple(int(part) if place % 2 else part for place, part in enumerate(parts))


def sidecar_of(path: Path) -> Path:
    return path.with_name(path.name.removesuffix(".gz")).with_suffix(".json")


def with_afni_suffix(path: Path) -> Path:
    """AFNI's users name a dataset `run1+tlrc`, or with a final dot."""
    is_bare = re.search(r"\+(orig|acpc|tlrc)\.?$", path.name)
    return path.with_name(path.name.removesuffix(".") + ".HEAD") if is_bare else path


def header_and_voxels(path: Path) -> list[Path]:
    """An Analyze or AFNI image is named by one file, but its header and voxels have one each."""
    if afni := re.fullmatch(r"(.*)\.(HEAD|BRIK|BRIK\.gz)", path.name):
        return [path.with_name(f"{afni[1]}.{kind}") for kind in ("HEAD", "BRIK", "BRIK.gz")]
    if not (pair := re.fullmatch(r"(.*)\.(hdr|img)(\.gz|)", path.name, re.IGNORECASE)):
        return [path]
    stem, named, packing = pair.groups()
    kinds = ("HDR", "IMG", "MAT") if named.isupper() else ("hdr", "img", "mat")
    return [path.with_name(f"{stem}.{kind}{packing}") for kind in kinds]


def on_disk(files: Iterable[Path]) -> list[Path]:
    """The named files, and the other parts of those that are stored in several, once each."""
    parts = (
        part for file in files for part in header_and_voxels(file) if part == file or part.exists()
    )
    return list(dict.fromkeys(parts))


def read_json(path: Path) -> dict[str, Any]:
    require_file(path)
    stored = path.read_bytes()
    if not stored.strip():
        raise InputError(
            f"{path} is empty. Copy it again, or fetch it with `datalad get`. "
            "If it has nothing to say, remove it."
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
