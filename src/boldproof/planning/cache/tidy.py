"""Deleting from a results folder what can be made again."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from boldproof.files import PARTIAL_PREFIX
from boldproof.jobs.bookkeeping import RECORDS
from boldproof.planning.resolving.resolved import RULES
from boldproof.planning.steps.step import Step

# These mark the results as finished, so a cleared folder still has nothing to do.
_MARKERS = ("publish", "report")


def before_run(folder: Path, steps: Sequence[Step], pending: Sequence[Step]) -> None:
    """Delete what a killed run left, and the bulky files that this plan will not read.

    Fits of earlier settings stay, so that going back to those settings costs nothing.
    """
    wanted = {source.file_name for step in pending for source in step.inputs}
    wanted |= {step.file_name for step in steps if step.rule == "load"}
    bulky = [*folder.glob("work/inject/*"), *folder.glob("work/load/*")]
    remove(path for path in bulky if path.name not in wanted)
    for place in ("", f"{RECORDS}/", "work/*/"):
        remove(folder.glob(f"{place}{PARTIAL_PREFIX}*"))
    for step in pending:
        (folder / "logs" / step.rule / f"{step.file_name}.log").unlink(missing_ok=True)
        if step.rule in _MARKERS:
            step.output.unlink(missing_ok=True)


def cached(folder: Path) -> list[Path]:
    """All that the results can do without. By name, since `work` may link to a user's scratch."""
    work = [name for name in (*RULES, "simulated", "versions", "caches") if name not in _MARKERS]
    logs = (*RULES, "snakemake.log", ".snakemake")
    paths = [folder / "work" / name for name in work] + [folder / "logs" / name for name in logs]
    return [path for path in paths if path.exists()]


def stale(folder: Path, steps: Sequence[Step], an_input: Path) -> Iterator[Path]:
    names = {step.file_name for step in steps}
    for rule in {step.rule for step in steps}.difference(_MARKERS):
        for path in (*folder.glob(f"work/{rule}/*"), *folder.glob(f"logs/{rule}/*")):
            if path.name.removesuffix(".log") not in names:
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
