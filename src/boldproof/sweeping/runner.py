"""`sweep`: every error setting × model × model setting, once its arguments are checked."""

import itertools
import warnings
from collections.abc import Callable, Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd

from boldproof.conditions import Condition
from boldproof.errors import InputError
from boldproof.injection.tree import Node, Tuple, over_pair
from boldproof.rules import COUNT, OneOf, check_option
from boldproof.sweeping.fits import Fit, Setup, Training, run_fits
from boldproof.sweeping.models import Grid, Model, combinations
from boldproof.sweeping.samples import is_pair, make_folds
from boldproof.sweeping.table import RESERVED, Row, tidy
from boldproof.sweeping.workers import Workers

Candidate = tuple[str, Model, Row]


def sweep(
    data: Any,
    tree: Node,
    errors: Grid,
    models: Mapping[str, Any],
    *,
    train: Any = None,
    cv: Any = None,
    groups: Any = None,
    applies_to: Literal["train", "test", "both"] = "both",
    preprocessor: Callable[[Any, Any], Any] | None = None,
    draws: int = 1,
    seed: int = 0,
    name: str = "error",
    keep_data: bool = False,
    n_jobs: int | Literal["auto"] = "auto",
    progress: bool = True,
) -> pd.DataFrame:
    """Score models on data that is corrupted in every way that `errors` lists.

    Args:
        data: What the models are scored on. A tuple of two is (X, y).
        tree: The errors. For (X, y) it describes X, unless its root is a tuple's node.
        errors: Values for the names in `tree`: lists, all of whose combinations are tried, or a
            list of dicts.
        models: By name, a scikit-learn estimator, a function, or a `Model` of either.
        train: Training data of the same form as `data`. There need be none.
        cv: In place of `train`, a scikit-learn splitter or a number of folds, which are stratified
            if any model is a classifier.
        groups: Samples that are held out together; by default, one group at a time. If each
            group has one class, every fold holds out groups of every class.
        applies_to: Which side gets the errors.
        preprocessor: `function(train, test)`, called after the errors. It returns both, and may
            add a dict of extra columns.
        draws: Random realisations of each error setting.
        seed: All random numbers derive from it.
        name: With the name and seed of a study's scenario, the errors are that scenario's.
        keep_data: Keep the corrupted test data, in the column `test_data`.
        n_jobs: Processes, as in joblib. "auto" uses all cores once the work would repay their
            start. It changes no result.
        progress: Show a bar.

    Returns:
        One row per error setting, draw, model, setting and fold. Settings are in `param_*` and
        seconds in `time_*`. A row whose model raised an exception has its message in `failure`.
        Where `data` is split, `test_rows` lists each fold's samples.
    """
    check_option("applies_to", applies_to, OneOf(("train", "test", "both")))
    check_option("draws", draws, COUNT)
    settings = _error_settings(tree, errors)
    has_labels = is_pair(data) and not isinstance(tree, Tuple)
    has_train = any(given is not None for given in (train, cv, groups))
    if applies_to == "train" and not has_train:
        raise InputError("applies_to is 'train', but there is no training data. Give `train`.")
    if train is not None and (cv is not None or groups is not None):
        raise InputError("`cv` and `groups` take training data from `data`. Leave `train` out.")
    candidates = _candidates(models, has_train, has_labels or preprocessor is not None)
    stratify = any(model.is_classifier for _, model, _ in candidates)
    folds = make_folds(data, cv, groups, stratify, seed)
    if groups is not None:
        groups = np.unique(np.asarray(groups).astype(str), return_inverse=True)[1]
    tree = over_pair(tree) if has_labels else tree
    setup = Setup(
        data, train, folds, groups, tree, settings, applies_to, preprocessor, keep_data, seed
    )
    levels = range(len(settings))
    conditions = [Condition(name, level, draw + 1) for level in levels for draw in range(draws)]
    fits = _fits(candidates, len(folds), applies_to)
    table = tidy(run_fits(setup, conditions, fits, Workers(n_jobs), progress), settings)
    _warn_of_failures(table)
    return table


def _error_settings(tree: Node, errors: Grid) -> list[Row]:
    if not isinstance(tree, Node):
        raise InputError(f"tree is {tree!r}. Put filters on a node, as in Array(Missing('p')).")
    settings = combinations(errors, "errors")
    for setting in settings:
        tree.bind(setting)
        for name in setting:
            if name in RESERVED:
                raise InputError(f"The table has its own column '{name}'. Rename that parameter.")
            if not any(source.looks_up(name) for source in tree.walk()):
                raise InputError(
                    f"No filter looks up '{name}', so it would change nothing. Give the name in "
                    f"place of a value, as in Missing(p='{name}')."
                )
    return settings


def _candidates(models: Mapping[str, Any], has_train: bool, has_labels: bool) -> list[Candidate]:
    if not isinstance(models, Mapping) or not models:
        raise InputError("models must be a dict of names and models, as in {'svm': SVC()}.")
    candidates = []
    for name, given in models.items():
        model = given if isinstance(given, Model) else Model(given)
        model.check(name, has_train, has_labels)
        settings = combinations(model.settings, f"The settings of '{name}'")
        candidates += [(name, model, setting) for setting in settings]
    return candidates


def _fits(candidates: list[Candidate], n_folds: int, applies_to: str) -> list[Fit]:
    fits: list[Fit] = []
    for (name, model, settings), fold in itertools.product(candidates, range(n_folds)):
        trains_on: Training = "clean" if model.clean_train or applies_to == "test" else "corrupted"
        fits.append(Fit(len(fits), name, model, settings, fold, trains_on))
    return fits


def _warn_of_failures(table: pd.DataFrame) -> None:
    if len(failed := table.dropna(subset="failure")):
        warnings.warn(
            f"{len(failed)} of {len(table)} rows failed; see the column 'failure'. The first, of "
            f"model '{failed['model'].iloc[0]}': {failed['failure'].iloc[0]}",
            stacklevel=3,
        )
