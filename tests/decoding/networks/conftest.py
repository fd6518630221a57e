import numpy as np
import pytest
from sklearn.base import is_classifier

from boldproof.decoding.networks import CNNClassifier, CNNRegressor


@pytest.fixture
def small():
    """Makes a network that trains in milliseconds, on the 24 features of `study`."""

    def make(kind, **options):
        if kind in (CNNClassifier, CNNRegressor):
            layers = {"mask": np.ones((4, 3, 2), bool), "filters": [4], "dense_units": 8}
        else:
            layers = {"hidden_layer_sizes": [8], "activation": "tanh"}
        quick = {"learning_rate": 0.02, "dropout": 0.1, "max_epochs": 15, "jit_compile": False}
        return kind(**layers | quick | options)

    return make


@pytest.fixture
def study():
    """Makes samples, targets for a network, and five runs. Feature k rises with class k."""

    def make(network, n_classes=2, n_samples=200, seed=0):
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((n_samples, 24))
        if is_classifier(network):
            y = np.arange(n_samples) % n_classes
            X[np.arange(n_samples), y] += 3
        else:
            y = 50 + 10 * (X[:, 1] - X[:, 0])
        return X, y, np.arange(n_samples) * 5 // n_samples

    return make


@pytest.fixture(scope="session")
def haxby_faces_and_houses(real_data):
    """Volumes detrended and z-scored within runs, their labels, their runs and the mask."""
    import nibabel as nib
    import pandas as pd
    from scipy.signal import detrend
    from scipy.stats import zscore

    folder = real_data / "haxby_slice"
    (mask_file,) = folder.glob("derivatives/pymvpa/sub-01/func/*brain_mask.nii.gz")
    mask = nib.load(mask_file).get_fdata() > 0
    X, y, runs = [], [], []
    for run, bold in enumerate(sorted(folder.glob("sub-01/func/*_bold.nii.gz"))):
        volumes = zscore(detrend(nib.load(bold).get_fdata()[mask].T, axis=0))
        times = 2.5 * np.arange(len(volumes))
        events = pd.read_csv(str(bold).replace("bold.nii.gz", "events.tsv"), sep="\t")
        for event in events[events.trial_type.isin(["face", "house"])].itertuples():
            block = volumes[(times >= event.onset) & (times < event.onset + event.duration)]
            X.extend(block)
            y += [event.trial_type] * len(block)
            runs += [run] * len(block)
    return np.array(X, np.float32), np.array(y), np.array(runs), mask
