"""Tied parameters that make some examples most likely."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize

from boldproof.errors import InputError
from boldproof.mrf.cells import Parameters
from boldproof.mrf.graph import Evidence, FactorGraph
from boldproof.mrf.propagation import belief_propagation
from boldproof.mrf.result import Result
from boldproof.types import Floats


@dataclass(frozen=True)
class Learned:
    """The outcome of `learn_parameters`."""

    parameters: dict[str, float]
    log_likelihood: float
    """Of all examples, without the penalty. On graphs with loops it is Bethe's approximation."""
    converged: bool
    """Whether the optimiser and every inference at its optimum converged."""


def learn_parameters(
    graph: FactorGraph,
    examples: Iterable[Mapping[Any, int]],
    *,
    given: Collection[Hashable] = (),
    l2: float = 0.01,
    initial: Parameters = None,
    infer: Callable[[FactorGraph, Evidence, Parameters], Result] = belief_propagation,
) -> Learned:
    """Maximise the likelihood of the examples, by L-BFGS.

    Args:
        graph: A model with templates.
        examples: The observed states in each example. Variables left out are summed over.
        given: Variables to condition on instead of modelling, as in a conditional random field.
        l2: The precision of a Gaussian prior around zero. It keeps the parameters finite, and
            picks one answer where adding a constant to a whole table would change nothing.
        initial: Where to start; zeros by default. With hidden variables, give values that break
            the symmetry between their states.
        infer: `belief_propagation`, perhaps with options bound, or `enumerate_exactly`.
    """
    if not graph.parameters:
        raise InputError("The model has nothing to learn: none of its tables names a parameter.")
    if not l2 >= 0:
        raise InputError(f"l2 is {l2}; it must be at least 0.")
    questions = _questions(graph, list(examples), given)
    start = dict.fromkeys(graph.parameters, 0.0) | dict(initial or {})
    graph.cells.check(start)

    def likelihood(values: Floats) -> tuple[float, Floats, bool]:
        parameters = dict(zip(start, values, strict=True))
        total, counts, converged = 0.0, np.zeros(len(graph.cells.values)), True
        for evidence, times in questions:
            result = infer(graph, evidence, parameters)
            log_z, expected = result.posterior.log_z_and_counts()
            total, counts = total + times * log_z, counts + times * expected
            converged &= result.converged
        return total, graph.cells.parameter_counts(counts), converged

    def loss(values: Floats) -> tuple[float, Floats]:
        total, gradient, _ = likelihood(values)
        return l2 * float(values @ values) / 2 - total, l2 * values - gradient

    options = {"ftol": 1e-11}
    optimum = minimize(loss, list(start.values()), jac=True, method="L-BFGS-B", options=options)
    total, _, converged = likelihood(optimum.x)
    parameters = dict(zip(start, optimum.x.tolist(), strict=True))
    return Learned(parameters, total, bool(optimum.success and converged))


def _questions(
    graph: FactorGraph, examples: list[Mapping[Any, int]], given: Collection[Hashable]
) -> list[tuple[dict[Any, int], int]]:
    """The log-likelihood as a weighted sum of log Z's, with each distinct evidence once."""
    if not examples:
        raise InputError("There are no examples to learn from.")
    conditioned = {graph.position(variable) for variable in given}
    weights: Counter[frozenset[tuple[Any, int]]] = Counter()
    for example in examples:
        weights[frozenset(example.items())] += 1
        weights[frozenset(i for i in example.items() if graph.position(i[0]) in conditioned)] -= 1
    return [(dict(evidence), times) for evidence, times in weights.items() if times]
