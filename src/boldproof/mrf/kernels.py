"""The compiled loops of belief propagation.

Every schedule is made of two steps on one variable: it gathers a message from each of its
factors, and scatters one back to each. The steps are written once, over an arithmetic.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from boldproof.compiling import cached_njit
from boldproof.mrf.graph import Wiring
from boldproof.types import Floats, Ints

# Arithmetics: sum-product on probabilities, and sum-product and max-product on their logarithms.
# The first has a type of its own, so that its loops are compiled apart, without the branches.
PLAIN, LOG_SUM, LOG_MAX = None, 1, 2
Arithmetic = int | None
# As long as every variable has states, or empty. The length is part of the type, so loops unroll.
Uniform = tuple[int, ...]
# Steps, which combine. To decide is to fix a variable at its best state before it scatters.
GATHER, SCATTER, DECIDE = 1, 2, 4

# An unsigned index skips the test for counting from the end.
at = np.uint64
compiled = cached_njit(error_model="numpy")
# Counting references to the arrays would cost more than the arithmetic. These loops allocate none.
_UNCOUNTED: dict[str, Any] = {"_nrt": False}
tight = cached_njit(error_model="numpy", fastmath={"contract", "nsz"}, **_UNCOUNTED)
inlined = njit(error_model="numpy", forceinline=True, **_UNCOUNTED)


class Messages(NamedTuple):
    """Everything that an inference changes."""

    inward: Floats
    """From factors to variables."""
    outward: Floats
    """From variables to factors."""
    beliefs: Floats
    """Per state: the product of the evidence and the inward messages."""


@inlined
def _length(uniform: Uniform, starts: Ints, index: int) -> int:
    return len(uniform) or starts[index + 1] - starts[index]


@inlined
def _one(arithmetic: Arithmetic) -> float:
    return 1.0 if arithmetic is None else 0.0


@inlined
def _zero(arithmetic: Arithmetic) -> float:
    return 0.0 if arithmetic is None else -np.inf


@inlined
def _times(arithmetic: Arithmetic, a: float, b: float) -> float:
    return a * b if arithmetic is None else a + b


@inlined
def _plus(arithmetic: Arithmetic, a: float, b: float) -> float:
    if arithmetic is None:
        return a + b
    return max(a, b) if arithmetic == LOG_MAX else np.logaddexp(a, b)


@inlined
def _inverse(arithmetic: Arithmetic, a: float) -> float:
    if arithmetic is None:
        return 1 / a
    return -a if a > -np.inf else 0.0


@inlined
def _distance(arithmetic: Arithmetic, a: float, b: float) -> float:
    """The log of the larger over the smaller, or for probabilities that ratio less 1."""
    if arithmetic is None:
        return abs(a - b) / min(a, b)
    return 0.0 if a == b else abs(a - b)


@inlined
def _extend(
    arithmetic: Arithmetic, joint: Floats, size: int, source: Floats, start: int, n: int
) -> int:
    """Turn the first `size` numbers of `joint` into their outer product with a message."""
    for i in range(size - 1, -1, -1):
        weight = joint[i]
        for state in range(n):
            joint[at(i * n + state)] = _times(arithmetic, weight, source[at(start + state)])
    return size * n


@inlined
def _contract(
    arithmetic: Arithmetic,
    uniform: Uniform,
    wiring: Wiring,
    cells: Floats,
    outward: Floats,
    edge: int,
    scratch: Floats,
) -> None:
    """Put a factor's unnormalised message along one edge into the first row of `scratch`."""
    fresh, before, after = scratch[0], scratch[1], scratch[2]
    starts, factor = wiring.message_starts, wiring.edge_factors[edge]
    first, last = wiring.scope_starts[factor], wiring.scope_starts[factor + 1]
    n, table = _length(uniform, starts, edge), wiring.table_starts[factor]
    if last - first == 1:
        for state in range(n):
            fresh[state] = cells[at(table + state)]
        return
    if last - first == 2:
        other = first + last - 1 - edge
        start, size = starts[other], _length(uniform, starts, other)
        own_step, other_step = (size, 1) if edge == first else (1, n)
        for state in range(n):
            total = _zero(arithmetic)
            for k in range(size):
                cell = cells[at(table + state * own_step + k * other_step)]
                total = _plus(arithmetic, total, _times(arithmetic, cell, outward[at(start + k)]))
            fresh[state] = total
        return
    # The table is read as (states before) × n × (states after).
    rows = columns = 1
    before[0] = after[0] = _one(arithmetic)
    for other in range(first, last):
        start, size = starts[other], _length(uniform, starts, other)
        if other < edge:
            rows = _extend(arithmetic, before, rows, outward, start, size)
        elif other > edge:
            columns = _extend(arithmetic, after, columns, outward, start, size)
    for state in range(n):
        total = _zero(arithmetic)
        for row in range(rows):
            cell = table + (row * n + state) * columns
            for column in range(columns):
                weight = _times(arithmetic, before[row], after[column])
                total = _plus(
                    arithmetic, total, _times(arithmetic, weight, cells[at(cell + column)])
                )
        fresh[state] = total


