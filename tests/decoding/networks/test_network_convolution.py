import numpy as np
import pytest
from scipy.ndimage import correlate

from boldproof.decoding.networks import CNNClassifier
from boldproof.decoding.networks.blueprint import Blueprint
from boldproof.decoding.networks.graph.backend import keras
from boldproof.decoding.networks.graph.convolution import PooledConvolution, feature_grid
from boldproof.decoding.networks.graph.layers import build_model


def test_the_first_block_is_a_pooled_convolution_in_three_dimensions():
    rng = np.random.default_rng(0)
    mask = rng.random((4, 6, 8)) < 0.7
    volume = rng.standard_normal(mask.shape, np.float32) * mask
    convolution = keras.layers.Conv3D(1, 3, activation="relu")
    block = PooledConvolution(feature_grid(np.pad(mask, 3)), convolution)
    kernel = convolution.kernel.numpy()[..., 0, 0]
    active = np.maximum(correlate(volume, kernel, mode="constant"), 0)
    expected = active.reshape(2, 2, 3, 2, 4, 2).mean(axis=(1, 3, 5))
    np.testing.assert_allclose(block(volume[mask][None])[0, ..., 0], expected, atol=1e-5)


@pytest.mark.parametrize("width", [1, 2, 3, 5])
@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 1, 2), (9, 7, 1), (11, 3, 6)])
def test_the_quick_network_equals_the_one_of_keras_layers(shape, width):
    rng = np.random.default_rng(0)
    mask = rng.random(shape) < 0.2
    mask[0, 0, 0] = mask[-1, -1, -1] = True
    options = CNNClassifier(mask=mask, filters=[2, 3], kernel_size=width, batch_norm=False, l2=0.1)
    blueprint = Blueprint(options, int(mask.sum()), 3)
    quick, plain = build_model(blueprint, portable=False), build_model(blueprint, portable=True)
    weights = [rng.standard_normal(weight.shape) / 3 for weight in quick.weights]
    quick.set_weights(weights)
    plain.set_weights(weights)
    X = rng.standard_normal((5, mask.sum()), np.float32)
    np.testing.assert_allclose(quick(X), plain(X), atol=1e-4)
    np.testing.assert_allclose(sum(quick.losses), sum(plain.losses), rtol=1e-5)


def test_the_default_layers_learn_from_two_voxels(study):
    mask = np.zeros((20, 20, 20), bool)
    mask[7, 9:11, 3] = True
    network = CNNClassifier(mask=mask, max_epochs=15)
    (X, y, runs), (X_test, y_test, _) = study(network), study(network, seed=1)
    assert network.fit(X[:, :2], y, runs).score(X_test[:, :2], y_test) > 0.95
