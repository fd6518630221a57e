"""A model's structure, as flat arrays that never change once it is built."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from boldproof.errors import InputError, suggest
from boldproof.mrf.cells import Cells, check_allocation
from boldproof.mrf.factor import Factor
from boldproof.types import AnyArray, Ints

Evidence = Mapping[Any, int] | None
UNOBSERVED = -1
# Beyond this many variables, looking for a similar name takes longer than it helps.
MOST_SUGGESTED = 20_000


class Wiring(NamedTuple):
    """How variables and factors connect. An edge joins a factor to one of its variables.

    Item i of a kind owns the range from `starts[i]` to `starts[i + 1]`.
    """

    cardinalities: Ints
    state_starts: Ints
    """Per variable, into arrays that have a number for every state."""
    scope_starts: Ints
    """Per factor, into the edges."""
    table_starts: Ints
    """Per factor, its first cell. Factors may share a table."""
    edge_variables: Ints
    edge_factors: Ints
    message_starts: Ints
    """Per edge, into arrays of messages."""
    link_starts: Ints
    """Per variable, into `links`."""
    links: Ints
    """The edges, ordered by variable."""

    @classmethod
    def of(cls, cardinalities: Ints, arities: Ints, scopes: Ints, table_starts: Ints) -> "Wiring":
        """`scopes` holds the variables of one factor after another."""
        degrees = np.bincount(scopes, minlength=len(cardinalities))
        check_allocation(float((degrees + 1.0) @ cardinalities), "The messages")
        cardinalities = np.asarray(cardinalities, np.int32)
        return cls(
            cardinalities=cardinalities,
            state_starts=starts_of(cardinalities),
            scope_starts=starts_of(arities),
            table_starts=np.asarray(table_starts, np.int32),
            edge_variables=np.asarray(scopes, np.int32),
            edge_factors=np.repeat(np.arange(len(arities), dtype=np.int32), arities),
            message_starts=starts_of(cardinalities[scopes]),
            link_starts=starts_of(degrees),
            links=np.argsort(scopes, kind="stable").astype(np.int32),
        )

    def scope(self, factor: int) -> Ints:
        return self.edge_variables[self.scope_starts[factor] : self.scope_starts[factor + 1]]

    def table(self, factor: int, cells: np.ndarray) -> np.ndarray:
        """A view of one factor's part of an array that has a number for every cell."""
        shape = self.cardinalities[self.scope(factor)]
        return cells[self.table_starts[factor] :][: shape.prod()].reshape(shape)


def starts_of(lengths: Ints) -> Ints:
    """Where each of some ranges starts when they lie end to end, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int32)
    np.cumsum(lengths, dtype=np.int32, out=starts[1:])
    return starts


class FactorGraph:
    """The distribution that is proportional to the product of some factors.

    Parameters and evidence are arguments of inference, so one graph answers any number of
    questions.
    """

    variables: Mapping[Any, int]
    """Each variable's position, in order of first mention."""
    wiring: Wiring
    cells: Cells

    def __init__(self, factors: Iterable[Factor]) -> None:
        factors = list(factors)
        cardinalities = _cardinalities(factors)
        self.variables = {name: index for index, name in enumerate(cardinalities)}
        tables, table_starts = _distinct_tables(factors)
        self.cells = Cells.of(tables)
        self.wiring = Wiring.of(
            np.array(list(cardinalities.values())),
            np.array([len(factor.variables) for factor in factors]),
            np.array([self.variables[name] for factor in factors for name in factor.variables]),
            table_starts,
        )

    @classmethod
    def from_arrays(
        cls, variables: Mapping[Any, int], wiring: Wiring, cells: Cells
    ) -> "FactorGraph":
        """A graph made without a Python object per factor."""
        graph = cls.__new__(cls)
        graph.variables, graph.wiring, graph.cells = variables, wiring, cells
        return graph

    def __repr__(self) -> str:
        return f"<FactorGraph of {len(self.variables)} variables and {self.n_factors} factors>"

    @property
    def n_factors(self) -> int:
        return len(self.wiring.table_starts)

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names that its templates use."""
        return self.cells.parameters

    def position(self, variable: Hashable) -> int:
        if variable in self.variables:
            return self.variables[variable]
        message = f"The model has no variable {variable!r}."
        if isinstance(variable, str) and len(self.variables) <= MOST_SUGGESTED:
            hint = suggest(variable, self.variables)
            if len(hint) < 200:
                raise UnknownVariable(f"{message} {hint}")
        raise UnknownVariable(f"{message} Its names look like {next(iter(self.variables))!r}.")

    def observed(self, evidence: Evidence) -> Ints:
        """Each variable's observed state, or `UNOBSERVED`."""
        states = np.full(len(self.variables), UNOBSERVED)
        for variable, state in (evidence or {}).items():
            position = self.position(variable)
            cardinality = int(self.wiring.cardinalities[position])
            if state not in range(cardinality):
                raise InputError(
                    f"The evidence gives {variable!r} the state {state!r}, "
                    f"but its states are the whole numbers 0 to {cardinality - 1}."
                )
            states[position] = state
        return states


class UnknownVariable(InputError, KeyError):
    """Also a KeyError, so that results work as mappings."""

    __str__ = InputError.__str__


def _distinct_tables(factors: list[Factor]) -> tuple[list[AnyArray], Ints]:
    """Equal tables once, and each factor's first cell when they lie end to end."""
    tables, starts, table_starts, filled = [], {}, [], 0
    for factor in factors:
        key = (factor.cells.shape, factor.cells.dtype, factor.cells.tobytes())
        if key not in starts:
            starts[key], filled = filled, filled + factor.cells.size
            tables.append(factor.cells)
        table_starts.append(starts[key])
    return tables, np.array(table_starts)


def _cardinalities(factors: list[Factor]) -> dict[Hashable, int]:
    cardinalities: dict[Hashable, int] = {}
    for factor in factors:
        for name, states in zip(factor.variables, factor.cells.shape, strict=True):
            if cardinalities.setdefault(name, states) != states:
                raise InputError(
                    f"The table of {factor} has shape {factor.cells.shape}, which gives {name!r} "
                    f"{states} states, but an earlier factor gave it {cardinalities[name]}."
                )
    if not cardinalities:
        raise InputError("A factor graph needs at least one factor with a variable.")
    return cardinalities
