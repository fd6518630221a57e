"""A sweep's data, which is X alone or the pair (X, y), and its folds."""

import copy
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import check_cv
from sklearn.utils import _safe_indexing

from boldproof.errors import InputError
from boldproof.inference.folds import RunInfo, plan_folds
from boldproof.seeds import derive_seed
from boldproof.types import AnyArray, Ints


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


def make_folds(data: Any, cv: Any, groups: Any, stratify: bool, seed: int) -> list[Fold]:
    """Groups are held out as the workflow holds out runs, unless `cv` is a splitter."""
    if cv is None and groups is None:
        return [Fold()]
    X, y = data if is_pair(data) else (data, None)
    if groups is not None and len(groups) != len(X):
        raise InputError(f"There are {len(groups)} `groups` for {len(X)} samples. Give one each.")
    if groups is not None and (cv is None or isinstance(cv, Integral)):
        return _group_folds(np.asarray(groups).astype(str), y if stratify else None, cv, seed)
    if hasattr(cv, "random_state") and cv.random_state is None:
        cv = copy.copy(cv)
        cv.random_state = derive_seed(seed, "folds")
    folds = [Fold(*split) for split in check_cv(cv, y, classifier=stratify).split(X, y, groups)]
    if groups is not None:
        _refuse_split_groups(folds, np.unique(groups, return_inverse=True)[1])
    return folds


def _group_folds(groups: AnyArray, classes: Any, n_folds: Any, seed: int) -> list[Fold]:
    strata = _strata(groups, classes)
    fewest, needed = min(map(len, strata)), max(n_folds or 2, 2)
    if fewest < needed and len(strata) > 1:
        raise InputError(
            f"Each group has one class, so each of {needed} folds needs a group of every class, "
            f"but one class has only {fewest}. Use fewer folds, or more groups."
        )
    if fewest < needed:
        raise InputError(f"{needed} folds need {needed} `groups`, but there are only {fewest}.")
    runs = ([RunInfo("", group) for group in stratum] for stratum in strata)
    plans = (plan_folds(some, f"{n_folds or fewest}-fold", 1, seed) for some in runs)
    held_out = (
        np.isin(groups, [group for plan in fold for group in plan.runs])
        for fold in zip(*plans, strict=True)
    )
    return [Fold(np.flatnonzero(~is_test), np.flatnonzero(is_test)) for is_test in held_out]


def _strata(groups: AnyArray, classes: Any) -> list[AnyArray]:
    """The groups of each class if none has two, as with patients and controls; else all together.

    Held out alone, such a group's class would be given away by its shortage in training.
    """
    everyone = np.unique(groups)
    if np.shape(classes) != groups.shape:
        return [everyone]
    strata = [np.unique(groups[np.asarray(classes) == name]) for name in np.unique(classes)]
    return strata if sum(map(len, strata)) == len(everyone) else [everyone]


def _refuse_split_groups(folds: list[Fold], groups: Ints) -> None:
    for number, fold in enumerate(folds, 1):
        if np.isin(groups[fold.test], groups[fold.train]).any():
            raise InputError(
                f"Fold {number} of `cv` trains and tests on samples of one group, which flatters "
                "the score. Give `cv` a number, or a splitter such as StratifiedGroupKFold."
            )
