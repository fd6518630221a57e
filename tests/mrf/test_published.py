"""Figures from pyugm's segmentation example and from the UAI 2014 competition."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from boldproof.mrf import (
    belief_propagation,
    grid_graph,
    read_uai,
    read_uai_evidence,
    write_uai,
    write_uai_evidence,
)
from examples.segment_picture import MODELS, OBSERVATION, PAIR, named_model


def through_templates(image, offsets, parameters, folder):
    graph, evidence = named_model(image, offsets)
    result = belief_propagation(graph, evidence, parameters)
    return result.log_z, [result.marginals["label", *pixel][0] for pixel in np.ndindex(image.shape)]


def through_the_grid_builder(image, offsets, parameters, folder):
    graph = grid_graph(OBSERVATION.T[image], PAIR, neighbours=offsets)
    result = belief_propagation(graph, parameters=parameters)
    return result.log_z, np.asarray(result.marginals)[..., 0]


def through_uai(image, offsets, parameters, folder):
    graph, evidence = named_model(image, offsets)
    write_uai(graph, folder / "model", parameters)
    write_uai_evidence(graph, folder / "evidence", evidence)
    result = belief_propagation(read_uai(folder / "model"), read_uai_evidence(folder / "evidence"))
    labels = [graph.variables["label", *pixel] for pixel in np.ndindex(image.shape)]
    return result.log_z, [result.marginals[label][0] for label in labels]


@pytest.mark.parametrize("solve", [through_templates, through_the_grid_builder, through_uai])
def test_the_grey_picture(real_data, tmp_path, solve):
    image = np.load(real_data / "grey_image" / "image.npy")
    assert solve(image, *MODELS["columns"], tmp_path)[0] == pytest.approx(8892.8326, abs=5e-5)
    log_z, beliefs = solve(image, *MODELS["grid"], tmp_path)
    assert log_z == pytest.approx(3395.5825, abs=5e-5)
    assert np.reshape(beliefs, image.shape)[30, 30] == pytest.approx(0.9133, abs=5e-5)
    assert np.sum(np.greater(beliefs, 0.5)) == 1859


@pytest.mark.parametrize("schedule", ["distribute-collect", "sweep", "flooding"])
def test_segmentation_12_is_close_to_its_exact_marginals(real_data, schedule):
    path = real_data / "uai2014" / "Segmentation_12.uai"
    evidence = read_uai_evidence(f"{path}.evid")
    result = belief_propagation(read_uai(path), evidence, schedule=schedule)
    exact = np.array(path.with_suffix(".uai.MAR").read_text().split()[2:], float).reshape(-1, 3)
    assert result.converged
    assert_allclose(np.asarray(result.marginals), exact[:, 1:], atol=1e-3, rtol=0)
    assert result.log_z / np.log(10) == pytest.approx(-10.2872, abs=1e-3)
