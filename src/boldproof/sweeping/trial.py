"""How one row of a sweep is made: errors, fold, preprocessor, model."""

import itertools
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal

from boldproof.errors import InputError
from boldproof.injection.draws import draw_seed
from boldproof.injection.tree import Node
from boldproof.seeds import derive_seed
from boldproof.sweeping.models import Model
from boldproof.sweeping.samples import Fold, take
from boldproof.sweeping.table import RESERVED, SETTING, Row
from boldproof.types import Ints

Training = Literal["corrupted", "clean"] | None


@dataclass(frozen=True, eq=False)
class Condition:
    """One draw of one error setting."""

    error: Row
    draw: int


@dataclass(frozen=True)
class Trial:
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
class Experiment:
    """All that is the same in every row of a sweep."""

    data: Any
    train: Any
    """None if there is no training data, or if the folds take it from `data`."""
    folds: Sequence[Fold]
    groups: Ints | None
    tree: Node
    applies_to: str
    preprocessor: Callable[[Any, Any], Any] | None
    keep_data: bool
    name: str
    seed: int

    def fit(self, trials: Sequence[Trial]) -> Iterator[Trial]:
        """Each trial, with an estimator that is fitted to the clean data."""
        for trial in trials:
            train = deepcopy(take(self._clean_train, self.folds[trial.fold].train))
            start = time.perf_counter()
            try:
                estimator = trial.model.fit(train, trial.settings, *self._groups_and_seed(trial))
            except Exception:  # `run` will try again, and put the reason in the trial's rows.
                yield trial
            else:
                seconds = time.perf_counter() - start
                yield replace(trial, trains_on=None, estimator=estimator, fit_seconds=seconds)

    def run(self, pairs: Sequence[tuple[Condition, Trial]]) -> Iterator[Row]:
        """A row for each pair. Neighbours share their corrupted data and their fold of it."""
        for condition, neighbours in itertools.groupby(pairs, lambda pair: pair[0]):
            yield from self._run_condition(condition, [trial for _, trial in neighbours])

    def _run_condition(self, condition: Condition, trials: Sequence[Trial]) -> Iterator[Row]:
        start = time.perf_counter()
        data = self._corrupt(self.data, condition)
        test = self.data if self.applies_to == "train" else data
        training: dict[Training, Any] = {"clean": self._clean_train, None: None}
        if any(trial.trains_on == "corrupted" for trial in trials):
            training["corrupted"] = (
                data if self._is_split else self._corrupt(self.train, condition, "train")
            )
        seconds = time.perf_counter() - start
        shared = {**condition.error, "draw": condition.draw, "time_error": seconds}

        @lru_cache(maxsize=1)
        def prepared(fold: int, trains_on: Training) -> tuple[Any, Any, Row]:
            return self._prepare(training[trains_on], test, self.folds[fold], condition)

        for trial in trials:
            row = {**shared, "model": trial.name, "fold": trial.fold + 1}
            row |= {SETTING + key: value for key, value in trial.settings.items()}
            try:
                *sides, columns = prepared(trial.fold, trial.trains_on)
                row |= columns
                row |= self._score(trial, *deepcopy(sides), taken=row)
            except Exception as failure:  # One model must not cost the other rows.
                row["failure"] = f"{type(failure).__name__}: {failure}"
            yield row

    @property
    def _is_split(self) -> bool:
        return self.folds[0].test is not None

    @property
    def _clean_train(self) -> Any:
        return self.data if self._is_split else self.train

    def _corrupt(self, data: Any, condition: Condition, *part: str) -> Any:
        seed = draw_seed(self.seed, self.name, condition.draw, *part)
        return None if data is None else self.tree.generate_error(data, condition.error, seed=seed)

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
        return train, test, columns | _unused(extra[0] if extra else {}, condition.error)

    def _score(self, trial: Trial, train: Any, test: Any, *, taken: Row) -> Row:
        start = time.perf_counter()
        if trial.estimator is None:
            columns = trial.model.run(train, test, trial.settings, *self._groups_and_seed(trial))
        else:
            columns = trial.model.score(trial.estimator, test)
        seconds = trial.fit_seconds + time.perf_counter() - start
        return _unused(columns, taken) | {"time_model": seconds}

    def _groups_and_seed(self, trial: Trial) -> tuple[Ints | None, int]:
        groups = take(self.groups, self.folds[trial.fold].train)
        return groups, derive_seed(self.seed, "fit", trial.name, 0, trial.fold)


def _unused(columns: Mapping[str, Any], taken: Iterable[str]) -> Row:
    if clashes := columns.keys() & {*RESERVED, *taken}:
        name = min(clashes)
        raise InputError(f"the table already has a column '{name}'. Return it under another name.")
    return dict(columns)
