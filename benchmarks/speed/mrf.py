"""Belief propagation against PGMax, with both sides equally close to the fixed point.

PGMax runs a set number of iterations. It is given the fewest that reach the accuracy, and the
better of no damping and its default. Compilation is left out on both sides.
"""

import time
import tracemalloc
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import jax
import jax.extend
import numpy as np

from benchmarks.harness import Row, timed
from boldproof.mrf import (
    Factor,
    FactorGraph,
    Lattice,
    PottsBeliefs,
    belief_propagation,
    grid_graph,
    potts_beliefs,
)
from boldproof.types import Floats, Ints
from examples.segment_picture import IS_BACKGROUND_GREY, drawn_picture

# PGMax 0.6.1 looks for this where JAX used to keep it.
jax.lib.xla_bridge = jax.extend.backend
from pgmax import fgraph, fgroup, infer, vgroup  # noqa: E402

ACCURACY = 1e-3
COUPLING = 0.45


@dataclass
class Peer:
    """PGMax on unary log-potentials, and one table or one per scope."""

    unary: Floats
    scopes: Ints
    tables: Floats

    def build(self) -> None:
        self.variables = vgroup.NDVarArray(self.unary.shape[1], self.unary.shape[:1])
        graph = fgraph.FactorGraph(self.variables)
        scopes = [[self.variables[index] for index in scope] for scope in self.scopes.tolist()]
        arity = self.scopes.shape[1]
        if arity == 2:
            group = fgroup.PairwiseFactorGroup(scopes, log_potential_matrix=self.tables)
        else:
            states = np.array(list(np.ndindex(self.tables.shape[-arity:])))
            logs = self.tables.reshape(len(scopes), -1)
            group = fgroup.EnumFactorGroup(scopes, factor_configs=states, log_potentials=logs)
        graph.add_factors(group)
        self.engine = infer.build_inferer(graph.bp_state, backend="bp")
        self.start = self.engine.init(evidence_updates={self.variables: self.unary})

    def runner(self, iterations: int, damping: float) -> Callable:
        return jax.jit(lambda arrays: self.engine.run(arrays, iterations, damping, temperature=1.0))

    def error(self, arrays: object, reference: Floats) -> float:
        marginals = infer.get_marginals(self.engine.get_beliefs(arrays))[self.variables]
        return float(np.abs(np.asarray(marginals) - reference).max())

    def iterations_to(self, reference: Floats, damping: float, most: int) -> int:
        arrays, step = self.start, self.runner(1, damping)
        for iteration in range(1, most):
            if self.error(arrays := step(arrays), reference) <= ACCURACY:
                return iteration
        return most

    def race(self, reference: Floats) -> tuple[float, str]:
        """Its time to come within `ACCURACY` of the reference, and how it did."""
        plain = self.iterations_to(reference, 0.0, 500)
        iterations, damping = min((plain, 0.0), (self.iterations_to(reference, 0.5, plain), 0.5))
        run = self.runner(iterations, damping)
        seconds, arrays = timed(lambda: jax.block_until_ready(run(self.start)), 4)
        return seconds, f"PGMax {self.error(arrays, reference):.0e} in {iterations} iterations"


def loosest(solve: Callable, reference: Floats, read: Callable = np.asarray) -> tuple[float, str]:
    """Our time at the loosest tolerance that comes within `ACCURACY`, and the error."""
    for tolerance in 0.1 / 2.0 ** np.arange(16):
        if (error := np.abs(read(solve(tolerance)) - reference).max()) <= ACCURACY:
            break
    return timed(lambda: solve(tolerance))[0], f"largest error {error:.0e}"


def marginals(graph: FactorGraph, tolerance: float) -> Floats:
    return np.asarray(belief_propagation(graph, schedule="sweep", tolerance=tolerance).marginals)


def pairs_of(lattice: Lattice) -> Ints:
    return np.hstack([lattice.edges(direction) for direction in range(len(lattice.offsets))]).T


def ball(voxels: int) -> Lattice:
    radius = (3 * voxels / 4 / np.pi) ** (1 / 3)
    axis = np.arange(-int(radius) - 1, int(radius) + 2)
    return Lattice.of(sum(np.square(along) for along in np.ix_(axis, axis, axis)) <= radius**2)


