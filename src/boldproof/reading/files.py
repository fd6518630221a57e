"""What holds for a user's file in any format."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from boldproof.errors import InputError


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


def parts_of(path: Path) -> list[Path]:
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
    parts = (part for file in files for part in parts_of(file) if part == file or part.exists())
    return list(dict.fromkeys(parts))
