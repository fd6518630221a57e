import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

from boldproof.errors import InputError
from boldproof.mrf import Factor, FactorGraph, belief_propagation, enumerate_exactly, grid_graph

SCHEDULES = ["distribute-collect", "sweep", "flooding"]
METHODS = [belief_propagation, enumerate_exactly]


def assert_same(result, exact, tolerance=1e-9):
    assert result.log_z == pytest.approx(exact.log_z, abs=tolerance)
    for name, marginal in exact.marginals.items():
        assert_allclose(result.marginals[name], marginal, atol=tolerance, rtol=0)
    for index in range(exact.graph.n_factors):
        assert_allclose(
            result.factor_marginal(index), exact.factor_marginal(index), atol=tolerance, rtol=0
        )


def loopy_grid(coupling=0.4):
    return grid_graph(np.random.default_rng(0).normal(size=(4, 4, 2)), coupling * np.eye(2))


def test_enumeration_equals_a_product_written_out():
    rng = np.random.default_rng(0)
    f, g, h = rng.random((3, 2)), rng.random((4, 2, 3)), rng.random((3, 4))
    graph = FactorGraph([Factor(["b", "a"], f), Factor(["c", "a", "b"], g), Factor(["b", "c"], h)])
    joint = np.einsum("ba,cab,bc->abc", f, g, h)
    result = enumerate_exactly(graph)
    assert result.log_z == pytest.approx(np.log(joint.sum()))
    assert_allclose(result.marginals["c"], joint.sum(axis=(0, 1)) / joint.sum())
    assert_allclose(result.factor_marginal(1), joint.transpose(2, 0, 1) / joint.sum())
    given = enumerate_exactly(graph, {"b": 2})
    assert_allclose(given.marginals["a"], joint[:, 2].sum(axis=1) / joint[:, 2].sum())
    best = enumerate_exactly(graph, max_product=True)
    assert joint[tuple(best.assignment[name] for name in "abc")] == joint.max()
    assert best.log_z == pytest.approx(np.log(joint.max()))


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("max_product", [False, True])
@pytest.mark.parametrize(("strength", "zeros"), [(1, 0), (1, 0.3), (20, 0), (1000, 0.1)])
def test_trees_equal_enumeration(random_tree, schedule, max_product, strength, zeros):
    for seed in range(12):
        graph = FactorGraph(random_tree(seed, strength, zeros))
        evidence = {"v0": 0, "v3": 0} if seed % 2 else None
        options = {"schedule": schedule, "max_product": max_product, "tolerance": 1e-12}
        result = belief_propagation(graph, evidence, **options)
        exact = enumerate_exactly(graph, evidence, max_product=max_product)
        assert result.converged
        assert_same(result, exact)
        assert result.assignment == exact.assignment


def test_distribute_collect_solves_a_tree_in_one_iteration(random_tree):
    for seed in range(20):
        graph = FactorGraph(random_tree(seed))
        assert_same(belief_propagation(graph, max_iterations=1), enumerate_exactly(graph))


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("damping", [0.3, 0.9])
def test_damping_and_schedule_leave_the_fixed_point_alone(schedule, damping):
    graph = loopy_grid()
    damped = belief_propagation(graph, schedule=schedule, damping=damping, tolerance=1e-11)
    assert damped.converged
    assert_same(damped, belief_propagation(graph, tolerance=1e-12))


def test_damping_calms_an_oscillation():
    graph = grid_graph(np.full((6, 6, 2), [0.1, 0]), -2 * np.eye(2))
    plain = belief_propagation(graph, schedule="flooding", max_iterations=300)
    assert not plain.converged
    assert len(plain.history) == 300
    assert belief_propagation(graph, schedule="flooding", damping=0.7).converged


@pytest.mark.parametrize("coupling", [50, 1e4, -1e4])
@pytest.mark.parametrize("schedule", SCHEDULES)
def test_very_strong_couplings_give_no_nan(coupling, schedule):
    result = belief_propagation(loopy_grid(coupling), schedule=schedule)
    assert_allclose(np.asarray(result.marginals).sum(axis=-1), 1)
    assert np.isfinite([result.log_z, *result.history]).all()


def test_a_hub_with_thousands_of_neighbours_does_not_underflow():
    leaves = 5000
    graph = FactorGraph(Factor(["hub", leaf], [[3, 1], [1, 3]]) for leaf in range(leaves))
    evidence = {leaf: int(leaf > leaves / 2) for leaf in range(leaves)}
    assert_allclose(belief_propagation(graph, evidence).marginals["hub"], [0.9, 0.1])


