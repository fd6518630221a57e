"""Settles what a study's target leaves open, from the labels in its events."""

from collections.abc import Collection, Sequence
from typing import Any

from boldproof.config.target import Target
from boldproof.errors import InputError, suggest
from boldproof.prepare.targets.events import DEFAULT_COLUMN
from boldproof.prepare.targets.hrf import PEAK
from boldproof.prepare.targets.labels import (
    as_number,
    distinct,
    may_be_gap,
    spelling_key,
    unlisted_classes,
)
from boldproof.reading.tables import plain

MOST_UNLISTED_CLASSES = 30
MOST_CODES = 8
"""This few whole numbers could be the codes of classes as well as amounts."""


def resolve_target(target: Target, labels: Collection[str]) -> Target:
    """`target` with no choice left open, given the distinct labels of the whole study."""
    column = None if target.function or target.behaviour else target.column or DEFAULT_COLUMN
    origin = "column" if column else "function" if target.function else "the model's variable"
    source = f"{origin} '{column or target.name}'"
    if not labels or (not target.classes and all(map(may_be_gap, labels))):
        selected = f" that target.query '{target.query}' selects" if target.query else ""
        raise InputError(f"No event{selected} has a value in {source}. Check the target.")
    kind = "continuous" if target.behaviour else resolve_kind(target, labels, column)
    classes = _classes(target, labels, source) if kind == "classes" else None
    settled = {"column": column, "kind": kind, "classes": classes}
    return target.model_copy(update=settled | _sampling(target, kind))


def resolve_kind(target: Target, labels: Collection[str], column: str | None) -> str:
    kind = target.kind or ("classes" if target.classes else guess_kind(labels, column))
    if kind is None:
        raise InputError(
            f"The target's values ({', '.join(distinct(labels))}) could be classes or amounts. "
            "Set target.kind to classes or continuous."
        )
    return kind


def guess_kind(labels: Collection[str], column: str | None) -> str | None:
    """None if the labels could be of either kind."""
    labels = [label for label in labels if not may_be_gap(label)]
    numbers = {as_number(label) for label in labels} - {None}
    if plain(column or "") == DEFAULT_COLUMN or len(numbers) <= max(2, len(labels) // 2):
        return "classes"
    are_codes = len(numbers) <= MOST_CODES and all(not n or n.is_integer() for n in numbers)
    return None if are_codes else "continuous"


def _classes(target: Target, labels: Collection[str], source: str) -> Collection[str]:
    found = distinct(labels)
    _require_listed(target, found, source)
    classes = target.classes or unlisted_classes(found, f"The events' {source}")
    if len(classes) < 2 or len(found) < 2:
        raise InputError(
            f"Every event has '{found[0]}' in {source}, so there is nothing to tell apart. "
            "Choose another target.column, or add rows for the other condition, such as rest."
        )
    if not target.classes and len(classes) > MOST_UNLISTED_CLASSES:
        raise InputError(
            f"There are {len(classes)} different values in {source}. List those to decode in "
            "target.classes, or choose another target.column."
        )
    return classes


def _require_listed(target: Target, found: Sequence[str], source: str) -> None:
    keys = set(map(spelling_key, found))
    selected = " among the rows that target.query selects" if target.query else ""
    problems = [
        f"No events file has the class '{name}' in {source}{selected}. "
        + suggest(name, found[:MOST_UNLISTED_CLASSES])
        for name in target.class_of
        if spelling_key(name) not in keys
    ]
    if problems:
        raise InputError("\n".join(problems))


def _sampling(target: Target, kind: str) -> dict[str, Any]:
    samples = target.samples or ("trial" if target.estimator else "volume")
    if target.estimator and samples != "trial":
        raise InputError(f"target.estimator has no use with samples: {samples}. Remove one.")
    if samples != "trial" and (kind, samples) != ("continuous", "volume"):
        if target.hrf:
            raise InputError(
                f"target.hrf has no use here: each {samples} takes its label by target.lag. "
                "Remove it, or set target.samples to trial."
            )
        return {"samples": samples, "lag": PEAK if target.lag is None else target.lag}
    if target.lag is not None:
        raise InputError(
            "target.lag has no use here, as the HRF supplies the delay. Remove it. If the response "
            f"really peaks {target.lag:g} s after the onsets, set target.onset_shift to "
            f"{target.lag - PEAK:g}."
        )
    estimator = (target.estimator or "lss") if samples == "trial" else None
    return {"samples": samples, "estimator": estimator, "hrf": target.hrf or "spm"}
