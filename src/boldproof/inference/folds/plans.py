"""The folds of a cross-validation, planned from the list of runs before any data is read."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from boldproof.core.design import RunDesign
from boldproof.decoding.splits import Split
from boldproof.errors import InputError
from boldproof.inference.folds.stretches import cut
from boldproof.seeds import derive_seed
from boldproof.types import Ints

LEAVE_ONE_RUN_OUT = "leave-one-run-out"


@dataclass(frozen=True)
class RunInfo:
    subject: str
    run: str
    """Unique in the study."""


@dataclass(frozen=True)
class FoldPlan:
    """What one fold holds out."""

    repeat: int
    index: int
    runs: tuple[str, ...]
    stretch: tuple[float, ...] = ()
    """For a single run: the start and end, in shares of its blocks. Past 1 it wraps round."""
    values: tuple[str, ...] = ()
    """If any, only these values of `cv.hold_out` are tested, and no run trains on them."""
    is_transfer: bool = False
    """Whether it trains on one side of a cross-decoding and tests on the other."""

    def split(self, designs: Sequence[RunDesign]) -> Split:
        """Training and held-out rows of the runs' concatenated samples.

        Either is empty where a condition has lost all of its runs.
        """
        if self.stretch:
            (design,) = designs
            train, test = cut(design, *self.stretch)
        else:
            test = np.repeat([d.run in self.runs for d in designs], [len(d.times) for d in designs])
            train = ~test
        if self.values:
            held = np.concatenate([d.samples_where(d.roles.held, self.values) for d in designs])
            train, test = train & ~held, test & held
        if self.is_transfer:
            tested = np.concatenate([design.is_tested for design in designs])
            train, test = train & ~tested, test & tested
        return np.flatnonzero(train), np.flatnonzero(test)


def parse_method(method: str) -> tuple[str, int]:
    """The kind of cross-validation (`fold`, `lnso` or `leave-one-run-out`) and its number."""
    name = method.strip().lower()
    if name == LEAVE_ONE_RUN_OUT:
        return name, 1
    match = re.fullmatch(r"(\d+)-(fold|lnso)", name)
    if not match or int(match[1]) < (2 if match[2] == "fold" else 1):
        raise InputError(
            f"'{method}' is not a cross-validation method. Use {LEAVE_ONE_RUN_OUT}, N-fold with N "
            "of 2 or more (5-fold), or N-lnso to leave N subjects out (2-lnso)."
        )
    return match[2], int(match[1])


def plan_folds(runs: Sequence[RunInfo], method: str, repeats: int, seed: int) -> list[FoldPlan]:
    """Folds that hold out whole subjects if there are several, else runs, else stretches."""
    kind, number = parse_method(method)
    if len(runs) == 1 and kind == "fold":
        return _plan_stretches(runs[0].run, number, repeats)
    units: dict[str, list[str]] = {}
    for run, name in zip(runs, unit_names(runs), strict=True):
        units.setdefault(name, []).append(run.run)
    members = [sorted(units[name]) for name in sorted(units)]
    sizes = fold_sizes(runs, len(units), kind, number)
    if repeats > (possible := count_partitions(sizes)):
        ways = "ways" if possible > 1 else "way"
        raise InputError(
            f"cv asks for {repeats} repeats of {method}, but these runs can be divided like that "
            f"in only {possible} {ways}. Set cv.repeats to {possible}."
        )
    return [
        FoldPlan(repeat, index, tuple(run for unit in fold for run in members[unit]))
        for repeat, partition in enumerate(draw_partitions(sizes, repeats, seed))
        for index, fold in enumerate(partition)
    ]


def tuning_groups(designs: Sequence[RunDesign]) -> Ints:
    """Each sample's subject if there are several, else its run, numbered from 0."""
    group = np.unique(unit_names(designs), return_inverse=True)[1]
    return np.repeat(group, [len(design.times) for design in designs])


def unit_names(runs: Sequence[RunInfo | RunDesign]) -> list[str]:
    subjects = [run.subject for run in runs]
    return subjects if len(set(subjects)) > 1 else [run.run for run in runs]


def fold_sizes(runs: Sequence[RunInfo], n_units: int, kind: str, number: int) -> list[int]:
    n_subjects = len({run.subject for run in runs})
    if kind == "lnso":
        if number >= n_subjects:
            raise InputError(
                f"{number}-lnso leaves {number} of {n_subjects} subjects out, so none is left to "
                "train on. Leave fewer out, or use N-fold."
            )
        return [min(number, n_units - start) for start in range(0, n_units, number)]
    if kind == LEAVE_ONE_RUN_OUT:
        if len(runs) == 1:
            raise InputError(
                f"{kind} needs two runs or more, but there is only {runs[0].run}. "
                "Use 5-fold, which cuts a single run into stretches."
            )
        if n_units < len(runs):
            raise InputError(
                f"{kind} across subjects would train on the held-out subject's other runs. "
                "Use 1-lnso to leave one subject out, or decode within each subject."
            )
        return [1] * n_units
    if number > n_units:
        units = "subjects" if n_subjects > 1 else f"runs of subject {runs[0].subject}"
        raise InputError(
            f"{number}-fold needs {number} folds, but there are only {n_units} {units}, and each "
            f"stays whole. Set cv.method to {n_units}-fold."
        )
    return equal_sizes(n_units, number)


def equal_sizes(n_units: int, n_folds: int) -> list[int]:
    return [len(part) for part in np.array_split(np.arange(n_units), n_folds)]


def count_partitions(sizes: list[int]) -> int:
    """The order of units within a fold does not count, nor does that of folds of one size."""
    reorderings = math.prod(map(math.factorial, [*sizes, *Counter(sizes).values()]))
    return math.factorial(sum(sizes)) // reorderings


def draw_partitions(sizes: list[int], n: int, seed: int) -> list[tuple[tuple[int, ...], ...]]:
    """`n` different ways to deal units 0, 1, ... into folds of these sizes."""
    rng = np.random.default_rng(derive_seed(seed, "folds"))
    partitions: dict[tuple[tuple[int, ...], ...], None] = {}
    while len(partitions) < n:
        folds = np.split(rng.permutation(sum(sizes)), np.cumsum(sizes)[:-1])
        partitions[tuple(sorted(tuple(sorted(fold.tolist())) for fold in folds))] = None
    return list(partitions)


def _plan_stretches(run: str, n_folds: int, repeats: int) -> list[FoldPlan]:
    """Each repeat moves the cuts on by an equal part of a stretch."""
    plans = []
    for repeat in range(repeats):
        cuts = ((np.arange(n_folds + 1) + repeat / repeats) / n_folds).tolist()
        plans += [FoldPlan(repeat, k, (run,), (cuts[k], cuts[k + 1])) for k in range(n_folds)]
    return plans