def evidence(lattice: Lattice, maps: int) -> Floats:
    """Tempered log-odds of a mean of ±3 against 0, for white noise."""
    z = np.random.default_rng(0).standard_normal((lattice.size, maps), np.float32)
    return 0.1 * (np.multiply.outer(np.float32([3, -3]), z) - 4.5)


def batch_row(voxels: int, maps: int = 64) -> Row:
    lattice = ball(voxels)
    log_odds = evidence(lattice, maps)

    def solve(tolerance: float) -> PottsBeliefs:
        return potts_beliefs(lattice, log_odds, COUPLING, tolerance=tolerance)

    reference = solve(1e-6).marginals
    seconds, error = loosest(solve, reference, lambda beliefs: beliefs.marginals)
    peer = Peer(
        np.pad(log_odds[..., 0].T, [(0, 0), (1, 0)]), pairs_of(lattice), COUPLING * np.eye(3)
    )
    peer.build()
    theirs, how = peer.race(reference[..., 0].T)
    work = f"3-label lattice of {lattice.size:,} voxels, per map in a batch of {maps}"
    return Row(work, "PGMax", seconds / maps, theirs, f"{error}; {how}")


def general_row(variables: int, arity: int, states: int) -> Row:
    rng = np.random.default_rng(0)
    drawn = [
        rng.choice(variables, arity, replace=False) for _ in range(2 * variables // (arity - 1))
    ]
    count = len(scopes := np.unique(np.sort(drawn), axis=0))
    unary = rng.normal(size=(variables, states))
    tables = rng.normal(size=(count, *[states] * arity))
    graph = FactorGraph(
        [Factor([index], row, log=True) for index, row in enumerate(unary)]
        + [Factor(s, table, log=True) for s, table in zip(scopes.tolist(), tables, strict=True)]
    )
    reference = marginals(graph, 1e-8)
    ours, error = loosest(lambda tolerance: marginals(graph, tolerance), reference)
    peer = Peer(unary, scopes, tables)
    peer.build()
    theirs, how = peer.race(reference)
    work = f"Random graph of {count:,} factors over {arity} variables of {states} states"
    return Row(work, "PGMax", ours, theirs, f"{error}; {how}")


def picture_row() -> Row:
    unary = np.column_stack([IS_BACKGROUND_GREY, ~IS_BACKGROUND_GREY])[drawn_picture()] * 1.0
    pairwise = np.array([[0.1, -1], [-1, 0.1]])

    def solve(tolerance: float) -> Floats:
        return marginals(grid_graph(unary, pairwise), tolerance).reshape(-1, 2)

    reference = solve(1e-8)
    ours, error = loosest(solve, reference)
    peer = Peer(unary.reshape(-1, 2), pairs_of(Lattice.of(np.ones(unary.shape[:2]))), pairwise)
    building, _ = timed(peer.build)
    solving, how = peer.race(reference)
    return Row(
        "64 × 48 picture, built and solved", "PGMax", ours, building + solving, f"{error}; {how}"
    )


def cost_per_voxel(voxels: int) -> tuple[float, float]:
    """Nanoseconds and peak bytes to build a three-label grid and sweep it four times."""
    side = round(voxels ** (1 / 3))
    unary = np.random.default_rng(0).normal(size=(side, side, side, 3))
    tracemalloc.start()
    start = time.perf_counter()
    belief_propagation(grid_graph(unary, COUPLING * np.eye(3)), schedule="sweep", max_iterations=4)
    seconds, peak = time.perf_counter() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return 1e9 * seconds / side**3, peak / side**3


def rows(quick: bool) -> Iterator[Row]:
    yield batch_row(8_000 if quick else 45_000)
    for arity, states in ((2, 4), (3, 3)):
        yield general_row(2_000 if quick else 10_000, arity, states)
    yield picture_row()
    small, large = (27_000, 216_000) if quick else (125_000, 2_000_000)
    for ours, base, unit in zip(*map(cost_per_voxel, (large, small)), ("ns", "B"), strict=True):
        work = f"Grid of {large:,} voxels, per voxel"
        yield Row(work, f"itself at {small:,}", ours, base, "a ratio of 1 is linear", unit)
