"""The columns of a study's events that could be decoded, the likeliest first."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from boldproof.errors import InputError
from boldproof.prepare.targets.events import DEFAULT_COLUMN
from boldproof.prepare.targets.labels import (
    as_number,
    certain_classes,
    column_labels,
    distinct,
    spelling_key,
)
from boldproof.prepare.targets.resolution import MOST_UNLISTED_CLASSES, guess_kind
from boldproof.reading.tables import Table, plain

TIMING = ("onset", "duration")
BOOKKEEPING = ("response_time", "rt", "stim_file", "sample", "hed")


@dataclass(frozen=True)
class Candidate:
    column: str
    kind: str
    classes: tuple[str, ...]
    """Those that the most runs share."""
    summary: str


def find_candidates(tables: Sequence[Table]) -> list[Candidate]:
    """From the events of some runs of one task."""
    columns = {plain(name): name for table in tables[::-1] for name in table.names}
    found = []
    for name, column in columns.items():
        if name not in TIMING and all(column in table for table in tables):
            with suppress(InputError):
                labels = [list(filter(None, column_labels(table, column))) for table in tables]
                found.append(_candidate(column, labels))
    return sorted(filter(None, found), key=_unlikeliness)


def _candidate(column: str, runs: Sequence[Sequence[str]]) -> Candidate | None:
    found = distinct(label for run in runs for label in run)
    labels = certain_classes(found)
    if len(found) < 2 or not labels:
        return None
    if len(labels) == 1:  # Only the user knows whether the NA beside PA is a class.
        is_word = as_number(labels[0]) is None
        return Candidate(column, "classes", (), ", ".join(found)) if is_word else None
    if guess_kind(labels, column) == "continuous":
        numbers = [number for number in map(as_number, labels) if number is not None]
        if all(map(_only_rises, runs)):
            return None
        return Candidate(column, "continuous", (), f"{min(numbers):g} to {max(numbers):g}")
    if len(labels) > MOST_UNLISTED_CLASSES:
        return None
    counts = Counter(spelling_key(label) for run in runs for label in run)
    spread = Counter(key for run in runs for key in set(map(spelling_key, run)))
    needed = sorted(spread[spelling_key(label)] for label in labels)[-2]
    classes = tuple(label for label in labels if spread[spelling_key(label)] >= needed)
    summary = ", ".join(f"{label} ({counts[spelling_key(label)]})" for label in found)
    return Candidate(column, "classes", classes, summary)


def _only_rises(labels: Sequence[str]) -> bool:
    """As a counter or a clock does."""
    numbers = [number for number in map(as_number, labels) if number is not None]
    return bool(np.all(np.diff(numbers) >= 0))


def _unlikeliness(candidate: Candidate) -> tuple[bool, ...]:
    name = plain(candidate.column)
    are_words = any(as_number(label) is None for label in candidate.classes)
    is_doubtful = candidate.kind == "classes" and not candidate.classes
    return (
        is_doubtful,
        name != DEFAULT_COLUMN,
        name in BOOKKEEPING,
        not are_words,
        " " in candidate.column,
    )
