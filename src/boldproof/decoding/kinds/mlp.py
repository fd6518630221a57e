"""`kind: mlp`."""

from typing import Any

from boldproof.decoding.generic.decoder import EstimatorDecoder
from boldproof.decoding.models import Model
from boldproof.decoding.networks import MLPClassifier, MLPRegressor


class Decoder(EstimatorDecoder):
    is_network = True

    def source(self, model: Model) -> Any:
        return MLPClassifier if model.n_classes else MLPRegressor
