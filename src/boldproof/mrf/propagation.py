"""Loopy belief propagation on any factor graph."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, get_args

import numpy as np

from boldproof.errors import InputError, suggest
from boldproof.mrf import kernels
from boldproof.mrf.cells import Parameters
from boldproof.mrf.graph import UNOBSERVED, Evidence, FactorGraph, Wiring
from boldproof.mrf.kernels import DECIDE, GATHER, LOG_MAX, LOG_SUM, PLAIN, SCATTER, Messages
from boldproof.mrf.result import Result, impossible, likeliest_states, normalised, score_states
from boldproof.types import Floats, Ints

Schedule = Literal["distribute-collect", "sweep", "flooding"]
# Products that span fewer nats than this cannot underflow, so they need no logarithms.
PLAIN_SPAN = 600


def belief_propagation(
    graph: FactorGraph,
    evidence: Evidence = None,
    parameters: Parameters = None,
    *,
    max_product: bool = False,
    schedule: Schedule = "distribute-collect",
    damping: float = 0.0,
    tolerance: float = 1e-6,
    max_iterations: int = 500,
    callback: Callable[[Result], object] | None = None,
) -> Result:
    """Marginals and log Z: exact on trees, approximate on graphs with loops.

    Args:
        graph: The model.
        evidence: The state of each observed variable.
        parameters: A value for each parameter that the model's templates name.
        max_product: Look for the likeliest joint state instead of summing over states.
        schedule: `distribute-collect` goes from the leaves of a spanning tree to its root and back,
            which solves a tree in one iteration. `sweep` updates the variables in place, one
            after another. `flooding` computes every message from the last iteration's.
        damping: The share of the old message that is kept, from 0 to below 1. It calms
            oscillations and does not move the fixed point.
        tolerance: Stop when no message would change by a larger share, were it not damped.
        max_iterations: Stop here in any case; `converged` then says so.
        callback: Called after each iteration with the result so far.
    """
    _check(schedule, damping, tolerance, max_iterations)
    state = _State.start(graph, evidence, parameters, max_product)
    history: list[float] = []
    for passes in itertools.islice(_iterations(graph, schedule), max_iterations):
        history.append(max(state.visit(order, steps, damping) for order, steps in passes))
        if callback:
            callback(state.copy().finish(history, tolerance))
        if history[-1] <= tolerance:
            break
    return state.finish(history, tolerance)


def _check(schedule: str, damping: float, tolerance: float, max_iterations: int) -> None:
    if schedule not in get_args(Schedule):
        raise InputError(
            f"There is no schedule '{schedule}'. {suggest(schedule, get_args(Schedule))}"
        )
    if not 0 <= damping < 1:
        raise InputError(f"damping is {damping}; it must be at least 0 and below 1.")
    if not tolerance >= 0:
        raise InputError(f"tolerance is {tolerance}; it must be at least 0.")
    if max_iterations < 1:
        raise InputError(f"max_iterations is {max_iterations}; it must be at least 1.")


def _check_constants(wiring: Wiring, log_cells: Floats) -> None:
    """A factor without variables sends no message, so no belief would show that it is zero."""
    for factor in np.flatnonzero(np.diff(wiring.scope_starts) == 0):
        if log_cells[wiring.table_starts[factor]] == -np.inf:
            raise impossible(f"every joint state, since factor {factor} is the constant 0", False)


def _iterations(graph: FactorGraph, schedule: Schedule) -> Iterator[list[tuple[Ints, int]]]:
    """For each iteration, its passes: an order of the variables and the steps to take at each."""
    order, both = np.arange(len(graph.variables), dtype=np.int32), GATHER | SCATTER
    if schedule == "flooding":
        return itertools.repeat([(order, GATHER), (order, SCATTER)])
    if schedule == "sweep":
        return itertools.repeat([(order, both)])
    outwards = kernels.breadth_first(graph.wiring)
    return itertools.repeat([(outwards[::-1].copy(), both), (outwards, both)])


@dataclass(frozen=True)
class _State:
    """One inference's messages, and the answers that follow once they are logarithms."""

    graph: FactorGraph
    observed: Ints
    log_cells: Floats
    cells: Floats
    """Scaled, and in the arithmetic of the messages."""
    arithmetic: kernels.Arithmetic
    messages: Messages
    largest_table: int

    @classmethod
    def start(
        cls, graph: FactorGraph, evidence: Evidence, parameters: Parameters, max_product: bool
    ) -> "_State":
        wiring, log_cells = graph.wiring, graph.cells.log_potentials(parameters)
        _check_constants(wiring, log_cells)
        cells, largest, span = kernels.scale_tables(wiring, log_cells)
        arithmetic: kernels.Arithmetic = LOG_MAX if max_product else LOG_SUM
        if arithmetic == LOG_SUM and span < PLAIN_SPAN:
            arithmetic, cells = PLAIN, np.exp(cells, out=cells)
        sizes = (wiring.message_starts[-1], wiring.message_starts[-1], wiring.state_starts[-1])
        blank = np.ones if arithmetic is PLAIN else np.zeros
        messages = Messages(*map(blank, sizes))
        state = cls(
            graph, graph.observed(evidence), log_cells, cells, arithmetic, messages, largest
        )
        state.visit(np.arange(len(graph.variables), dtype=np.int32), SCATTER)
        return state

    @cached_property
    def uniform(self) -> kernels.Uniform:
        """Loops are compiled for one cardinality only where that can repay the compilation."""
        sizes = self.graph.wiring.cardinalities
        repays = self.arithmetic is PLAIN and len(sizes) >= 1000 and sizes[0] <= 8
        return (0,) * int(sizes[0]) if repays and not np.ptp(sizes) else ()

    def visit(self, order: Ints, steps: int, damping: float = 0.0) -> float:
        """Take the steps, and return the largest change as a share of the larger value."""
        distance = kernels.visit(
            self.graph.wiring,
            self.cells,
            self.observed,
            self.messages,
            np.empty((3, self.largest_table)),
            self.arithmetic,
            self.uniform,
            order,
            steps,
            float(damping),
        )
        return float(-np.expm1(-np.log1p(distance) if self.arithmetic is PLAIN else -distance))

    def copy(self) -> "_State":
        return replace(self, messages=Messages(*map(np.copy, self.messages)))

    def finish(self, history: list[float], tolerance: float) -> Result:
        """The result takes the messages over, as they are most of the memory: iterate no more."""
        if self.arithmetic is PLAIN:
            with np.errstate(divide="ignore"):
                for values in self.messages:
                    np.log(values, out=values)
        tops = np.maximum.reduceat(self.messages.beliefs, self.graph.wiring.state_starts[:-1])
        if tops.min() == -np.inf:
            name = next(itertools.islice(self.graph.variables, int(tops.argmin()), None))
            raise impossible(f"every state of {name!r}", self.has_evidence)
        arithmetic = LOG_MAX if self.arithmetic == LOG_MAX else LOG_SUM
        in_logs = replace(self, cells=self.log_cells, arithmetic=arithmetic)
        return Result(self.graph, in_logs, history[-1] <= tolerance, np.array(history))

    @property
    def has_evidence(self) -> bool:
        return bool((self.observed != UNOBSERVED).any())

    def probabilities(self) -> Floats:
        starts, sizes = self.graph.wiring.state_starts[:-1], self.graph.wiring.cardinalities
        logs = self.messages.beliefs
        weights = np.exp(logs - np.maximum.reduceat(logs, starts).repeat(sizes))
        return weights / np.add.reduceat(weights, starts).repeat(sizes)

    def factor(self, index: int) -> Floats:
        wiring = self.graph.wiring
        starts = wiring.message_starts[
            wiring.scope_starts[index] : wiring.scope_starts[index + 1] + 1
        ]
        incoming = np.ix_(*(self.messages.outward[a:b] for a, b in itertools.pairwise(starts)))
        logs = sum(incoming, wiring.table(index, self.log_cells))
        if logs.max() == -np.inf:
            raise impossible(f"every cell of factor {index}", self.has_evidence)
        return normalised(logs)

    def log_z_and_counts(self) -> tuple[float, Floats]:
        if self.arithmetic == LOG_MAX:
            return score_states(self.graph, self.log_cells, self.best())
        joint = np.empty(self.largest_table)
        log_z, counts = kernels.bethe(self.graph.wiring, self.log_cells, self.messages, joint)
        if log_z == -np.inf:
            raise impossible("every cell of a factor", self.has_evidence)
        return log_z, counts

    def best(self) -> Ints:
        if self.arithmetic != LOG_MAX:
            return likeliest_states(self.graph, self.messages.beliefs)
        # Deciding one variable after another keeps tied states consistent with each other.
        decided = self.copy()
        decided.visit(kernels.breadth_first(self.graph.wiring), GATHER | SCATTER | DECIDE)
        return likeliest_states(self.graph, decided.messages.beliefs)