@inlined
def _receive(
    arithmetic: Arithmetic, n: int, message: Floats, fresh: Floats, damping: float
) -> float:
    """Replace a message, and return how far it would have moved without damping."""
    top, change = _zero(arithmetic), 0.0
    for state in range(n):
        top = max(top, fresh[state])
    scale = _inverse(arithmetic, top)
    for state in range(n):
        new, old = _times(arithmetic, fresh[state], scale), message[state]
        change = max(change, _distance(arithmetic, new, old))
        message[state] = damping * old + (1 - damping) * new if damping else new
    return change


@inlined
def _scatter(
    arithmetic: Arithmetic,
    uniform: Uniform,
    wiring: Wiring,
    messages: Messages,
    variable: int,
    known: int,
    suffix: Floats,
) -> None:
    """Products from the left and then from the right leave each message out without dividing."""
    inward, outward, beliefs = messages
    n, home = _length(uniform, wiring.state_starts, variable), wiring.state_starts[variable]
    first, last = wiring.link_starts[variable], wiring.link_starts[variable + 1]
    for state in range(n):
        suffix[state] = _one(arithmetic)
        beliefs[at(home + state)] = (
            _one(arithmetic) if known < 0 or known == state else _zero(arithmetic)
        )
    for link in range(first, last):
        start = wiring.message_starts[wiring.links[link]]
        for state in range(n):
            place, prefix = at(start + state), beliefs[at(home + state)]
            outward[place] = prefix
            beliefs[at(home + state)] = _times(arithmetic, prefix, inward[place])
    for link in range(last - 1, first - 1, -1):
        start = wiring.message_starts[wiring.links[link]]
        for state in range(n):
            place = at(start + state)
            outward[place] = _times(arithmetic, outward[place], suffix[state])
            suffix[state] = _times(arithmetic, suffix[state], inward[place])


@tight
def visit(
    wiring: Wiring,
    cells: Floats,
    observed: Ints,
    messages: Messages,
    scratch: Floats,
    arithmetic: Arithmetic,
    uniform: Uniform,
    order: Ints,
    steps: int,
    damping: float,
) -> float:
    """Take the steps at each variable in order. Returns the largest undamped `_distance`."""
    starts, change = wiring.message_starts, 0.0
    for variable in order:
        if steps & GATHER:
            for link in range(wiring.link_starts[variable], wiring.link_starts[variable + 1]):
                edge = wiring.links[link]
                _contract(arithmetic, uniform, wiring, cells, messages.outward, edge, scratch)
                message = messages.inward[starts[edge] :]
                n = _length(uniform, starts, edge)
                change = max(change, _receive(arithmetic, n, message, scratch[0], damping))
        if steps & SCATTER:
            _scatter(
                arithmetic, uniform, wiring, messages, variable, observed[variable], scratch[0]
            )
        if steps & DECIDE:
            home, best = wiring.state_starts[variable], 0
            for state in range(wiring.cardinalities[variable]):
                if messages.beliefs[home + state] > messages.beliefs[home + best]:
                    best = state
            _scatter(arithmetic, uniform, wiring, messages, variable, best, scratch[0])
    return change


