"""Labels as text: which are numbers, which are spellings of one class, and which mean nothing."""

import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from unicodedata import normalize

import numpy as np

from boldproof.config.target import Target
from boldproof.errors import InputError
from boldproof.reading.tables import DECIMAL_COMMA, GAP_WORDS, Table

R_GAP = "NA"
NO_YES = {(0, 1), (-1, 1), ("false", "true"), ("no", "yes")}


def column_labels(table: Table, column: str) -> list[str | None]:
    """Numbers are spelt in one way, however the file has them.

    Words such as `NA` stay: only the whole study can tell whether they name a class.
    """
    cells = table.text(column, keep=[R_GAP])
    if not table.is_numeric(column):
        # One stray word must not turn a column of amounts into classes.
        return [c.replace(",", ".") if c and DECIMAL_COMMA.fullmatch(c) else c for c in cells]
    return [
        cell if cell and may_be_gap(cell) else as_label(number)
        for cell, number in zip(cells, table.numbers(column), strict=True)
    ]


def as_label(value: object) -> str | None:
    if isinstance(value, float | np.floating):
        return None if math.isnan(value) else repr(float(value)).removesuffix(".0")
    return None if value is None else str(value)


def as_number(label: str) -> float | None:
    try:
        number = float(label)
    except ValueError:
        return None
    return number if math.isfinite(number) and "_" not in label else None


def spelling_key(label: str) -> str | float:
    """The same for `Face`, `face` and `face.`, and for `1` and `1.0`."""
    number = as_number(label)
    return normalize("NFKC", label).casefold().rstrip(".") if number is None else number


def distinct(labels: Iterable[str]) -> tuple[str, ...]:
    """One spelling of each label: numbers in order, then words."""
    by_key = {spelling_key(label): label for label in sorted(labels)}
    return tuple(by_key[key] for key in sorted(by_key, key=lambda k: (isinstance(k, str), k)))


def class_spellings(labels: Iterable[str], classes: Sequence[str], path: Path) -> dict[str, str]:
    """The class that each of one file's labels names, if it names any."""
    present = set(labels)
    named: dict[str, str] = {}
    for name in classes:
        alike = {label for label in present if spelling_key(label) == spelling_key(name)}
        spellings = alike - (set(classes) - {name})
        if len(spellings) > 1 and as_number(name) is None:
            raise InputError(
                f"{path} has both {' and '.join(map(repr, sorted(spellings)))}. Spell them alike. "
                "If they are different conditions, list both in target.classes or, in events, "
                "select one with target.query."
            )
        named |= dict.fromkeys(spellings, name)
    return named


def may_be_gap(label: str) -> bool:
    return label.casefold() in GAP_WORDS


def named_words(target: Target) -> set[str]:
    """The words that would mark a gap, if the study did not list them or quote them in a query."""
    quoted = re.findall(r"""['"](\w+)['"]""", target.query or "")
    return set(filter(may_be_gap, [*target.class_of, *quoted]))


def certain_classes(found: Sequence[str]) -> tuple[str, ...]:
    """Without the labels that could mark a gap. Among other words, only R's `NA` could."""
    if _are_codes(found):
        return tuple(label for label in found if not may_be_gap(label))
    return tuple(label for label in found if label != R_GAP)


def unlisted_classes(found: Sequence[str], origin: str) -> tuple[str, ...]:
    """The classes among sorted labels, for a study that lists none, in the order to decode them."""
    classes = certain_classes(found)
    for label in found:
        is_surely_gap = label.upper() == R_GAP and _are_codes(found)
        if label not in classes and not is_surely_gap:
            raise InputError(
                f"{origin} has the value '{label}', which could be a class or mark a missing one. "
                "List the classes to decode in target.classes, or write n/a for what is missing."
            )
    return _yes_first(classes)


def _are_codes(labels: Iterable[str]) -> bool:
    """Whether they are numbers or truth values, possible gaps aside."""
    return all(
        may_be_gap(label) or as_number(label) is not None or label.casefold() in ("true", "false")
        for label in labels
    )


def _yes_first(found: Sequence[str]) -> tuple[str, ...]:
    """The first of two classes is the positive one, as 1 is."""
    is_no_yes = tuple(map(spelling_key, map(str.lower, found))) in NO_YES
    return tuple(found[::-1] if is_no_yes else found)
