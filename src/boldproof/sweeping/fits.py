"""How a sweep's rows are made (errors, fold, preprocessor, model), and in what order."""

import itertools
import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal

from rich.console import Console
from rich.progress import track

from boldproof.conditions import Condition
from boldproof.errors import InputError
from boldproof.imports import refusing_exit
from boldproof.injection.tree import Node
from boldproof.seeds import derive_seed
from boldproof.sweeping.models import Model
from boldproof.sweeping.samples import Fold, take
from boldproof.sweeping.table import RESERVED, SETTING, Row
from boldproof.sweeping.workers import Workers
from boldproof.types import Ints

Training = Literal["corrupted", "clean"] | None
# A fitted estimator can be as large as its training data, so only so many are held at once.
FITS_HELD = 16

Placed = tuple[tuple[Condition, int], Row]


@dataclass(frozen=True)
class Fit:
    """One setting of one model, on one fold. With a condition, it makes a row."""

    place: int
    """Among the rows of a condition."""
    name: str
    model: Model
    settings: Row
    fold: int
    trains_on: Training
    """None once `estimator` holds a fit that serves every condition."""
    estimator: Any = None
    fit_seconds: float = 0.0


@dataclass(frozen=True)
class Setup:
    """All that is the same in every row of a sweep."""

    data: Any
    train: Any
    """None if there is no training data, or if the folds take it from `data`."""
    folds: Sequence[Fold]
    groups: Ints | None
    tree: Node
    errors: Sequence[Row]
    """The error settings. A condition's level is its place among them."""
    applies_to: str
    preprocessor: Callable[[Any, Any], Any] | None
    keep_data: bool
    seed: int

    def fit_to_clean(self, fits: Sequence[Fit]) -> Iterator[Fit]:
        """Each fit, with an estimator that is fitted to the clean data."""
        for fit in fits:
            train = deepcopy(take(self._clean_train, self.folds[fit.fold].train))
            start = time.perf_counter()
            try:
                estimator = fit.model.fit(train, fit.settings, *self._groups_and_seed(fit))
            except (Exception, SystemExit):  # `run` will try again, and note the reason.
                yield fit
            else:
                seconds = time.perf_counter() - start
                yield replace(fit, trains_on=None, estimator=estimator, fit_seconds=seconds)

    def run(self, pairs: Sequence[tuple[Condition, Fit]]) -> Iterator[Row]:
        """A row for each pair. Neighbours share their corrupted data and their fold of it."""
        for condition, neighbours in itertools.groupby(pairs, lambda pair: pair[0]):
            yield from self._run_condition(condition, [fit for _, fit in neighbours])

    def _run_condition(self, condition: Condition, fits: Sequence[Fit]) -> Iterator[Row]:
        start = time.perf_counter()
        data = self._corrupt(self.data, condition)
        test = self.data if self.applies_to == "train" else data
        training: dict[Training, Any] = {"clean": self._clean_train, None: None}
        if any(fit.trains_on == "corrupted" for fit in fits):
            training["corrupted"] = (
                data if self._is_split else self._corrupt(self.train, condition, "train")
            )
        seconds = time.perf_counter() - start
        shared = {**self._error(condition), "draw": condition.draw, "time_error": seconds}

        @lru_cache(maxsize=1)
        def prepared(fold: int, trains_on: Training) -> tuple[Any, Any, Row]:
            return self._prepare(training[trains_on], test, self.folds[fold], condition)

        for fit in fits:
            row = {**shared, "model": fit.name, "fold": fit.fold + 1}
            row |= {SETTING + key: value for key, value in fit.settings.items()}
            try:
                *sides, columns = prepared(fit.fold, fit.trains_on)
                row |= columns
                row |= self._score(fit, *deepcopy(sides), taken=row)
            except Exception as failure:  # One model must not cost the other rows.
                row["failure"] = f"{type(failure).__name__}: {failure}"
            yield row

    @property
    def _is_split(self) -> bool:
        return self.folds[0].test is not None

    @property
    def _clean_train(self) -> Any:
        return self.data if self._is_split else self.train

    def _error(self, condition: Condition) -> Row:
        return self.errors[int(condition.level or 0)]

    @refusing_exit()
    def _corrupt(self, data: Any, condition: Condition, *part: str) -> Any:
        seed = condition.seed(self.seed, *part)
        error = self._error(condition)
        return None if data is None else self.tree.generate_error(data, error, seed=seed)

    @refusing_exit()
    def _prepare(
        self, train: Any, test: Any, fold: Fold, condition: Condition
    ) -> tuple[Any, Any, Row]:
        """A fold's two sides as the models get them, and the columns that they share."""
        train, test = take(train, fold.train), take(test, fold.test)
        columns: Row = {"test_rows": fold.test} if self._is_split else {}
        if self.keep_data:
            columns["test_data"] = test
        if self.preprocessor is None:
            return train, test, columns
        start = time.perf_counter()
        train, test, *extra = self.preprocessor(*deepcopy((train, test)))
        columns["time_preprocess"] = time.perf_counter() - start
        return train, test, columns | _unused(extra[0] if extra else {}, self._error(condition))

    @refusing_exit()
    def _score(self, fit: Fit, train: Any, test: Any, *, taken: Row) -> Row:
        start = time.perf_counter()
        if fit.estimator is None:
            columns = fit.model.run(train, test, fit.settings, *self._groups_and_seed(fit))
        else:
            columns = fit.model.score(fit.estimator, test)
        seconds = fit.fit_seconds + time.perf_counter() - start
        return _unused(columns, taken) | {"time_model": seconds}

    def _groups_and_seed(self, fit: Fit) -> tuple[Ints | None, int]:
        groups = take(self.groups, self.folds[fit.fold].train)
        return groups, derive_seed(self.seed, "fit", fit.name, 0, fit.fold)


