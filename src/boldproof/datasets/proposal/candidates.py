"""The columns of a study's events that could be decoded, the likeliest first."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from boldproof.datasets.reading.tables import Table, plain
from boldproof.datasets.targets.events import DEFAULT_COLUMN, as_number, column_labels, spelling_key
from boldproof.datasets.targets.resolution import MOST_UNLISTED_CLASSES, distinct, guess_kind
from boldproof.errors import InputError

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
    labels = distinct(label for run in runs for label in run)
    if len(labels) < 2:
        return None
    if guess_kind(labels, column) == "continuous":
        numbers = [number for number in map(as_number, labels) if number is not None]
        if all(map(_only_rises, runs)):
            return None
        return Candidate(column, "continuous", (), f"{min(numbers):g} to {max(numbers):g}")
    if len(labels) > MOST_UNLISTED_CLASSES:
        return None
    counts = Counter(spelling_key(label) for run in runs for label in run)
    spread = Counter(key for run in runs for key in set(map(spelling_key, run)))
    needed = sorted(spread.values())[-2]
    classes = tuple(label for label in labels if spread[spelling_key(label)] >= needed)
    summary = ", ".join(f"{label} ({counts[spelling_key(label)]})" for label in labels)
    return Candidate(column, "classes", classes, summary)


def _only_rises(labels: Sequence[str]) -> bool:
    """As a counter or a clock does."""
    return bool(np.all(np.diff([as_number(label) or 0 for label in labels]) >= 0))


def _unlikeliness(candidate: Candidate) -> tuple[bool, ...]:
    name = plain(candidate.column)
    are_words = any(as_number(label) is None for label in candidate.classes)
    return name != DEFAULT_COLUMN, name in BOOKKEEPING, not are_words, " " in candidate.column
