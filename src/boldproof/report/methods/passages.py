"""How a module of this package adds to the methods text.

    @passage("Searchlight", place=45, otherwise="No searchlight was run.")
    def searchlight(findings: Findings) -> Iterator[str]:
        if ...:
            yield "A sphere was centred on each voxel (Kriegeskorte et al., 2006)."

Sentences are plain text: each output escapes them. To cite a work, write its authors and year as
above, and list it in `references.py`.
"""

import importlib
import pkgutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from boldproof.prose import sentences
from boldproof.report.findings import Findings

Writer = Callable[[Findings], Iterator[str]]


@dataclass(frozen=True)
class Passage:
    """A few sentences on one step. They stand alone, because a later analysis may repeat them."""

    write: Writer
    heading: str
    """Passages with one heading make one paragraph."""
    place: float
    """A number by which the passages are ordered."""
    otherwise: str
    """What is said of a later analysis that lacks this step, where the first analysis has it."""
    is_of_study: bool
    """Whether it covers all analyses. It is then written once, after them, from the first."""

    def text(self, findings: Findings) -> str:
        return sentences(*self.write(findings))


_REGISTERED: list[Passage] = []


def passage(
    heading: str, place: float, otherwise: str = "", is_of_study: bool = False
) -> Callable[[Writer], Writer]:
    """Register a function that yields sentences, or none where its step did not run."""

    def register(write: Writer) -> Writer:
        _REGISTERED.append(Passage(write, heading, place, otherwise, is_of_study))
        return write

    return register


@cache
def all_passages() -> list[Passage]:
    for found in pkgutil.iter_modules([str(Path(__file__).parent)]):
        importlib.import_module(f"{__package__}.{found.name}")
    return sorted(_REGISTERED, key=lambda one: (one.place, one.heading))
