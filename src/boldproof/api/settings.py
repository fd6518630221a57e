"""Python objects among a study's settings, restated as a study file would have them."""

import inspect
import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from nibabel.spatialimages import SpatialImage

from boldproof.config.base import Settings
from boldproof.config.study import Study
from boldproof.errors import InputError

SaveImage = Callable[[Any, str], str]
"""Given an image and where it stands in the settings, it returns the path of a file."""


def as_settings(given: Mapping[str, Any], save_image: SaveImage | None = None) -> dict[str, Any]:
    """Only texts, numbers, lists and dicts are left. Without `save_image`, images are refused."""

    def plain(value: Any, place: str) -> Any:
        if isinstance(value, SpatialImage):
            if not save_image:
                raise InputError(f"{place} is an image. Save it, and give the path of its file.")
            return save_image(value, place)
        if hasattr(value, "get_params") and place.endswith("models"):
            return _describe_estimator(value)
        if isinstance(value, Mapping):
            if hasattr(value.get("kind"), "get_params") and place.endswith("models"):
                described = _describe_estimator(value["kind"])
                value = {**described, **value, "kind": described["kind"]}
            return {plain(k, place): plain(item, f"{place}.{k}") for k, item in value.items()}
        if hasattr(value, "tolist"):  # NumPy's and pandas' values
            return plain(value.tolist(), place)
        if isinstance(value, list | tuple | range):
            return [plain(item, place) for item in value]
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if not _is_plain(value):
            raise InputError(
                f"{place} is a {type(value).__name__}, which a study file cannot hold. Give text, "
                "numbers, lists and dicts, and name code by its import path, such as 'mine.score'."
            )
        return value

    for key, value in given.items():
        _refuse_misplaced(key, value)
    return {key: plain(value, key) for key, value in given.items()}


def _refuse_misplaced(key: str, value: Any) -> None:
    """The ways in which scikit-learn and nilearn are called."""
    if key == "cv" and not (value is None or isinstance(value, Mapping)):
        raise InputError(
            "cv takes a dict, such as {'method': '5-fold'} or {'method': 'leave-one-run-out'}. "
            "Its folds hold out whole runs or subjects."
        )
    for section, field in Study.model_fields.items() if key not in Study.model_fields else ():
        if isinstance(field.default, Settings) and key in type(field.default).model_fields:
            raise InputError(f"{key} is a key of {section}. Write {section}={{'{key}': ...}}.")


def _describe_estimator(estimator: Any) -> dict[str, Any]:
    """Its class and the options that were changed, from which each fold builds its own."""
    if isinstance(estimator, type):
        raise InputError(f"models: give an estimator, as in {estimator.__name__}(), not its class.")
    kind, defaults = type(estimator), inspect.signature(type(estimator)).parameters
    options = {
        name: value.item() if isinstance(value, np.generic) else value
        for name, value in estimator.get_params(deep=False).items()
        if name not in defaults or repr(value) != repr(defaults[name].default)
    }
    if not all(map(_is_plain, options.values())):
        raise InputError(
            f"models: this {kind.__name__} holds other objects, so it cannot be written as a study "
            "file's options. Give the import path of a variable that holds it: 'mine.pipeline' "
            "for a file mine.py or, with decode, '__main__.pipeline' for your notebook or script."
        )
    public = kind.__module__.partition("._")[0]
    module = public if public.startswith("sklearn.") else kind.__module__
    return {"kind": f"{module}.{kind.__name__}", **options}


def _is_plain(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, str | int | float)
