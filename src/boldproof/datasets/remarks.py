"""What a user should hear about a study, gathered so that all of it is said at once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

from boldproof.errors import InputError

T = TypeVar("T")

MOST_PROBLEMS_SHOWN = 50
MOST_RUNS_NAMED = 3


@dataclass
class Remarks:
    problems: list[str] = field(default_factory=list)
    dropped: list[tuple[str, str]] = field(default_factory=list)
    notes: dict[str, list[str]] = field(default_factory=dict)
    """Each note, with the runs that it concerns."""

    def note(self, text: str, *runs: str) -> None:
        self.notes.setdefault(text, []).extend(runs)

    def sentences(self) -> list[str]:
        return [f"{text}{_naming(runs)}." for text, runs in self.notes.items()]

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
        problems = list(dict.fromkeys(self.problems))
        if len(problems) == 1:
            raise InputError(problems[0])
        if problems:
            lines = [f"The dataset has {len(problems)} problems:"]
            lines += [f"- {problem}" for problem in problems[:MOST_PROBLEMS_SHOWN]]
            if len(problems) > MOST_PROBLEMS_SHOWN:
                lines.append(f"... and {len(problems) - MOST_PROBLEMS_SHOWN} more.")
            raise InputError("\n".join(lines))


def _naming(runs: list[str]) -> str:
    if len(runs) > MOST_RUNS_NAMED:
        return f" ({runs[0]} and {len(runs) - 1} more runs)"
    return f" ({', '.join(runs)})" if runs else ""
