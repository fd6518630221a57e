"""The Keras models: standardised features in, raw scores out."""

from typing import Any

import numpy as np

from boldproof.decoding.networks.backend import keras
from boldproof.decoding.networks.blueprint import Blueprint
from boldproof.decoding.networks.keras_objects import activation_function
from boldproof.decoding.networks.options import CNNOptions, MLPOptions, NetworkOptions
from boldproof.types import Bools

# An fMRI study gives a few steps per epoch. At Keras's 0.99 the running statistics would still be
# near their starting values when early stopping reads the validation loss.
BATCH_NORM_MOMENTUM = 0.8


def build_model(blueprint: Blueprint) -> keras.Model:
    options = blueprint.options
    features = keras.Input((blueprint.n_features,))
    if isinstance(options, CNNOptions):
        hidden = _convolutional(features, options)
    else:
        assert isinstance(options, MLPOptions)
        hidden = _perceptron(features, options)
    scores = keras.layers.Dense(blueprint.n_outputs, **_weight_settings(options))(hidden)
    return keras.Model(features, scores, name="network")


def _perceptron(x: Any, options: MLPOptions) -> Any:
    for units in np.atleast_1d(options.hidden_layer_sizes).tolist():
        x = _dropped(_normalised(_dense(x, units, options), options), options)
    return x


def _convolutional(x: Any, options: CNNOptions) -> Any:
    x = _as_volume(x, np.ones((x.shape[1], 1, 1)) if options.mask is None else options.mask)
    for filters, width in np.broadcast(np.atleast_1d(options.filters), options.kernel_size):
        grid = x.shape[1:-1]
        x = keras.layers.Conv3D(
            int(filters),
            # Taps further out than this would only ever meet padding, as across a single slice.
            [min(int(width), 2 * size - 1) for size in grid],
            padding="same",
            activation=activation_function(options.activation),
            **_weight_settings(options),
        )(x)
        x = keras.layers.AveragePooling3D([min(2, size) for size in grid], padding="same")(x)
        x = _normalised(x, options)
    x = keras.layers.Flatten()(x)
    return _dropped(_dense(x, options.dense_units, options) if options.dense_units else x, options)


def _as_volume(features: Any, mask: Bools) -> Any:
    """Each sample on the mask's bounding box, with one channel and zeros outside the mask."""
    voxels = np.argwhere(mask)
    voxels -= voxels.min(axis=0)
    source = np.full(voxels.max(axis=0) + 1, len(voxels), np.int32)
    source[tuple(voxels.T)] = np.arange(len(voxels))
    padded = keras.ops.pad(features, [[0, 0], [0, 1]])
    return keras.layers.Reshape((*source.shape, 1))(keras.ops.take(padded, source.ravel(), axis=1))


def _dense(x: Any, units: int, options: NetworkOptions) -> Any:
    activation = activation_function(options.activation)
    return keras.layers.Dense(int(units), activation, **_weight_settings(options))(x)


def _normalised(x: Any, options: NetworkOptions) -> Any:
    if not options.batch_norm:
        return x
    return keras.layers.BatchNormalization(momentum=BATCH_NORM_MOMENTUM)(x)


def _dropped(x: Any, options: NetworkOptions) -> Any:
    return keras.layers.Dropout(float(options.dropout), seed=0)(x) if options.dropout else x


def _weight_settings(options: NetworkOptions) -> dict[str, Any]:
    l1, l2 = float(options.l1), float(options.l2)
    penalty = keras.regularizers.L1L2(l1, l2) if l1 or l2 else None
    return {"use_bias": bool(options.use_bias), "kernel_regularizer": penalty}
