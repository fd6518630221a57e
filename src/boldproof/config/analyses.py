"""How an analysis lays its keys over the study's, and which keys name kinds of analysis."""

import pkgutil
from collections.abc import Mapping
from importlib import import_module
from typing import Any, get_args

from pydantic import ConfigDict, Field, model_validator

from boldproof.config.base import Settings
from boldproof.config.behaviour import Behaviour
from boldproof.config.target import Target

ONLY_AT_THE_TOP = ("dataset", "output", "seed", "analyses", "comparisons")
SOURCES_OF_VALUES = ("column", "function", "behaviour")
# An atlas's names are of its image, so neither is inherited without the other.
REPLACED_WHOLE = ("atlas",)
_KINDS = "boldproof.analyses.kinds"


class Variation(Settings):
    """A named variation of the study. It takes every key but `dataset`, `output`, `seed`,
    `analyses` and `comparisons`. Mappings merge with the study's; lists, `rois`, `atlas` and
    `target.classes` replace them; `null` restores a default."""

    model_config = ConfigDict(extra="allow")

    name: str = Field(min_length=1)
    """Its name in tables and file names."""

    @model_validator(mode="before")
    @classmethod
    def _refuse_keys_of_the_study(cls, given: Any) -> Any:
        for key in ONLY_AT_THE_TOP if isinstance(given, dict) else ():
            if key in given:
                raise ValueError(f"'{key}' is the same for all analyses. Move it to the top level")
        return given

    @property
    def changes(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


def overlay(settings: Settings, changes: Mapping[str, Any]) -> dict[str, Any]:
    """The keys of `settings`, with `changes` laid over them."""
    merged, fields = dict(settings), type(settings).model_fields
    if isinstance(settings, Target) and any(changes.get(key) for key in SOURCES_OF_VALUES):
        for key in (*SOURCES_OF_VALUES, "classes", "kind"):
            if not (key == "behaviour" and changes.get(key)):
                merged.pop(key, None)
    if isinstance(settings, Behaviour) and changes.get("model", settings.model) != settings.model:
        del merged["options"]  # They were another model's.
    for key, value in changes.items():
        below = merged.get(key)
        if isinstance(settings, Behaviour) and key in ("options", "columns") and below:
            value = _merge(below, value)
        if isinstance(value, Mapping) and isinstance(below, Settings) and key not in REPLACED_WHOLE:
            merged[key] = overlay(below, value)
        elif value is None and key in fields and not _is_off_by_null(fields[key]):
            merged.pop(key, None)
        else:
            merged[key] = value
    return merged


def _merge(below: Mapping[str, Any], changes: Any) -> Any:
    if not isinstance(changes, Mapping):
        return changes
    return {key: value for key, value in {**below, **changes}.items() if value is not None}


def _is_off_by_null(field: Any) -> bool:
    """As `high_pass` is. It must mean in an analysis what it means in a study."""
    return field.default is not None and type(None) in get_args(field.annotation)


def kind_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(import_module(_KINDS).__path__)]


def kind_class(name: str) -> Any:
    """It is loaded by name, as a model is, so that a new kind needs no line here."""
    return getattr(import_module(f"{_KINDS}.{name}"), name.title().replace("_", ""))
