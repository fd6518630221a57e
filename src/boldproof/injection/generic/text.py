"""Errors of text. Characters are handled as arrays of code points."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any

import numpy as np
from numpy.random import Generator

from boldproof.errors import InputError
from boldproof.injection.filter import BatchFilter
from boldproof.injection.generic import spans
from boldproof.injection.parameters import NonNegative, Probability, Severity
from boldproof.rules import Rule
from boldproof.types import AnyArray, Ints

LOOKALIKES = ("0OoQD", "1lI", "ij", "2Z", "5S", "6Gb", "8B", "9gq", "ceo", "nhm", "uv", "tf", ".,")
CONFUSIONS = {
    letter: "".join(group.replace(letter, "") for group in LOOKALIKES if letter in group)
    for letter in "".join(LOOKALIKES)
}
SHARES = (0.02, 0.05, 0.1, 0.25, 0.5)
CHARACTER = Rule("one character", lambda x: isinstance(x, str) and len(x) == 1)
CONFUSION_TABLE = Rule(
    "single characters mapped to text, as in {'e': 'co'}",
    lambda x: (
        isinstance(x or {}, Mapping)
        and all(CHARACTER.accepts(key) and isinstance(x[key], str) for key in x or ())
    ),
)


class _TextFilter(BatchFilter):
    takes = ("text",)

    def apply_each(self, items: AnyArray, rng: Generator) -> AnyArray:
        is_boxed = items.dtype == object and set(map(type, items.flat)) <= {str, np.str_}
        if items.dtype.kind != "U" and not is_boxed:
            raise InputError(f"it needs text, but the data is of type {items.dtype}.")
        texts = np.ascontiguousarray(items, str)
        codes = texts.reshape(-1, 1).view(np.uint32)
        if codes.size:
            self.rewrite(codes, rng)
        return texts.astype(items.dtype, copy=False)

    def rewrite(self, codes: Ints, rng: Generator) -> None:
        """Change texts × characters in place. Zeros pad the shorter texts."""
        raise NotImplementedError


class OcrErrors(_TextFilter):
    """A scanned page is misread: with probability `p`, a character becomes one that looks like it.

    `confusions` replaces the built-in lookalikes: `{"e": "co"}` turns e into c or o.
    """

    p: Probability
    confusions: Annotated[Mapping[str, str] | None, CONFUSION_TABLE] = None

    severity = Severity("p", "Chance of a misreading", SHARES)

    def rewrite(self, codes: Ints, rng: Generator) -> None:
        table = CONFUSIONS if self.confusions is None else dict(self.confusions)
        _substitute(codes, self.p, lambda letter: table.get(letter, ""), rng)


class UpperCase(_TextFilter):
    """With probability `p`, a letter becomes a capital."""

    p: Probability

    severity = Severity("p", "Chance of a capital", SHARES)

    def rewrite(self, codes: Ints, rng: Generator) -> None:
        _substitute(codes, self.p, lambda c: c.upper() if len(c.upper()) == 1 else "", rng)


class MissingAreas(_TextFilter):
    """Holes in a page: with probability `p`, a character is the centre of a square of `value`.

    A square reaches `radius` lines and columns each way. `distribution` is as for `Stains`.
    """

    p: Probability
    radius: NonNegative = 1.0
    distribution: Any = "fixed"
    value: Annotated[str, CHARACTER] = " "

    severity = Severity("p", "Holes per character", (0.002, 0.01, 0.03, 0.1))

    def rewrite(self, codes: Ints, rng: Generator) -> None:
        flat, width = codes.ravel(), codes.shape[1]
        is_print = (flat != 0) & (flat != ord("\n")) & (flat != ord("\r"))
        starts_line = np.append(True, flat == ord("\n"))
        starts_line[::width] = True
        starts = np.flatnonzero(starts_line)

        at = spans.centres(flat.size, self.p, rng)
        at = at[is_print[at]]
        reach = np.rint(spans.radii(len(at), self.radius, self.distribution, rng)).astype(int)
        line_of = np.cumsum(starts_line) - 1
        line, top = line_of[at], at - at % width
        lines, hole = spans.ranges(
            np.maximum(line - reach, line_of[top]),
            np.minimum(line + reach, line_of[top + width - 1]),
            flat.size,
        )
        middle = starts[lines] + (at - starts[line])[hole]
        edges = np.clip(
            [middle - reach[hole], middle + reach[hole] + 1], *starts[[lines, lines + 1]]
        )
        flat[spans.paint(flat.size, *edges) & is_print] = ord(self.value)


def _substitute(codes: Ints, p: float, options: Callable[[str], str], rng: Generator) -> None:
    flat = codes.ravel()
    at = np.flatnonzero(rng.random(flat.size) < p)
    pick = rng.random(flat.size)[at]
    found, which = np.unique(flat[at], return_inverse=True)
    choices = [options(letter) or letter for letter in map(chr, found)]
    counts = np.array(list(map(len, choices)), int)
    pool = np.array(list(map(ord, "".join(choices))), np.uint32)
    flat[at] = pool[(np.cumsum(counts) - counts)[which] + (pick * counts[which]).astype(int)]
