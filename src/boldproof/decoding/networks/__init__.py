"""Multi-layer perceptrons and 3-D convolutional networks, as scikit-learn estimators.

TensorFlow is imported by the first fit, not before.
"""

from boldproof.decoding.networks.estimators import (
    CNNClassifier,
    CNNRegressor,
    MLPClassifier,
    MLPRegressor,
)

__all__ = ["CNNClassifier", "CNNRegressor", "MLPClassifier", "MLPRegressor"]
