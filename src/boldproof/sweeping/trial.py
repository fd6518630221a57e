"""One draw of one error setting, put to some of the models."""

import time
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from typing import Any

from sklearn.utils import _safe_indexing

from boldproof.errors import InputError
from boldproof.injection.draws import draw_seed
from boldproof.injection.tree import Node
from boldproof.seeds import derive_seed
from boldproof.sweeping.models import Model, is_pair
from boldproof.sweeping.table import RESERVED, SETTING
from boldproof.types import AnyArray, Ints

Candidate = tuple[str, Model, dict[str, Any]]
Row = dict[str, Any]


@dataclass(frozen=True)
class Experiment:
    """All that is the same in every row of a sweep."""

    data: Any
    train: Any
    folds: Sequence[tuple[Ints, Ints] | None]
    """A lone None where `data` is not split."""
    groups: AnyArray | None
    tree: Node
    applies_to: str
    preprocessor: Callable[[Any, Any], Any] | None
    keep_data: bool
    name: str
    seed: int

    def run(self, error: Row, draw: int, candidates: Sequence[Candidate]) -> list[Row]:
        start = time.perf_counter()
        data = self._corrupt(self.data, error, draw)
        train = None if self.train is None else self._corrupt(self.train, error, draw, "train")
        shared = {"time_error": time.perf_counter() - start}

        @cache
        def prepared(fold: int, clean_train: bool) -> tuple[Any, Any, Row]:
            is_clean = clean_train or self.applies_to == "test"
            source, training = (self.data, self.train) if is_clean else (data, train)
            test = self.data if self.applies_to == "train" else data
            if not (rows := self.folds[fold]):
                return self._preprocess(training, test, error)
            training, test, columns = self._preprocess(
                _take(source, rows[0]), _take(test, rows[1]), error
            )
            return training, test, columns | {"test_rows": rows[1]}

        table: list[Row] = []
        for fold in range(len(self.folds)):
            for name, model, settings in candidates:
                row = {**error, "draw": draw, "model": name, "fold": fold + 1, **shared}
                row |= {SETTING + key: value for key, value in settings.items()}
                try:
                    training, test, columns = prepared(fold, model.clean_train)
                    row |= columns
                    row |= self._score((name, model, settings), training, test, fold, row)
                except Exception as failure:  # One model must not cost the other rows.
                    row["failure"] = f"{type(failure).__name__}: {failure}"
                table.append(row)
            prepared.cache_clear()
        # Fold by fold saves memory, but the table reads model by model.
        return [row for k in range(len(candidates)) for row in table[k :: len(candidates)]]

    def _corrupt(self, data: Any, error: Row, draw: int, *part: str) -> Any:
        seed = draw_seed(self.seed, self.name, draw, *part)
        return self.tree.generate_error(data, error, seed=seed)

    def _preprocess(self, train: Any, test: Any, error: Row) -> tuple[Any, Any, Row]:
        columns = {"test_data": test} if self.keep_data else {}
        if self.preprocessor is None:
            return train, test, columns
        start = time.perf_counter()
        train, test, *extra = self.preprocessor(*deepcopy((train, test)))
        columns["time_preprocess"] = time.perf_counter() - start
        return train, test, columns | _unused(extra[0] if extra else {}, [*RESERVED, *error])

    def _score(self, candidate: Candidate, train: Any, test: Any, fold: int, row: Row) -> Row:
        name, model, settings = candidate
        rows = self.folds[fold]
        groups = self.groups[rows[0]] if rows and self.groups is not None else None
        seed = derive_seed(self.seed, "fit", name, 0, fold)
        train, test = deepcopy((train, test))
        start = time.perf_counter()
        columns = _unused(model.run(train, test, settings, groups, seed), [*RESERVED, *row])
        return {**columns, "time_model": time.perf_counter() - start}


def _take(data: Any, rows: Ints) -> Any:
    if is_pair(data):
        return tuple(_safe_indexing(member, rows) for member in data)
    return _safe_indexing(data, rows)


def _unused(columns: Mapping[str, Any], taken: Sequence[str]) -> Row:
    for name in columns.keys() & taken:
        raise InputError(f"the table already has a column '{name}'. Return it under another name.")
    return dict(columns)
