"""Exact inference on small models, by writing out every joint state."""

from dataclasses import dataclass

import numpy as np

from boldproof.errors import InputError
from boldproof.mrf.cells import Parameters
from boldproof.mrf.graph import UNOBSERVED, Evidence, FactorGraph
from boldproof.mrf.result import Result, impossible, likeliest_states, normalised, score_states
from boldproof.types import Floats, Ints

MOST_BITS = 25


def enumerate_exactly(
    graph: FactorGraph,
    evidence: Evidence = None,
    parameters: Parameters = None,
    *,
    max_product: bool = False,
) -> Result:
    """The exact answers that `belief_propagation` approximates, for up to 2^25 joint states.

    Observed variables do not count towards the limit.
    """
    joint = _Joint(graph, graph.cells.log_potentials(parameters), graph.observed(evidence))
    bits = np.log2(graph.wiring.cardinalities[joint.free]).sum()
    if bits > MOST_BITS:
        raise InputError(
            f"The model has 2^{bits:.0f} joint states, and at most 2^{MOST_BITS} can be "
            "enumerated. Use belief_propagation."
        )
    logs = joint.log_potentials()
    if logs.max() == -np.inf:
        raise impossible("every joint state", bool(evidence))
    weights = normalised(logs)
    log_z = float(logs.max() - np.log(weights.max()))
    posterior = _Enumerated(joint, weights, log_z, max_product)
    return Result(graph, posterior, converged=True, history=np.empty(0))


class _Joint:
    """The table that has an axis for each variable whose state is open."""

    def __init__(self, graph: FactorGraph, log_cells: Floats, observed: Ints) -> None:
        self.graph, self.log_cells = graph, log_cells
        self.states = np.where(graph.wiring.cardinalities == 1, 0, observed)
        self.free = np.flatnonzero(self.states == UNOBSERVED)

    def select(self, scope: Ints) -> tuple[tuple[int | slice, ...], Ints]:
        """The index that applies the evidence to a table, and the joint's axes that remain."""
        states = self.states[scope]
        index = tuple(slice(None) if state == UNOBSERVED else state for state in states)
        return index, np.searchsorted(self.free, scope[states == UNOBSERVED])

    def log_potentials(self) -> Floats:
        wiring = self.graph.wiring
        logs = np.zeros(wiring.cardinalities[self.free])
        for factor in range(self.graph.n_factors):
            index, axes = self.select(wiring.scope(factor))
            trailing = np.moveaxis(logs, axes.tolist(), range(-len(axes), 0))
            trailing += wiring.table(factor, self.log_cells)[index]
        return logs


@dataclass(frozen=True)
class _Enumerated:
    joint: _Joint
    weights: Floats
    log_z: float
    max_product: bool

    def _marginal(self, scope: Ints) -> Floats:
        index, axes = self.joint.select(scope)
        leading = np.moveaxis(self.weights, axes.tolist(), range(len(axes)))
        reduce = leading.max if self.max_product else leading.sum
        table = np.zeros(self.joint.graph.wiring.cardinalities[scope])
        table[index] = reduce(axis=tuple(range(len(axes), leading.ndim)))
        return table / table.sum()

    def probabilities(self) -> Floats:
        variables = np.arange(len(self.joint.states))
        return np.concatenate([self._marginal(scope) for scope in variables[:, None]])

    def factor(self, index: int) -> Floats:
        return self._marginal(self.joint.graph.wiring.scope(index))

    def log_z_and_counts(self) -> tuple[float, Floats]:
        graph = self.joint.graph
        if self.max_product:
            return score_states(graph, self.joint.log_cells, self.best())
        counts = np.zeros_like(self.joint.log_cells)
        for factor in range(graph.n_factors):
            graph.wiring.table(factor, counts)[...] += self.factor(factor)
        return self.log_z, counts

    def best(self) -> Ints:
        if not self.max_product:
            return likeliest_states(self.joint.graph, self.probabilities())
        states = self.joint.states.copy()
        states[self.joint.free] = np.unravel_index(self.weights.argmax(), self.weights.shape)
        return states
