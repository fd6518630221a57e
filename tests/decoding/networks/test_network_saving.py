import zipfile

import numpy as np
import pytest

from boldproof.decoding.networks import CNNClassifier, CNNRegressor, MLPClassifier, MLPRegressor
from boldproof.decoding.networks.graph.backend import keras
from boldproof.errors import InputError


@pytest.mark.parametrize(
    ("kind", "n_classes", "options"),
    [
        (MLPClassifier, 2, {}),
        (MLPClassifier, 3, {"output_activation": "sigmoid"}),
        (MLPRegressor, 0, {"batch_norm": True, "l2": 0.01}),
        (CNNClassifier, 3, {}),
        (CNNRegressor, 0, {}),
    ],
)
def test_plain_keras_predicts_the_same_from_raw_features(
    kind, n_classes, options, small, study, tmp_path
):
    network = small(kind, **options)
    X, y, runs = study(network, n_classes)
    X = (1e4 + X * np.arange(1, 25)).astype(np.float32)
    network.fit(X, y, runs).save(tmp_path / "fold.keras")
    found = np.asarray(keras.models.load_model(tmp_path / "fold.keras")(X))
    if n_classes:
        expected = network.predict_proba(X)[:, 1 if n_classes == 2 else 0 :]
    else:
        expected = network.predict(X)[:, None]
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-5)
    with zipfile.ZipFile(tmp_path / "fold.keras") as archive:
        assert b"boldproof" not in archive.read("config.json")


def test_another_suffix_is_refused(small, study, tmp_path):
    network = small(MLPClassifier)
    with pytest.raises(InputError, match=r"must end in \.keras"):
        network.fit(*study(network)).save(tmp_path / "fold.h5")
