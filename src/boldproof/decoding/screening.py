"""What is wrong with a fold's data whatever the model: repaired where it can be, always named."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from boldproof.decoding.fold import Fold, FoldFit
from boldproof.errors import InputError
from boldproof.types import AnyArray, Floats, Ints


def screened_fit(
    fit: Callable[[Floats, Fold], FoldFit], X: Floats, fold: Fold, n_classes: int
) -> FoldFit:
    """`fit` on a finite, adjusted copy of the training rows, with a warning for each flaw."""
    warnings = check_target(fold.targets[0], n_classes)
    dtype = np.result_type(X, np.float32)
    train, test = X[fold.train].astype(dtype, copy=False), np.array(fold.X_test, dtype)
    if n_flawed := impute(train, test):
        warnings.append(imputed_warning(n_flawed, X.shape[1]))
    if fold.adjustment:
        fold.adjustment.remove(train, test)
    if (train[0] == train[-1]).all() and not np.ptp(train, axis=0).any():
        warnings.append("Every feature is constant in training, so the model can only guess.")
    result = fit(train, replace(fold, X_test=test))
    return replace(result, warnings=(*warnings, *result.warnings))


def check_target(y: AnyArray, n_classes: int) -> list[str]:
    """Refuse a target that cannot be learnt, and warn of classes that it lacks."""
    if not np.isfinite(y).all():
        raise InputError("The target has missing or infinite values. Leave those samples out.")
    n_found = len(np.unique(y))
    if n_found < 2:
        found = "one class" if n_classes else "one value of the target"
        raise InputError(
            f"The {len(y)} training samples hold only {found}, so there is nothing to learn. "
            "Choose a `cv` method that leaves the target varying in every training set."
        )
    if n_found < n_classes:
        return [
            f"A fold's training samples hold only {n_found} of the {n_classes} classes, and the "
            "others are never predicted there."
        ]
    return []


def imputed_warning(n_flawed: int, n_features: int) -> str:
    return (
        f"{n_flawed} of {n_features} features have missing or infinite values, which were "
        "replaced by the feature's mean in training."
    )


def impute(train: Floats, test: Floats) -> int:
    """Fill non-finite values with training means, in place. Returns how many features had any."""
    flawed = np.union1d(flawed_features(train), flawed_features(test))
    for feature in flawed:
        known = train[np.isfinite(train[:, feature]), feature]
        mean = known.mean(dtype=np.float64) if len(known) else 0.0
        for values in (train[:, feature], test[:, feature]):
            values[~np.isfinite(values)] = mean
    return len(flawed)


def flawed_features(X: Floats) -> Ints:
    with np.errstate(invalid="ignore", over="ignore"):
        return np.flatnonzero(~np.isfinite(X.sum(axis=0)))
