"""A fitted network as a model that needs nothing but Keras."""

from typing import Any

from boldproof.decoding.networks.blueprint import Blueprint
from boldproof.decoding.networks.graph.backend import keras
from boldproof.decoding.networks.graph.keras_objects import activation_function
from boldproof.decoding.networks.graph.layers import build_model
from boldproof.decoding.networks.preparation import Scaling
from boldproof.types import Floats


def standalone_model(
    blueprint: Blueprint, weights: list[Floats], scaling: Scaling, target_scaling: Scaling | None
) -> keras.Model:
    """Raw features in; out come predictions, the second class's probability, or every class's."""
    network = build_model(blueprint, portable=True)
    network.set_weights(weights)
    features = keras.Input((blueprint.n_features,), name="features")
    # Two steps, since one multiply-add would lose a small signal on a large mean.
    centred = keras.layers.Rescaling(1.0, (-scaling.centre).tolist(), name="centre")(features)
    scores = network(keras.layers.Rescaling(scaling.factor.tolist(), name="scale")(centred))
    outputs = _activated(scores, blueprint)
    if target_scaling is not None:
        scale, offset = 1 / target_scaling.factor.item(), target_scaling.centre.item()
        outputs = keras.layers.Rescaling(scale, offset, name="target_units")(outputs)
    return keras.Model(features, outputs)


def _activated(scores: Any, blueprint: Blueprint) -> Any:
    if blueprint.n_classes > 2 and blueprint.output_activation == "sigmoid":
        return keras.layers.Softmax()(keras.layers.Activation("log_sigmoid")(scores))
    return keras.layers.Activation(activation_function(blueprint.output_activation))(scores)
