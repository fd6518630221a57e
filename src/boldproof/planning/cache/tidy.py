"""Deleting from a results folder what can be made again."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from boldproof.files import PARTIAL_PREFIX
from boldproof.ledger import RECORDS
from boldproof.planning.steps import Job, Step

TEMPORARY = "work/*/*.tmp"
# What these rules leave marks the results as finished, so a cleared folder has nothing to do.
_LAST_RULES = ("publish", "report")
# By name, since `work` may link to a scratch folder that holds other things. Earlier releases
# cached `mask`, `survey` and `split` apart.
_CACHED = (
    *("load", "prepare", "inject", "fit", "segment", "summarise", "map", "jobs"),
    *("mask", "survey", "split"),
)


def kept_outputs(folder: Path, rules: Iterable[str]) -> set[str]:
    """An empty one is what a power cut leaves, and counts as missing."""
    places = [f"work/{rule}" for rule in rules if (folder / "work" / rule).is_dir()]
    return {
        f"{place}/{entry.name}"
        for place in places
        for entry in os.scandir(folder / place)
        if entry.stat().st_size
    }


def is_of_format_1(folder: Path) -> bool:
    """No later step reads such a cache, and its libraries' versions are not the new results'."""
    return any(folder.glob("work/publish/results_*.json")) or any(folder.glob("work/split/*.npz"))


def before_run(folder: Path, steps: Sequence[Step], pending: Sequence[Step]) -> None:
    """Delete what a killed run left, and the bulky files that this plan will not read.

    Fits of earlier settings stay, so that going back to those settings costs nothing.
    """
    outputs = {folder / step.output for step in steps if step.job.rule == "load"}
    remove(path for path in folder.glob("work/load/*.np?") if path not in outputs)
    remove([*folder.glob(TEMPORARY), *(folder / step.output for step in pending)])
    for place in ("", f"{RECORDS}/", "work/*/", "work/jobs/*/"):
        remove(folder.glob(f"{place}{PARTIAL_PREFIX}*"))


def cached(folder: Path) -> list[Path]:
    """All that the results can do without."""
    work = (*_CACHED, "simulated", "versions", "caches")
    logs = (*_CACHED, *_LAST_RULES, "snakemake.log", ".snakemake")
    paths = [folder / "work" / name for name in work] + [folder / "logs" / name for name in logs]
    return [path for path in paths if path.exists()]


def stale(folder: Path, jobs: Sequence[Job], an_input: Path) -> Iterator[Path]:
    used = {step.output for job in jobs for step in job.steps}
    used.update(name for job in jobs for name in (job.listing, job.temporary, job.log))
    for name in _CACHED:
        for path in (*folder.glob(f"work/{name}/*"), *folder.glob(f"logs/{name}/*")):
            if str(path.relative_to(folder)) not in used:
                yield path
    yield from (path for path in folder.glob("work/simulated/*") if path not in an_input.parents)


def size_of(paths: Iterable[Path]) -> int:
    files = (file for path in paths for file in (path.rglob("*") if path.is_dir() else [path]))
    return sum(file.lstat().st_size for file in files)


def remove(paths: Iterable[Path]) -> None:
    for path in list(paths):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
