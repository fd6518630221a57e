import numpy as np
import pytest
from numpy.testing import assert_allclose

from boldproof.errors import InputError
from boldproof.mrf import (
    FactorGraph,
    belief_propagation,
    grid_graph,
    read_uai,
    read_uai_evidence,
    write_uai,
    write_uai_evidence,
)

# Variable 2 is in no factor, and the last factor has no variable.
MODEL = "MARKOV\n3\n2 3 2\n3\n1 0\n2 0 1\n0\n\n2\n1 3\n\n6\n1 2 3\n4 5 6\n\n1\n2\n"


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "model.uai").write_text(text, "utf-8")
        return tmp_path / "model.uai"

    return save


@pytest.mark.parametrize("text", [MODEL, "\ufeff" + MODEL.replace("\n", " \r\n").lower()])
def test_the_last_variable_changes_fastest(saved, text):
    result = belief_propagation(read_uai(saved(text)))
    assert_allclose(result.marginals[1], np.array([13, 17, 21]) / 51)
    assert result.log_z == pytest.approx(np.log(51 * 2 * 2))


def test_models_and_evidence_come_back_as_written(random_tree, tmp_path):
    graph, evidence = FactorGraph(random_tree(3, zeros=0.2)), {"v2": 0, "v5": 0}
    write_uai(graph, tmp_path / "a.uai")
    write_uai_evidence(graph, tmp_path / "a.evid", evidence)
    result = belief_propagation(
        read_uai(tmp_path / "a.uai"), read_uai_evidence(tmp_path / "a.evid")
    )
    expected = belief_propagation(graph, evidence)
    assert result.log_z == pytest.approx(expected.log_z, abs=1e-12)
    for name, position in graph.variables.items():
        assert_allclose(result.marginals[position], expected.marginals[name])


@pytest.mark.parametrize(
    ("text", "evidence"),
    [("0", {}), ("1 4 2", {4: 2}), ("2\n0 1\n4 2", {0: 1, 4: 2}), ("1\n2 0 1 4 2", {0: 1, 4: 2})],
)
def test_both_forms_of_evidence_are_read(saved, text, evidence):
    assert read_uai_evidence(saved(text)) == evidence


def test_a_file_cut_after_any_word_is_refused(saved):
    words = MODEL.split()
    for kept in range(len(words)):
        with pytest.raises(InputError, match=r"model\.uai: it is cut off"):
            read_uai(saved(" ".join(words[:kept])))
    with pytest.raises(InputError, match="cut off"):
        read_uai_evidence(saved("2 0 1 4"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("MARKOV", "MAR", "starts with 'MAR'"),
        ("2 0 1", "2 0 7", "distinct variables below 3"),
        ("6\n1 2", "5\n1 2", "has 5 entries, but its variables have 6 states"),
        ("4 5 6", "4 5,5 6", "other than numbers"),
        ("4 5 6", "4 -5 6", "negative"),
        ("2 3 2", "2 3.0 2", "expected a whole number"),
        ("2 3 2", "2 3 999999999999", "the limit is"),
        ("\n1\n2\n", "\n1\n2 9\n", "where it should end"),
    ],
)
def test_a_wrong_file_is_explained(saved, old, new, message):
    with pytest.raises(InputError, match=message):
        read_uai(saved(MODEL.replace(old, new)))


def test_a_potential_that_a_double_cannot_hold_is_not_written(tmp_path):
    with pytest.raises(InputError, match="beyond the range"):
        write_uai(grid_graph(np.zeros((2, 2, 2)), 1000 * np.eye(2)), tmp_path / "a.uai")
