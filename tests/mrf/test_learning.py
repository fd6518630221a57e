import itertools

import numpy as np
import pytest
from scipy.special import expit

from boldproof.errors import InputError
from boldproof.mrf import (
    Factor,
    FactorGraph,
    belief_propagation,
    enumerate_exactly,
    grid_graph,
    learn_parameters,
)

AGREEMENT = [["same", "other"], ["other", "same"]]


@pytest.mark.parametrize("infer", [belief_propagation, enumerate_exactly])
def test_a_tied_chain_learns_the_log_odds_of_agreement(infer):
    graph = FactorGraph(Factor(pair, AGREEMENT) for pair in itertools.pairwise(range(4)))
    chains = np.cumsum(np.random.default_rng(0).random((200, 4)) < 0.2, axis=1) % 2
    learned = learn_parameters(graph, map(dict, map(enumerate, chains)), l2=0, infer=infer)
    share = np.mean(np.diff(chains) == 0)
    assert learned.converged
    assert expit(learned.parameters["same"] - learned.parameters["other"]) == pytest.approx(share)
    entropy = -share * np.log(share) - (1 - share) * np.log(1 - share)
    assert learned.log_likelihood == pytest.approx(-200 * (np.log(2) + 3 * entropy))


def test_a_hidden_variable_is_summed_over():
    graph = FactorGraph([Factor(["a", "hidden"], AGREEMENT), Factor(["hidden", "b"], AGREEMENT)])
    examples = [{"a": 0, "b": 0}] * 82 + [{"a": 0, "b": 1}] * 18
    found = learn_parameters(graph, examples, l2=0, initial={"same": 0.5}).parameters
    # The ends agree with probability p² + (1 − p)², which is 0.82 at p = 0.9.
    assert expit(abs(found["same"] - found["other"])) == pytest.approx(0.9, abs=1e-4)


def test_conditioning_ignores_how_common_the_inputs_are():
    graph = FactorGraph([Factor(["x", "y"], [["a", "b"], ["b", "b"]])])
    examples = [{"x": 0, "y": 0}] * 3 + [{"x": 0, "y": 1}] + [{"x": 1, "y": 1}] * 50
    found = learn_parameters(graph, examples, given=["x"], l2=0).parameters
    assert found["a"] - found["b"] == pytest.approx(np.log(3), abs=1e-4)


def test_a_grid_with_unequal_voxels_learns_what_made_its_examples():
    graph = grid_graph(np.zeros((2, 2, 2)), AGREEMENT, voxel_size=(1, 2))
    states = [dict(zip(graph.variables, s, strict=True)) for s in np.ndindex(2, 2, 2, 2)]
    odds = np.exp([enumerate_exactly(graph, s, {"same": 1, "other": 0}).log_z for s in states])
    examples = np.repeat(states, np.round(2000 * odds / odds.sum()).astype(int))
    found = learn_parameters(graph, examples, infer=enumerate_exactly).parameters
    assert found["same"] - found["other"] == pytest.approx(1, abs=0.01)


def test_learning_needs_parameters_and_examples():
    with pytest.raises(InputError, match="nothing to learn"):
        learn_parameters(FactorGraph([Factor("a", [1, 2])]), [{"a": 0}])
    with pytest.raises(InputError, match="no examples"):
        learn_parameters(FactorGraph([Factor(["a", "b"], AGREEMENT)]), [])


def test_a_start_that_is_no_number_is_refused():
    graph = FactorGraph([Factor(["a", "b"], AGREEMENT)])
    with pytest.raises(InputError, match="'same' is 'high'"):
        learn_parameters(graph, [{"a": 0, "b": 0}], initial={"same": "high"})


def test_a_negative_penalty_is_refused():
    with pytest.raises(InputError, match="l2 is -1"):
        learn_parameters(FactorGraph([Factor(["a", "b"], AGREEMENT)]), [{"a": 0, "b": 0}], l2=-1)