def _unused(columns: Mapping[str, Any], taken: Iterable[str]) -> Row:
    if clashes := columns.keys() & {*RESERVED, *taken}:
        name = min(clashes)
        raise InputError(f"the table already has a column '{name}'. Return it under another name.")
    return dict(columns)


def run_fits(
    setup: Setup,
    conditions: Sequence[Condition],
    fits: Sequence[Fit],
    workers: Workers,
    progress: bool,
) -> list[Row]:
    """The row of each fit, for one condition after another."""
    placed = (
        row
        for some in _rounds(setup, fits, workers)
        for row in _run_round(setup, conditions, some, workers)
    )
    total = len(conditions) * len(fits)
    rows = dict(
        track(placed, "Sweeping", total, console=Console(stderr=True), disable=not progress)
    )
    return [rows[condition, fit.place] for condition in conditions for fit in fits]


def _rounds(setup: Setup, fits: Sequence[Fit], workers: Workers) -> Iterator[list[Fit]]:
    """The fits that each condition must fit anew, and then the others, fitted a few at a time."""
    # A preprocessor sees the test data too, so it may change even clean training data.
    fit_once = {
        fit.place
        for fit in fits
        if fit.trains_on == "clean" and fit.model.is_supervised and not setup.preprocessor
    }
    if refitted := [fit for fit in fits if fit.place not in fit_once]:
        yield refitted
    waiting = [fit for fit in fits if fit.place in fit_once]
    for some in _cut(waiting, max(FITS_HELD, workers.count)):
        yield list(workers.map(setup.fit_to_clean, _cut(some, 1)))


def _run_round(
    setup: Setup, conditions: Sequence[Condition], fits: list[Fit], workers: Workers
) -> Iterator[Placed]:
    fits = sorted(fits, key=lambda fit: (fit.fold, str(fit.trains_on)))
    # Fits share one corrupted copy, unless there are too few copies to keep the workers busy.
    size = math.ceil(len(fits) / math.ceil(workers.count / len(conditions)))
    batches = [
        [(condition, fit) for fit in some] for condition in conditions for some in _cut(fits, size)
    ]
    places = ((condition, fit.place) for batch in batches for condition, fit in batch)
    return zip(places, workers.map(setup.run, batches), strict=True)


def _cut(fits: list[Fit], size: int) -> list[list[Fit]]:
    return [fits[first : first + size] for first in range(0, len(fits), size)]