def test_max_product_keeps_tied_states_consistent():
    graph = FactorGraph(Factor(pair, [[1, 2], [2, 1]]) for pair in itertools.pairwise("abcd"))
    result = belief_propagation(graph, max_product=True)
    assert list(result.assignment.values()) in ([0, 1, 0, 1], [1, 0, 1, 0])
    assert result.log_z == pytest.approx(np.log(8))


def test_a_graph_keeps_nothing_from_earlier_questions():
    graph = FactorGraph([Factor(["a", "b"], [["same", "other"], ["other", "same"]])])
    first = belief_propagation(graph, {"a": 0}, {"same": np.log(3), "other": 0})
    second = belief_propagation(graph, None, {"same": 0, "other": 0})
    assert_allclose(first.marginals["b"], [0.75, 0.25])
    assert_allclose(second.marginals["b"], [0.5, 0.5])


def test_the_callback_sees_each_iteration_as_it_was():
    graph, seen = loopy_grid(), []
    result = belief_propagation(graph, schedule="flooding", callback=seen.append)
    assert [step.history[-1] for step in seen] == result.history.tolist()
    assert_same(seen[2], belief_propagation(graph, schedule="flooding", max_iterations=3), 0)
    assert seen[0].log_z != seen[-1].log_z == result.log_z


@pytest.mark.parametrize("infer", METHODS)
def test_impossible_evidence_is_named(infer):
    graph = FactorGraph(Factor(pair, np.eye(2)) for pair in itertools.pairwise("abc"))
    with pytest.raises(InputError, match="evidence is impossible"):
        infer(graph, {"a": 0, "c": 1})
    with pytest.raises(InputError, match="allows no state"):
        infer(FactorGraph([Factor(["a"], [0, 0])]))


@pytest.mark.parametrize("infer", METHODS)
@pytest.mark.parametrize("max_product", [False, True])
def test_a_constant_factor_scales_z_unless_it_is_zero(infer, max_product):
    def solve(constant):
        graph = FactorGraph([Factor(["a"], [0, 3]), Factor([], constant)])
        return infer(graph, max_product=max_product)

    assert solve(2).log_z == pytest.approx(np.log(6))
    with pytest.raises(InputError, match="allows no state"):
        solve(0)


def test_a_contradiction_that_has_only_reached_a_factor_is_named():
    graph = FactorGraph(Factor(pair, np.eye(2)) for pair in itertools.pairwise("abcd"))
    result = belief_propagation(graph, {"a": 0, "d": 1}, schedule="flooding", max_iterations=1)
    for read in (lambda: result.log_z, lambda: result.factor_marginal(1)):
        with pytest.raises(InputError, match="evidence is impossible"):
            read()


def test_damping_does_not_hide_impossible_evidence():
    graph = FactorGraph([Factor(["a", "b"], np.eye(2))])
    with pytest.raises(InputError, match="evidence is impossible"):
        belief_propagation(graph, {"a": 0, "b": 1}, damping=0.5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"evidence": {"rian": 0}}, "no variable 'rian'. Did you mean 'rain'"),
        ({"evidence": {"rain": 2}}, "0 to 1"),
        ({"evidence": {"rain": -1}}, "0 to 1"),
        ({"evidence": {"rain": 0.5}}, "whole numbers"),
        ({"parameters": {"dry": 0, "wett": 1}}, "no parameter 'wett'. Did you mean 'wet'"),
        ({"parameters": {"dry": 0}}, "No value was given for the parameters wet"),
        ({"parameters": {"dry": 0, "wet": np.nan}}, "'wet' is nan"),
        ({"parameters": {"dry": 0, "wet": "1"}}, "'wet' is '1'; give a finite number"),
        ({"parameters": {"dry": 0, "wet": None}}, "'wet' is None"),
        ({"parameters": {"dry": 0, "wet": [1, 2]}}, r"'wet' is \[1, 2\]"),
        ({"schedule": "flood"}, "Did you mean 'flooding'"),
        ({"damping": 1}, "below 1"),
        ({"tolerance": -1}, "at least 0"),
        ({"max_iterations": 0}, "at least 1"),
    ],
)
def test_a_wrong_question_is_explained(arguments, message):
    graph = FactorGraph([Factor(["rain"], ["dry", "wet"])])
    with pytest.raises(InputError, match=message):
        belief_propagation(graph, **{"parameters": {"dry": 0, "wet": 1}} | arguments)


def test_enumeration_refuses_a_large_model_unless_most_of_it_is_observed():
    graph = grid_graph(np.zeros((10, 10, 2)), np.eye(2))
    with pytest.raises(InputError, match=r"2\^100 joint states"):
        enumerate_exactly(graph)
    evidence = {pixel: 1 for pixel in graph.variables if pixel != (0, 0)}
    assert enumerate_exactly(graph, evidence).marginals[0, 0][1] == pytest.approx(
        1 / (1 + np.e**-2)
    )
