"""The Keras models: standardised features in, raw scores out."""

from typing import Any

import numpy as np

from boldproof.decoding.networks.blueprint import Blueprint
from boldproof.decoding.networks.graph.backend import keras
from boldproof.decoding.networks.graph.convolution import (
    PooledConvolution,
    Shape,
    feature_grid,
    kernel_shape,
    pool_shape,
    same_padding,
)
from boldproof.decoding.networks.graph.keras_objects import activation_function
from boldproof.decoding.networks.options import CNNOptions, MLPOptions, NetworkOptions
from boldproof.types import Ints

# An fMRI study gives a few steps per epoch. At Keras's 0.99 the running statistics would still be
# near their starting values when early stopping reads the validation loss.
BATCH_NORM_MOMENTUM = 0.8


def build_model(blueprint: Blueprint, portable: bool) -> keras.Model:
    """A `portable` model has only Keras's own layers. Either kind takes the other's weights."""
    options = blueprint.options
    features = keras.Input((blueprint.n_features,))
    if isinstance(options, CNNOptions):
        hidden = _convolutional(features, options, portable)
    else:
        assert isinstance(options, MLPOptions)
        hidden = _perceptron(features, options)
    scores = keras.layers.Dense(blueprint.n_outputs, **_weight_settings(options))(hidden)
    return keras.Model(features, scores, name="network")


def _perceptron(x: Any, options: MLPOptions) -> Any:
    for units in np.atleast_1d(options.hidden_layer_sizes).tolist():
        x = _dropped(_normalised(_dense(x, units, options), options), options)
    return x


def _convolutional(x: Any, options: CNNOptions, portable: bool) -> Any:
    grid = feature_grid(np.ones((x.shape[1], 1, 1), bool) if options.mask is None else options.mask)
    filters, widths = np.broadcast_arrays(np.atleast_1d(options.filters), options.kernel_size)
    first = _convolution(grid.shape, filters[0], widths[0], options)
    x = _pooled(_as_volume(x, grid), first) if portable else PooledConvolution(grid, first)(x)
    x = _normalised(x, options)
    for count, width in zip(filters[1:], widths[1:], strict=True):
        x = _normalised(_pooled(x, _convolution(x.shape[1:-1], count, width, options)), options)
    x = keras.layers.Flatten()(x)
    return _dropped(_dense(x, options.dense_units, options) if options.dense_units else x, options)


def _as_volume(features: Any, grid: Ints) -> Any:
    voxels = keras.ops.take(keras.ops.pad(features, [[0, 0], [1, 0]]), grid.ravel(), axis=1)
    return keras.layers.Reshape((*grid.shape, 1))(voxels)


def _convolution(grid: Shape, filters: int, width: int, options: CNNOptions) -> keras.layers.Conv3D:
    kernel = kernel_shape(grid, int(width))
    return keras.layers.Conv3D(
        int(filters),
        kernel,
        # "same" is 30 times slower on a grid narrower than the kernel, so `_pooled` pads those.
        padding="same" if np.less_equal(kernel, grid).all() else "valid",
        activation=activation_function(options.activation),
        **_weight_settings(options),
    )


def _pooled(x: Any, convolution: keras.layers.Conv3D) -> Any:
    if convolution.padding == "valid":
        x = keras.layers.ZeroPadding3D(same_padding(convolution.kernel_size))(x)
    x = convolution(x)
    return keras.layers.AveragePooling3D(pool_shape(x.shape[1:-1]), padding="same")(x)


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
