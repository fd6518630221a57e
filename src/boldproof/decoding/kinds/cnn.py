"""`kind: cnn`."""

from typing import Any

from boldproof.decoding.generic.decoder import EstimatorDecoder
from boldproof.decoding.models import Model
from boldproof.decoding.networks import CNNClassifier, CNNRegressor


class Decoder(EstimatorDecoder):
    is_network = True

    def source(self, model: Model) -> Any:
        return CNNClassifier if model.n_classes else CNNRegressor
