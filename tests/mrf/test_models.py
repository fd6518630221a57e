import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

from boldproof.errors import InputError
from boldproof.mrf import (
    Factor,
    FactorGraph,
    Lattice,
    belief_propagation,
    enumerate_exactly,
    grid_graph,
    potts_beliefs,
)


def test_nan_in_a_mask_is_outside():
    graph = grid_graph(np.zeros((2, 2, 2)), np.eye(2), mask=[[1, np.nan], [1, 0]])
    assert list(graph.variables) == [(0, 0), (1, 0)]


def test_a_template_fills_tied_cells():
    factor = Factor([1, 2], [["low", "high"], ["low", "low"]])
    assert_allclose(factor.potentials({"low": np.log(3), "high": np.log(5)}), [[3, 5], [3, 3]])
    assert_allclose(Factor({"a": 2, "b": 3}).potentials(), np.ones((2, 3)))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Factor(["a", "b"], [1, 2]), r"shape \(2,\); expected one axis per variable"),
        (lambda: Factor({"a": 2, "b": 3}, np.ones((3, 2))), r"\(3, 2\); expected \(2, 3\)"),
        (lambda: Factor(["a", "b"], [[1, 2], [3]]), "rectangular"),
        (lambda: Factor(["a", "b"], [["w", 0], [0, "w"]]), "mixes numbers with parameter names"),
        (lambda: grid_graph(np.zeros((3, 3, 2)), [["w", 0], [0, "w"]]), "pairwise mixes"),
        (lambda: Factor(["a", "a"], np.eye(2)), "twice"),
        (lambda: Factor(["a"], [-1, 1]), "log=True"),
        (lambda: Factor(dict.fromkeys(range(50), 2)), "the limit is"),
        (lambda: FactorGraph([Factor("a", [1, 1]), Factor("a", [1, 1, 1])]), "earlier factor"),
        (lambda: FactorGraph([]), "at least one factor"),
        (lambda: grid_graph(np.zeros((3, 3, 2)), np.eye(3)), r"\(K, K\)"),
        (lambda: grid_graph(np.full((3, 3, 2), np.nan), np.eye(2)), "NaN"),
        (lambda: grid_graph(np.zeros((3, 3, 2)), np.eye(2), mask=np.zeros((3, 3))), "is empty"),
        (lambda: grid_graph(np.zeros((3, 3, 2)), np.eye(2), mask=np.ones(3)), "mask has shape"),
        (lambda: grid_graph(np.zeros((3, 3, 2)), np.eye(2), neighbours=6), r"\[4, 8\]"),
        (lambda: grid_graph(np.zeros((3, 3, 2)), np.eye(2), neighbours=[(0.5, 0)]), "whole"),
        (lambda: grid_graph(np.zeros((3, 3, 2)), np.eye(2), voxel_size=(1, 0)), "positive"),
        (lambda: grid_graph(np.broadcast_to(0, (2000,) * 3 + (2,)), np.eye(2)), "the limit is"),
    ],
)
def test_a_wrong_model_is_explained(build, message):
    with pytest.raises(InputError, match=message):
        build()


@pytest.mark.parametrize(
    ("size", "neighbours", "most_axes"),
    [((1, 2), 4, 1), ((1, 2), 8, 2), ((2, 2, 3), 6, 1), ((2, 2, 3), 18, 2), ((2, 2, 3), 26, 3)],
)
def test_a_grid_equals_its_factors_written_out(size, neighbours, most_axes):
    rng = np.random.default_rng(0)
    shape = (3, 3) if len(size) == 2 else (2, 2, 2)
    mask = np.arange(np.prod(shape)).reshape(shape) != 1
    unary, pairwise = rng.normal(size=(*shape, 3)), rng.normal(size=(3, 3))
    voxels = [voxel for voxel in np.ndindex(shape) if mask[voxel]]
    factors = [Factor([voxel], unary[voxel], log=True) for voxel in voxels]
    for pair in itertools.combinations(voxels, 2):
        step = np.abs(np.subtract(*pair))
        if step.max() == 1 and step.sum() <= most_axes:
            closeness = min(size) / np.linalg.norm(step * size)
            factors.append(Factor(pair, closeness * pairwise, log=True))
    graph = grid_graph(unary, pairwise, mask=mask, neighbours=neighbours, voxel_size=size)
    result, expected = enumerate_exactly(graph), enumerate_exactly(FactorGraph(factors))
    assert result.log_z == pytest.approx(expected.log_z)
    assert_allclose(np.asarray(result.marginals)[mask], np.asarray(expected.marginals))
    assert np.isnan(np.asarray(result.marginals)[~mask]).all()
    assert (*[0] * (len(shape) - 1), 1) not in result.marginals


def potts_graph(mask, log_odds, coupling, **options):
    unary = np.zeros((*mask.shape, 3))
    unary[mask, 1:] = log_odds.T
    return grid_graph(unary, coupling * np.eye(3), mask=mask, **options)


@pytest.mark.parametrize("strength", [1, 300])
def test_batched_potts_equals_enumeration_on_a_tree(strength):
    comb = np.array([[1, 1, 1, 1, 1], [1, 0, 1, 0, 1]], bool)
    log_odds = strength * np.random.default_rng(0).normal(size=(2, 8, 35))
    batch = potts_beliefs(Lattice.of(comb), log_odds, 2.0, tolerance=1e-6)
    assert batch.converged.all()
    for index in (0, 31, 34):
        exact = enumerate_exactly(potts_graph(comb, log_odds[..., index], 2.0))
        assert_allclose(batch.marginals[..., index].T, np.asarray(exact.marginals)[comb], atol=2e-5)


def test_batched_potts_equals_the_general_engine_on_a_masked_volume():
    rng = np.random.default_rng(0)
    mask, options = rng.random((7, 6, 5)) < 0.8, {"neighbours": 18, "voxel_size": (2, 2, 3)}
    log_odds = rng.normal(size=(2, mask.sum(), 2))
    batch = potts_beliefs(Lattice.of(mask, **options), log_odds, 0.2, tolerance=1e-6)
    general = belief_propagation(potts_graph(mask, log_odds[..., 1], 0.2, **options))
    assert_allclose(batch.marginals[..., 1].T, np.asarray(general.marginals)[mask], atol=1e-5)


def test_overshooting_reaches_the_same_beliefs_in_half_the_sweeps():
    lattice = Lattice.of(np.ones((12, 12, 12)))
    log_odds = 0.06 * np.random.default_rng(0).normal(size=(2, lattice.size, 3)) - 0.09
    plain, quick = (
        potts_beliefs(lattice, log_odds, 0.47, tolerance=1e-5, overshoot=share)
        for share in (0, 0.3)
    )
    assert_allclose(quick.marginals, plain.marginals, atol=1e-4)
    assert len(quick.history) <= len(plain.history) / 2


def test_batched_potts_says_when_it_stopped_short_or_cannot_start():
    lattice = Lattice.of(np.ones((9, 9)))
    log_odds = np.random.default_rng(0).normal(size=(2, 81, 1))
    assert not potts_beliefs(lattice, log_odds, 0.8, max_sweeps=2).converged[0]
    assert np.isfinite(potts_beliefs(lattice, 1e4 * log_odds, 4.0).marginals).all()
    with pytest.raises(InputError, match="use grid_graph"):
        potts_beliefs(lattice, log_odds, 100)
    with pytest.raises(InputError, match="at least 2"):
        potts_beliefs(lattice, log_odds, 0.8, max_sweeps=1)
