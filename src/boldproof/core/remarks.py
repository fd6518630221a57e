"""What a user should hear about a study, gathered so that all of it is said at once."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from boldproof.errors import InputError

T = TypeVar("T")
Topic = Literal["decoding", "regions", "robustness"]

MOST_PROBLEMS_SHOWN = 50
MOST_RUNS_NAMED = 3
MOST_FILES_LISTED = 10
PATH = re.compile(r"\S*/\S*\.\w+")


@dataclass(frozen=True)
class Note:
    """A fact about a study that is no reason to stop it."""

    text: str
    answer: Topic | None = None
    """The answer of the report that it bears on, and should stand under."""

    def __str__(self) -> str:
        return self.text


@dataclass
class Remarks:
    problems: list[str] = field(default_factory=list)
    dropped: list[tuple[str, str]] = field(default_factory=list)
    _noted: dict[Note, list[str]] = field(default_factory=dict)
    _stopped: dict[tuple[str, str], list[str]] = field(default_factory=dict)

    def note(self, text: str, *runs: str, answer: Topic | None = None) -> None:
        """It is said once, with all the runs that it concerns."""
        self._noted.setdefault(Note(text, answer), []).extend(runs)

    def stop(self, cause: str, remedy: str, *runs: str) -> None:
        """A problem that many runs may share. It too is said once."""
        self._stopped.setdefault((cause, remedy), []).extend(runs)

    @property
    def notes(self) -> list[Note]:
        noted = self._noted.items()
        return [Note(f"{note.text}{_naming(runs)}.", note.answer) for note, runs in noted]

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """An InputError ends the block, and is kept for later."""
        try:
            yield
        except InputError as error:
            self.problems.append(str(error))

    def attempt(self, work: Callable[..., T], *arguments: object) -> T | None:
        """The result of `work`, or None after a problem."""
        with self.collecting():
            return work(*arguments)
        return None

    def raise_problems(self) -> None:
        stopped = self._stopped.items()
        shared = [f"{cause}{_naming(runs)}. {remedy}" for (cause, remedy), runs in stopped]
        problems = list(dict.fromkeys([*shared, *self.problems]))
        problems = list(_once_for_many_files(problems))
        if len(problems) == 1:
            raise InputError(problems[0])
        if problems:
            lines = [f"The dataset has {len(problems)} problems:"]
            lines += [f"- {problem}" for problem in problems[:MOST_PROBLEMS_SHOWN]]
            if len(problems) > MOST_PROBLEMS_SHOWN:
                lines.append(f"... and {len(problems) - MOST_PROBLEMS_SHOWN} more.")
            raise InputError("\n".join(lines))


def _once_for_many_files(problems: list[str]) -> Iterator[str]:
    """One mistake in a study file would otherwise fill the screen, once for each run."""
    alike: dict[str, list[str]] = {}
    for problem in problems:
        alike.setdefault(PATH.sub("", problem), []).append(problem)
    for first, *others in alike.values():
        if len(others) < MOST_FILES_LISTED:
            yield from (first, *others)
        else:
            yield f"{first} The same holds for {len(others)} more files."


def _naming(runs: list[str]) -> str:
    if len(runs) > MOST_RUNS_NAMED:
        return f" ({runs[0]} and {len(runs) - 1} more runs)"
    return f" ({', '.join(runs)})" if runs else ""
