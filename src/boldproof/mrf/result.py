"""What inference returns, whether by belief propagation or by enumeration."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from boldproof.errors import InputError
from boldproof.mrf.graph import FactorGraph
from boldproof.mrf.grid import GridVariables
from boldproof.types import AnyArray, Floats, Ints


class Posterior(Protocol):
    """A method's view of the distribution. Each answer is computed only when it is asked for."""

    def probabilities(self) -> Floats:
        """The states of one variable after another."""

    def factor(self, index: int) -> Floats: ...

    def log_z_and_counts(self) -> tuple[float, Floats]:
        """log Z, and the probability of each cell, summed over the factors that share it."""

    def best(self) -> Ints:
        """One state per variable."""


class ByVariable(Mapping[Any, Any]):
    """Values by variable name. `np.asarray` gives all at once, shaped like the grid if any."""

    def __init__(self, graph: FactorGraph, values: AnyArray, starts: Ints | None = None) -> None:
        self._graph, self._values, self._starts = graph, values, starts

    def __len__(self) -> int:
        return len(self._graph.variables)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._graph.variables)

    def __getitem__(self, variable: Any) -> Any:
        position = self._graph.position(variable)
        if self._starts is None:
            return int(self._values[position])
        return self._values[self._starts[position] : self._starts[position + 1]].copy()

    def __repr__(self) -> str:
        return repr(dict(self)) if len(self) <= 20 else f"<values of {len(self)} variables>"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> AnyArray:
        rows, outside = self._values, -1.0
        if self._starts is not None:
            if np.ptp(self._graph.wiring.cardinalities):
                raise InputError("The variables differ in cardinality; ask for them by name.")
            rows, outside = rows.reshape(len(self), -1), np.nan
        if isinstance(self._graph.variables, GridVariables):
            rows = self._graph.variables.unmask(rows, outside)
        return np.array(rows, dtype)


@dataclass(frozen=True, eq=False)
class Result:
    """The answers of one inference. Later calls on the same graph leave it as it is."""

    graph: FactorGraph
    posterior: Posterior
    converged: bool
    history: Floats
    """For each iteration, the largest relative change that any message called for, from 0 to 1."""

    def __repr__(self) -> str:
        return f"<Result after {len(self.history)} iterations, converged={self.converged}>"

    @cached_property
    def marginals(self) -> ByVariable:
        """Each variable's probabilities; under max-product, its normalised max-marginals."""
        starts = self.graph.wiring.state_starts
        return ByVariable(self.graph, self.posterior.probabilities(), starts)

    @cached_property
    def assignment(self) -> ByVariable:
        """Each variable's likeliest state; under max-product, the likeliest joint state."""
        return ByVariable(self.graph, self.posterior.best())

    @cached_property
    def log_z(self) -> float:
        """The log of the summed potential of all states that agree with the evidence.

        Belief propagation gives Bethe's approximation, which is exact on trees. Under max-product
        it is the log-potential of `assignment`.
        """
        return self.posterior.log_z_and_counts()[0]

    def factor_marginal(self, index: int) -> Floats:
        """The joint probabilities of a factor's variables, by its place among the factors."""
        if index not in range(self.graph.n_factors):
            raise InputError(
                f"There is no factor {index!r}: they are 0 to {self.graph.n_factors - 1}."
            )
        return self.posterior.factor(index)


def normalised(logs: Floats) -> Floats:
    weights = np.exp(logs - logs.max())
    return weights / weights.sum()


def likeliest_states(graph: FactorGraph, probabilities: Floats) -> Ints:
    """Each variable's first most probable state."""
    starts, sizes = graph.wiring.state_starts[:-1], graph.wiring.cardinalities
    tops = np.flatnonzero(probabilities == np.maximum.reduceat(probabilities, starts).repeat(sizes))
    return tops[np.searchsorted(tops, starts)] - starts


def score_states(graph: FactorGraph, log_cells: Floats, states: Ints) -> tuple[float, Floats]:
    """The log-potential of one joint state, and how often it uses each cell."""
    wiring = graph.wiring
    arities = np.diff(wiring.scope_starts)
    offsets = np.zeros(graph.n_factors, int)
    for axis in range(arities.max()):
        wide = np.flatnonzero(arities > axis)
        variables = wiring.edge_variables[wiring.scope_starts[wide] + axis]
        offsets[wide] = offsets[wide] * wiring.cardinalities[variables] + states[variables]
    used = wiring.table_starts + offsets
    return float(log_cells[used].sum()), np.bincount(used, minlength=len(log_cells)).astype(float)


def impossible(where: str, observed: bool) -> InputError:
    cause = "The evidence is impossible" if observed else "The model allows no state"
    return InputError(f"{cause}: zeros in the potentials rule out {where}.")
