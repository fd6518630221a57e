"""A decoder's folds, given what its study trains on, tests on and holds out."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from boldproof.core.design import RunDesign
from boldproof.core.roles import TEST, TRAIN
from boldproof.errors import InputError
from boldproof.inference.folds.plans import (
    LEAVE_ONE_RUN_OUT,
    FoldPlan,
    RunInfo,
    count_partitions,
    draw_partitions,
    equal_sizes,
    fold_sizes,
    parse_method,
    plan_folds,
    unit_names,
)

ONE_FIT = "one-fit"
"""The method where the two sides share nothing that must be held out."""
MOST_LEFT_OUT_SINGLY = 16
DEFAULT_FOLDS = 5
STEADY_PREDICTIONS, MOST_DEFAULT_FOLDS = 1200, 60
"""Across subjects, the luck of the split adds about 0.6 / √(held-out predictions) to a score. So
by default the folds are drawn again until there are this many predictions, or this many folds."""


@dataclass(frozen=True)
class Folding:
    method: str
    """Planning with it gives these folds again."""
    folds: list[FoldPlan]
    value_folds: int = 0
    """Into how many folds the values of `cv.hold_out` are divided."""
    is_crossed: bool = False
    """Whether each of those is divided again, by run, subject or stretch."""

    @property
    def repeats(self) -> int:
        return self.folds[-1].repeat + 1


class _Cell(NamedTuple):
    """Some trials that are always held out together."""

    unit: str
    run: str
    value: str


def plan_folding(
    designs: Sequence[RunDesign], method: str | None, repeats: int | None, seed: int
) -> Folding:
    """No fold tests a run, a subject among several, or a held-out value that it trains on."""
    train, test = _cells(designs, but=TEST), _cells(designs, but=TRAIN)
    runs = tuple(sorted({cell.run for cell in test}))
    whole = FoldPlan(0, 0, runs, is_transfer=bool(designs[0].roles.sides))
    values = sorted({cell.value for cell in test if cell.value})
    if {cell.value for cell in train}.isdisjoint(values):
        if {cell.unit for cell in train}.isdisjoint(cell.unit for cell in test):
            return Folding(ONE_FIT, [whole])
        method = method or _steady_method(designs, repeats)
        repeats = repeats or _steady_repeats(designs, method)
        return Folding(method, _with_tests(_of_units(designs, method, repeats, seed), test))

    is_crossed, repeats = _are_units_divided(train, test), repeats or 1
    if method and parse_method(method)[0] == "fold" and len(values) > 1:
        n_folds, unit_method = parse_method(method)[1], _default_method(designs)
    else:
        most = DEFAULT_FOLDS if is_crossed else MOST_LEFT_OUT_SINGLY
        n_folds = len(values) if len(values) <= most else DEFAULT_FOLDS
        unit_method = method or _default_method(designs)
        method = method or (f"{n_folds}-fold" if n_folds > 1 else unit_method)
    dealt = _deal(values, n_folds, repeats, seed)
    if is_crossed:
        folds = [
            replace(fold, values=own)
            for fold in _of_units(designs, unit_method, repeats, seed)
            for own in dealt[fold.repeat]
        ]
    else:
        folds = [
            replace(whole, repeat=repeat, values=own, runs=_runs_with(own, test))
            for repeat, partition in enumerate(dealt)
            for own in partition
        ]
    return Folding(method, _with_tests(folds, test), n_folds, is_crossed)


def _cells(designs: Sequence[RunDesign], but: str) -> set[_Cell]:
    """Counted in trials, since an error or a blank volume must not change the folds."""
    cells = set()
    for unit, design in zip(unit_names(designs), designs, strict=True):
        for side, trials in design.roles.by_side(len(design.values)).items():
            if side != but:
                values = design.roles.of(trials).held or [""]
                cells |= {_Cell(unit, design.run, value) for value in set(values)}
    return cells


def _are_units_divided(train: set[_Cell], test: set[_Cell]) -> bool:
    """Whether holding out a value would leave some of its runs or subjects in training."""
    trained = defaultdict(set)
    for cell in train:
        trained[cell.unit].add(cell.value)
    return any(trained[cell.unit] - {cell.value} for cell in test)


def _default_method(designs: Sequence[RunDesign]) -> str:
    if not 1 < len(set(unit_names(designs))) <= MOST_LEFT_OUT_SINGLY:
        return f"{DEFAULT_FOLDS}-fold"
    return "1-lnso" if len({design.subject for design in designs}) > 1 else LEAVE_ONE_RUN_OUT


def _steady_method(designs: Sequence[RunDesign], repeats: int | None) -> str:
    """Leaving out one subject needs no luck, so it replaces repeats that would cost as much."""
    method = _default_method(designs)
    n_subjects = len({design.subject for design in designs})
    if not repeats and 1 < n_subjects <= DEFAULT_FOLDS * _steady_repeats(designs, method):
        return "1-lnso"
    return method


def _steady_repeats(designs: Sequence[RunDesign], method: str) -> int:
    if (n_subjects := len({design.subject for design in designs})) == 1:
        return 1
    runs = [RunInfo(design.subject, design.run) for design in designs]
    sizes = fold_sizes(runs, n_subjects, *parse_method(method))
    wanted = math.ceil(STEADY_PREDICTIONS / sum(len(design.times) for design in designs))
    return min(wanted, MOST_DEFAULT_FOLDS // len(sizes) or 1, count_partitions(sizes))


def _of_units(designs: Sequence[RunDesign], method: str, repeats: int, seed: int) -> list[FoldPlan]:
    folds = plan_folds([RunInfo(d.subject, d.run) for d in designs], method, repeats, seed)
    return [replace(fold, is_transfer=bool(designs[0].roles.sides)) for fold in folds]


def _deal(values: list[str], n_folds: int, repeats: int, seed: int) -> list[list[tuple[str, ...]]]:
    """For each repeat, the values that each fold holds out."""
    if n_folds > len(values):
        raise InputError(
            f"{n_folds}-fold needs {n_folds} folds, but cv.hold_out has only {len(values)} values "
            "to test. Remove cv.method to hold out one at a time."
        )
    sizes = equal_sizes(len(values), n_folds)
    if repeats > (possible := count_partitions(sizes)):
        raise InputError(
            f"cv asks for {repeats} repeats, but the {len(values)} values of cv.hold_out allow no "
            f"more than {possible}. Set cv.repeats to {possible}."
        )
    return [
        [tuple(values[k] for k in fold) for fold in partition]
        for partition in draw_partitions(sizes, repeats, seed)
    ]


def _runs_with(values: Sequence[str], cells: set[_Cell]) -> tuple[str, ...]:
    return tuple(sorted({cell.run for cell in cells if cell.value in values}))


def _with_tests(folds: list[FoldPlan], test: set[_Cell]) -> list[FoldPlan]:
    """Without the folds that have nothing to test, and numbered anew."""
    tested = defaultdict(set)
    for cell in test:
        tested[cell.run].add(cell.value)
    kept: dict[int, list[FoldPlan]] = defaultdict(list)
    for fold in folds:
        values = set().union(*(tested[run] for run in fold.runs))
        if values.intersection(fold.values) if fold.values else values:
            kept[fold.repeat].append(replace(fold, index=len(kept[fold.repeat])))
    return [fold for own in kept.values() for fold in own]