@compiled
def bethe(wiring: Wiring, cells: Floats, logs: Messages, joint: Floats) -> tuple[float, Floats]:
    """Bethe's log Z from log messages, and each cell's probability summed over its factors.

    log Z = Σ log Z(factor) + Σ (1 − degree) log Z(variable), where each Z sums an unnormalised
    belief. This form is stationary at the fixed point, so it converges before the messages do.
    """
    log_z, counts, starts = 0.0, np.zeros_like(cells), wiring.message_starts
    for factor, table in enumerate(wiring.table_starts):
        size, joint[0] = 1, 0.0
        for edge in range(wiring.scope_starts[factor], wiring.scope_starts[factor + 1]):
            n = starts[edge + 1] - starts[edge]
            size = _extend(LOG_SUM, joint, size, logs.outward, starts[edge], n)
        for cell in range(size):
            joint[cell] += cells[table + cell]
        own = _log_sum(joint[:size])
        if own == -np.inf:
            return own, counts
        log_z += own
        for cell in range(size):
            counts[table + cell] += np.exp(joint[cell] - own)
    for variable in range(len(wiring.cardinalities)):
        degree = wiring.link_starts[variable + 1] - wiring.link_starts[variable]
        belief = logs.beliefs[wiring.state_starts[variable] : wiring.state_starts[variable + 1]]
        log_z += (1 - degree) * _log_sum(belief)
    return log_z, counts


@inlined
def _log_sum(logs: Floats) -> float:
    top, total = -np.inf, 0.0
    for value in logs:
        top = max(top, value)
    for value in logs:
        total += np.exp(value - top)
    return top if top == -np.inf else top + np.log(total)


@compiled
def breadth_first(wiring: Wiring) -> Ints:
    """The variables, each after the one that leads to it from the root of its component."""
    order = np.empty(len(wiring.cardinalities), np.int32)
    seen = np.zeros(len(order), np.bool_)
    head = tail = 0
    for root in range(len(order)):
        if not seen[root]:
            seen[root], order[tail], tail = True, root, tail + 1
        while head < tail:
            variable, head = order[head], head + 1
            for link in range(wiring.link_starts[variable], wiring.link_starts[variable + 1]):
                factor = wiring.edge_factors[wiring.links[link]]
                for edge in range(wiring.scope_starts[factor], wiring.scope_starts[factor + 1]):
                    other = wiring.edge_variables[edge]
                    if not seen[other]:
                        seen[other], order[tail], tail = True, other, tail + 1
    return order


@compiled
def scale_tables(wiring: Wiring, log_cells: Floats) -> tuple[Floats, int, float]:
    """Log-potentials less their table's highest, the size of the largest table, and the widest
    range in nats that any product of messages and a potential can span."""
    scaled, largest = np.zeros_like(log_cells), wiring.cardinalities.max()
    spans = np.zeros(len(wiring.cardinalities))
    for factor, table in enumerate(wiring.table_starts):
        scope = wiring.edge_variables[wiring.scope_starts[factor] : wiring.scope_starts[factor + 1]]
        size, top, bottom = 1, -np.inf, np.inf
        for variable in scope:
            size *= wiring.cardinalities[variable]
        for cell in range(table, table + size):
            top, bottom = max(top, log_cells[cell]), min(bottom, log_cells[cell])
        for cell in range(table, table + size):
            scaled[cell] = log_cells[cell] + _inverse(LOG_SUM, top)
        for variable in scope:
            spans[variable] += top - bottom if bottom > -np.inf else np.inf
        largest = max(largest, size)
    return scaled, largest, spans.max() * max(np.diff(wiring.scope_starts).max(), 1)
