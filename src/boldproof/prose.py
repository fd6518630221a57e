"""Counts and lists in words, for messages, the terminal and the report alike."""

from collections.abc import Iterable, Sequence

MOST_NAMED = 4


def count(n: float, noun: str, plural: str | None = None) -> str:
    if n != 1:
        noun = plural or f"{noun}s"
    return f"{int(n):,} {noun}"


def listing(names: Iterable[str], most: int = MOST_NAMED, word: str = "and") -> str:
    """`a, b and c`, or the first few and how many more."""
    names = list(names)
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more"]
    return f" {word} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def sentences(*parts: str | None) -> str:
    """Those of `parts` that are not empty, as one text."""
    return " ".join(filter(None, parts))


def quoted(name: str) -> str:
    return f"“{name}”"


def first_few(values: Sequence[str], most: int) -> str:
    """`a, b, c`, or `a, b and 5 more`. Unlike `listing`, it suits values that a user may copy."""
    more = f" and {len(values) - most:,} more" if values[most:] else ""
    return ", ".join(values[:most]) + more
