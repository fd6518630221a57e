import numpy as np
import pytest

from boldproof.mrf import belief_propagation, grid_graph
from boldproof.plots.mrf import Trace, plot_convergence
from examples import segment_picture


def test_the_example_solves_and_draws_its_three_models(tmp_path, monkeypatch, capsys):
    np.save(tmp_path / "corner.npy", segment_picture.drawn_picture()[:14, :20])
    monkeypatch.setattr("sys.argv", ["", str(tmp_path / "corner.npy"), "--out", str(tmp_path)])
    segment_picture.main()
    printed = capsys.readouterr().out
    # Unconnected pixels each add the log of their two potentials' sum.
    assert f"baseline: log Z {14 * 20 * np.logaddexp(0.1, -1):.4f}, converged" in printed
    assert "not converged" not in printed
    assert len(list(tmp_path.glob("*.png"))) == 7


def test_the_convergence_plot_ends_at_the_result():
    graph = grid_graph(np.random.default_rng(0).normal(size=(4, 4, 2)), np.eye(2))
    result = belief_propagation(graph, callback=(trace := Trace([(1, 2)])))
    ends = [axes.lines[0].get_ydata()[-1] for axes in plot_convergence(trace).axes]
    assert ends == pytest.approx([result.history[-1], result.log_z, result.marginals[1, 2][0]])
