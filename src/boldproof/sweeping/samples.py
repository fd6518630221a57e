"""A sweep's data, which is X alone or the pair (X, y), and its folds."""

import copy
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import GroupKFold, LeaveOneGroupOut, StratifiedKFold, check_cv
from sklearn.utils import _safe_indexing

from boldproof.errors import InputError
from boldproof.types import Ints


class Fold(NamedTuple):
    """The rows of each side. None stands for all, where the data is not split."""

    train: Ints | None = None
    test: Ints | None = None


def is_pair(data: Any) -> bool:
    return isinstance(data, tuple) and len(data) == 2


def features_and_labels(data: Any) -> tuple[Any, Any]:
    """X with one row a sample, and y if there is one."""
    X, y = data if is_pair(data) else (data, None)
    return (X.reshape(len(X), -1) if isinstance(X, np.ndarray) and X.ndim > 2 else X), y


def take(data: Any, rows: Ints | None) -> Any:
    if data is None or rows is None:
        return data
    if is_pair(data):
        return tuple(_safe_indexing(member, rows) for member in data)
    return _safe_indexing(data, rows)


def make_folds(data: Any, cv: Any, groups: Ints | None, stratify: bool, seed: int) -> list[Fold]:
    if cv is None and groups is None:
        return [Fold()]
    X, y = data if is_pair(data) else (data, None)
    if groups is not None and (cv is None or isinstance(cv, Integral)):
        if stratify and (classes := _class_of_each_group(y, groups)) is not None:
            return _folds_with_every_class(classes, groups, cv)
        cv = LeaveOneGroupOut() if cv is None else GroupKFold(cv)
    elif hasattr(cv, "random_state") and cv.random_state is None:
        cv = copy.copy(cv)
        cv.random_state = seed
    splits = check_cv(cv, y, classifier=stratify).split(X, y, groups)
    folds = [Fold(train, test) for train, test in splits]
    if groups is not None:
        _refuse_split_groups(folds, groups)
    return folds


def _class_of_each_group(y: Any, groups: Ints) -> Ints | None:
    """None unless no group has more than one class, as with patients and controls."""
    if np.shape(y) != groups.shape:
        return None
    classes = np.unique(y, return_inverse=True)[1]
    of_group = classes[np.unique(groups, return_index=True)[1]]
    return of_group if np.array_equal(of_group[groups], classes) else None


def _folds_with_every_class(classes: Ints, groups: Ints, n_folds: Any) -> list[Fold]:
    """A group held out alone would have no balanced accuracy, and its class would be given away
    by the shortage of that class in training."""
    fewest = int(np.bincount(classes).min())
    needed = n_folds or 2
    if fewest < needed:
        raise InputError(
            f"Each group has one class, so each of {needed} folds needs a group of every class, "
            f"but one class has only {fewest}. Use fewer folds, or more groups."
        )
    splits = StratifiedKFold(n_folds or fewest).split(classes, classes)
    held_out = (np.isin(groups, test) for _, test in splits)
    return [Fold(np.flatnonzero(~is_test), np.flatnonzero(is_test)) for is_test in held_out]


def _refuse_split_groups(folds: list[Fold], groups: Ints) -> None:
    for number, fold in enumerate(folds, 1):
        if np.isin(groups[fold.test], groups[fold.train]).any():
            raise InputError(
                f"Fold {number} of `cv` trains and tests on samples of one group, which flatters "
                "the score. Give `cv` a number, or a splitter such as StratifiedGroupKFold."
            )
