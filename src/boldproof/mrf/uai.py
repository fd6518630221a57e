"""Models and evidence in the text format of the UAI inference competitions."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from boldproof.errors import InputError
from boldproof.files import write_whole
from boldproof.mrf.cells import Cells, Parameters
from boldproof.mrf.graph import UNOBSERVED, FactorGraph, Wiring, starts_of
from boldproof.types import Floats

# exp() of a log-potential beyond this is no longer a normal double.
WIDEST_LOG = 708


class _Words:
    """A file's words, taken in order."""

    def __init__(self, path: Path | str) -> None:
        self.path, self.taken = path, 0
        try:
            self.words = Path(path).read_text("utf-8-sig").split()
        except OSError as error:
            raise self.error(f"it cannot be read: {error.strerror}.") from error
        except UnicodeDecodeError as error:
            raise self.error("it is not plain text. Unpack it, or save it as UTF-8.") from error

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.path}: {problem}")

    def take(self, count: int, what: str) -> list[str]:
        if self.taken + count > len(self.words):
            raise self.error(f"it is cut off: it ends before the end of {what}. Copy it again.")
        self.taken += count
        return self.words[self.taken - count : self.taken]

    def whole(self, count: int, what: str) -> list[int]:
        words = self.take(count, what)
        for word in words:
            if not word.isdecimal() or len(word) > 15:
                raise self.error(f"found '{word[:20]}' in {what}; expected a whole number.")
        return [int(word) for word in words]

    def counted(self, what: str, each: int = 1) -> list[int]:
        """A count, and then that many items of `each` whole numbers."""
        return self.whole(self.whole(1, what)[0] * each, what)

    def table(self, size: int, what: str) -> Floats:
        if (stated := self.whole(1, what)[0]) != size:
            raise self.error(f"{what} has {stated} entries, but its variables have {size} states.")
        words = self.take(size, what)
        try:
            table = np.array(words, float)
        except ValueError as error:
            raise self.error(f"{what} holds something other than numbers ({error}).") from error
        if not (table.min() >= 0 and table.max() < np.inf):
            raise self.error(f"{what} has a negative, infinite or NaN potential.")
        return table

    def finish(self) -> None:
        if extra := self.words[self.taken :]:
            raise self.error(f"found '{extra[0][:20]}' where it should end. Check its counts.")


def read_uai(path: Path | str) -> FactorGraph:
    """A MARKOV or BAYES model, whose variables are named 0, 1, 2 and so on."""
    words = _Words(path)
    if (kind := words.take(1, "the model's type")[0]).upper() not in ("MARKOV", "BAYES"):
        raise words.error(f"it starts with '{kind[:20]}'; a UAI model starts with MARKOV or BAYES.")
    sizes = words.counted("the cardinalities")
    count = words.whole(1, "the number of factors")[0]
    if not (count and sizes and all(sizes)):
        raise words.error("a model needs variables, each with at least one state, and a factor.")
    scopes = [words.counted(f"the variables of factor {factor}") for factor in range(count)]
    tables = []
    for factor, scope in enumerate(scopes):
        if len(set(scope)) < len(scope) or max(scope, default=0) >= len(sizes):
            raise words.error(
                f"factor {factor} is over {scope}; expected distinct variables below {len(sizes)}."
            )
        size = math.prod(sizes[variable] for variable in scope)
        tables.append(words.table(size, f"the table of factor {factor}"))
    words.finish()
    wiring = Wiring.of(
        np.array(sizes),
        np.array([len(scope) for scope in scopes]),
        np.array([variable for scope in scopes for variable in scope], int),
        starts_of(np.array([table.size for table in tables]))[:-1],
    )
    with np.errstate(divide="ignore"):
        cells = Cells.of([np.log(np.concatenate(tables))])
    return FactorGraph.from_arrays({index: index for index in range(len(sizes))}, wiring, cells)


def read_uai_evidence(path: Path | str) -> dict[int, int]:
    """The observed state of each variable. The older form that counts samples first also works."""
    words = _Words(path)
    if words.words[:1] == ["1"] and len(words.words) % 2 == 0:
        words.take(1, "the number of samples")
    numbers = words.counted("the observations", each=2)
    words.finish()
    evidence: dict[int, int] = {}
    for variable, state in zip(numbers[::2], numbers[1::2], strict=True):
        if evidence.setdefault(variable, state) != state:
            raise words.error(f"variable {variable} is observed in two different states.")
    return evidence


def write_uai(graph: FactorGraph, path: Path | str, parameters: Parameters = None) -> None:
    """Write a MARKOV model. Variables are numbered as in `graph.variables`."""
    wiring, logs = graph.wiring, graph.cells.log_potentials(parameters)
    if (widest := np.abs(logs[logs > -np.inf]).max(initial=0)) > WIDEST_LOG:
        raise InputError(
            f"UAI files hold potentials, and a log-potential of ±{widest:g} is beyond the range of "
            "a floating-point number. Subtract a constant from that table."
        )
    factors, potentials = range(graph.n_factors), np.exp(logs)
    lines = ["MARKOV", _counted(wiring.cardinalities, "\n"), str(graph.n_factors)]
    lines += [_counted(wiring.scope(factor), " ") for factor in factors]
    lines += ["\n" + _counted(wiring.table(factor, potentials).ravel(), "\n") for factor in factors]
    _write(path, "\n".join(lines))


def write_uai_evidence(graph: FactorGraph, path: Path | str, evidence: Mapping[Any, int]) -> None:
    """Write evidence with the variable numbers that `write_uai` gives the graph."""
    states = graph.observed(evidence)
    pairs = [f"{index} {states[index]}" for index in np.flatnonzero(states != UNOBSERVED)]
    _write(path, " ".join([str(len(pairs)), *pairs]))


def _counted(values: np.ndarray, separator: str) -> str:
    return f"{len(values)}{separator}{' '.join(map(repr, values.tolist()))}"


def _write(path: Path | str, text: str) -> None:
    write_whole(Path(path), text + "\n")
