"""Other people's estimators, kept from tuning on samples that neighbour their training samples."""

from collections.abc import Iterator
from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from boldproof.decoding.splits import split_samples
from boldproof.errors import InputError
from boldproof.types import AnyArray, Floats, Ints

_DEFAULT_SPLITS = 5
# These hand every row on to the estimators inside them, so row numbers keep their meaning.
_KEEP_ROWS = frozenset(
    {"ColumnTransformer", "FeatureUnion", "OneVsRestClassifier", "Pipeline", "RFE"}
    | {"SelectFromModel", "TransformedTargetRegressor", "VotingClassifier", "VotingRegressor"}
)


def check_inner_splits(estimator: Any) -> None:
    """Refuse an estimator whose own held-out samples cannot be made whole runs."""
    for part, parents in _parts(estimator):
        name = type(part).__name__
        splitting = [kind for kind in parents if kind not in _KEEP_ROWS]
        if _cross_validates(part) and splitting:
            raise InputError(
                f"{name} cross-validates inside {splitting[-1]}, where its splits cannot be kept "
                "to whole runs. Tune at one level only."
            )
        option = _early_stopping_option(part)
        if option and (parents or not has_fit_parameter(part, "X_val")):
            raise InputError(
                f"{name} stops early on shuffled samples, which share their noise with the "
                f"training samples and so reward overfitting. Turn `{option}` off."
            )


def fit_without_leaks(estimator: Any, X: Floats, y: AnyArray, groups: Ints, times: Floats) -> None:
    """Fit `estimator`, with whole groups held out wherever it would hold out samples."""
    for part, _ in _parts(estimator):
        if _cross_validates(part):
            n_splits = part.cv if isinstance(part.cv, int) else getattr(part.cv, "n_splits", None)
            part.set_params(cv=split_samples(len(X), n_splits or _DEFAULT_SPLITS, groups, times))
        if getattr(part, "early_stopping", None) == "auto":
            part.set_params(early_stopping=False)
    if _early_stopping_option(estimator):
        n_splits = max(2, round(1 / estimator.validation_fraction))
        train, held = split_samples(len(X), n_splits, groups, times)[-1]
        estimator.fit(X[train], y[train], X_val=X[held], y_val=y[held])
    else:
        estimator.fit(X, y, **_accepted(estimator, {"groups": groups, "times": times}))


def _parts(estimator: Any, parents: tuple[str, ...] = ()) -> Iterator[tuple[Any, tuple[str, ...]]]:
    """Every estimator in a composite, with the class names of those around it."""
    yield estimator, parents
    for name, value in estimator.get_params().items():
        if "__" not in name and hasattr(value, "get_params") and not isinstance(value, type):
            yield from _parts(value, (*parents, type(estimator).__name__))


def _cross_validates(part: Any) -> bool:
    return "cv" in part.get_params(deep=False) and not isinstance(part.cv, str)


def _early_stopping_option(part: Any) -> str | None:
    """The option that makes `part` hold out shuffled samples, if one is on."""
    options = part.get_params(deep=False)
    if not options.get("validation_fraction") or has_fit_parameter(part, "groups"):
        return None
    name = "early_stopping" if "early_stopping" in options else "n_iter_no_change"
    return name if options.get(name) not in (None, False, "auto") else None


def _accepted(estimator: Any, arguments: dict[str, AnyArray]) -> dict[str, AnyArray]:
    if isinstance(estimator, Pipeline):
        return {
            f"{step}__{name}": value
            for step, part in estimator.steps
            for name, value in _accepted(part, arguments).items()
        }
    return {name: value for name, value in arguments.items() if has_fit_parameter(estimator, name)}
