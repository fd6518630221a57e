"""The compiled loops of belief propagation.

Every schedule is made of two steps on one variable: it gathers a message from each of its
factors, and scatters one back to each. The steps are written once, over an arithmetic.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from boldproof.mrf.graph import Wiring
from boldproof.types import Floats, Ints

# Arithmetics: sum-product on probabilities, and sum-product and max-product on their logarithms.
PLAIN, LOG_SUM, LOG_MAX = range(3)
# Steps, which combine. To decide is to fix a variable at its best state before it scatters.
GATHER, SCATTER, DECIDE = 1, 2, 4

compiled = njit(cache=True, error_model="numpy")
inlined = njit(inline="always", error_model="numpy")


class Messages(NamedTuple):
    """Everything that an inference changes."""

    inward: Floats
    """From factors to variables."""
    outward: Floats
    """From variables to factors."""
    beliefs: Floats
    """Per state: the product of the evidence and the inward messages."""


@inlined
def _one(arithmetic: int) -> float:
    return 1.0 if arithmetic == PLAIN else 0.0


@inlined
def _zero(arithmetic: int) -> float:
    return 0.0 if arithmetic == PLAIN else -np.inf


@inlined
def _times(arithmetic: int, a: float, b: float) -> float:
    return a * b if arithmetic == PLAIN else a + b


@inlined
def _plus(arithmetic: int, a: float, b: float) -> float:
    if arithmetic == PLAIN:
        return a + b
    return max(a, b) if arithmetic == LOG_MAX else np.logaddexp(a, b)


@inlined
def _inverse(arithmetic: int, a: float) -> float:
    if arithmetic == PLAIN:
        return 1 / a
    return -a if a > -np.inf else 0.0


@inlined
def _distance(arithmetic: int, a: float, b: float) -> float:
    """The log of the larger over the smaller, or for probabilities that ratio less 1."""
    if arithmetic == PLAIN:
        return abs(a - b) / min(a, b)
    return 0.0 if a == b else abs(a - b)


@inlined
def _extend(arithmetic: int, joint: Floats, size: int, source: Floats, start: int, n: int) -> int:
    """Turn the first `size` numbers of `joint` into their outer product with a message."""
    for i in range(size - 1, -1, -1):
        weight = joint[i]
        for state in range(n):
            joint[i * n + state] = _times(arithmetic, weight, source[start + state])
    return size * n


@compiled
def visit(
    wiring: Wiring,
    cells: Floats,
    observed: Ints,
    messages: Messages,
    scratch: Floats,
    arithmetic: int,
    order: Ints,
    steps: int,
    damping: float,
) -> float:
    """Take the steps at each variable in order. Returns the largest undamped `_distance`."""
    inward, outward, beliefs = messages
    before, after, fresh = scratch[0], scratch[1], scratch[2]
    starts, links = wiring.message_starts, wiring.links
    one, zero, change = _one(arithmetic), _zero(arithmetic), 0.0
    for variable in order:
        n, home = wiring.cardinalities[variable], wiring.state_starts[variable]
        first, last = wiring.link_starts[variable], wiring.link_starts[variable + 1]
        for link in range(first, last if steps & GATHER else first):
            edge = links[link]
            factor = wiring.edge_factors[edge]
            # The factor's table is read as (states before) × n × (states after).
            rows = columns = 1
            before[0] = after[0] = one
            for other in range(wiring.scope_starts[factor], wiring.scope_starts[factor + 1]):
                start, size = starts[other], starts[other + 1] - starts[other]
                if other < edge:
                    rows = _extend(arithmetic, before, rows, outward, start, size)
                elif other > edge:
                    columns = _extend(arithmetic, after, columns, outward, start, size)
            top = zero
            for state in range(n):
                total = zero
                for row in range(rows):
                    cell = wiring.table_starts[factor] + (row * n + state) * columns
                    for column in range(columns):
                        weight = _times(arithmetic, before[row], after[column])
                        term = _times(arithmetic, weight, cells[cell + column])
                        total = _plus(arithmetic, total, term)
                fresh[state], top = total, max(top, total)
            scale = _inverse(arithmetic, top)
            for state in range(n):
                new, old = _times(arithmetic, fresh[state], scale), inward[starts[edge] + state]
                change = max(change, _distance(arithmetic, new, old))
                damped = damping * old + (1 - damping) * new if damping else new
                inward[starts[edge] + state] = damped
        if not steps & SCATTER:
            continue
        # Products from the left and then from the right leave each message out without dividing.
        for state in range(n):
            product = one if observed[variable] < 0 or observed[variable] == state else zero
            for link in range(first, last):
                place = starts[links[link]] + state
                outward[place], product = product, _times(arithmetic, product, inward[place])
            beliefs[home + state], product = product, one
            for link in range(last - 1, first - 1, -1):
                place = starts[links[link]] + state
                outward[place] = _times(arithmetic, outward[place], product)
                product = _times(arithmetic, product, inward[place])
        if steps & DECIDE:
            best = np.argmax(beliefs[home : home + n])
            for link in range(first, last):
                for state in range(n):
                    outward[starts[links[link]] + state] = one if state == best else zero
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
    scaled, largest = np.zeros_like(log_cells), 1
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
