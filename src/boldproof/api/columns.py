"""The target, runs, subjects and further columns that a user holds, as arrays of one length."""

import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from boldproof.config.target import Target
from boldproof.errors import InputError
from boldproof.prepare.targets.resolution import guess_kind, resolve_kind
from boldproof.reading.tables import MISSING, plain
from boldproof.types import AnyArray

RESERVED = ("x", "y", "groups", "subjects", "images")
NO_GROUPS = (
    "Samples of one run share noise, so a decoder that is tested on the run that it learnt from "
    "scores too well. Give each sample's run as groups=, or each sample's person as subjects=. If "
    "all are from one run, write groups=np.ones(len(y)), and keep them in the order of time."
)


def gather_columns(
    samples: Any, y: Any, groups: Any, subjects: Any, further: Any, ordered: bool
) -> dict[str, AnyArray]:
    """By the names that an `arrays` dataset gives them. A gap is NaN among floats, else `n/a`."""
    if groups is None and subjects is None:
        raise InputError(f"Neither groups nor subjects is given. {NO_GROUPS}")
    given = {"y": y, "groups": groups, "subjects": subjects}
    given = {name: values for name, values in given.items() if values is not None or name == "y"}
    given |= _named(further)
    _require_one_order({"the samples": samples} | given)
    columns = {name: _as_column(name, values) for name, values in given.items()}
    n = len(columns["y"])
    for name, values in columns.items():
        if len(values) != n:
            raise InputError(f"{name} has {len(values)} values, but y has {n}. Give one a sample.")
    columns.setdefault("groups", np.ones(n, int))
    for name in columns.keys() & {"groups", "subjects"}:
        columns[name] = _as_names(name, columns[name])
    if ordered and subjects is None and len(set(columns["groups"])) == n:  # Leave-one-out.
        raise InputError(
            f"Every sample has a group of its own. {NO_GROUPS} If each is a whole run's map, write "
            "ordered=False."
        )
    return columns


def kind_of(y: AnyArray, target: Target) -> str:
    """Floats are read as a table's numbers are, since pandas and MATLAB make floats of codes."""
    if y.dtype.kind == "f":
        return resolve_kind(target, _as_text(np.unique(y[~np.isnan(y)])).tolist(), "y")
    values, counts = np.unique(y.astype(str), return_counts=True)
    may_be_amounts = counts.min() == 1 and guess_kind(values.tolist(), "y") == "continuous"
    if may_be_amounts and not (target.kind or target.classes):
        raise InputError(
            f"y has {len(values)} different numbers, some of them only once, so they could be "
            "amounts rather than classes. Write target={'kind': 'continuous'}, or 'classes'."
        )
    return target.kind or "classes"


def _named(further: Any) -> dict[str, Any]:
    if further is None:
        return {}
    if isinstance(further, pd.Series) and further.name is not None:
        further = further.to_frame()
    if not isinstance(further, Mapping | pd.DataFrame):
        raise InputError("columns takes a DataFrame or a dict, such as {'site': sites}.")
    for name in further:
        if plain(str(name)) in RESERVED:
            raise InputError(f"columns: the name '{name}' is taken. Rename or drop that column.")
    return {str(name): further[name] for name in further}


def _require_one_order(given: Mapping[str, Any]) -> None:
    """Values are matched by position, where a user of pandas may count on the index."""
    indexed = pd.Series | pd.DataFrame
    indexes = [(name, v.index) for name, v in given.items() if isinstance(v, indexed)]
    for name, index in indexes[1:]:
        first, wanted = indexes[0]
        if len(index) == len(wanted) and not index.equals(wanted) and index.isin(wanted).all():
            raise InputError(
                f"{name} and {first} have the same index in different orders. Values are matched "
                "by position: put both in one order."
            )


def _as_column(name: str, values: Any) -> AnyArray:
    is_categorical = isinstance(getattr(values, "dtype", None), pd.CategoricalDtype)
    array = np.asarray(values, object if isinstance(values, list | tuple) else None)
    if array.ndim == 0 or not array.size or array.size != len(array):
        found = f"has shape {array.shape}" if array.ndim else f"is {reprlib.repr(values)}"
        raise InputError(f"{name} {found}. Give a list, array or Series with one value a sample.")
    array, is_gap = array.ravel(), pd.isna(array.ravel())
    if array.dtype.kind == "O" and not is_gap.all():
        present = np.array(array[~is_gap].tolist())
        array = np.zeros(len(array), present.dtype)
        array[~is_gap] = present
    if array.dtype.kind == "f" and not is_categorical:
        return np.where(is_gap, np.nan, array)
    if array.dtype.kind in "biu" and not is_gap.any():
        return array
    return np.where(is_gap, "n/a", _as_text(array))


def _as_names(name: str, values: AnyArray) -> AnyArray:
    names = _as_text(values)
    if (missing := np.isin(names, list(MISSING))).any():
        raise InputError(f"{name}[{missing.argmax()}] is missing. Every sample needs one.")
    return names


def _as_text(values: AnyArray) -> AnyArray:
    if values.dtype.kind == "f":
        return np.array([f"{value:.15g}" for value in values.tolist()])
    return np.char.decode(values) if values.dtype.kind == "S" else values.astype(str)
