from types import SimpleNamespace

import nibabel as nib
import numpy as np
import pytest

import boldproof

AFFINE = np.array([[-3, 0, 0, 12], [0, 3, 0, -15], [0, 0, 3, -9], [0, 0, 0, 1.0]])


@pytest.fixture(scope="session")
def trials():
    """Four runs of 20 trials, in which one corner prefers faces."""
    rng = np.random.default_rng(0)
    y = np.concatenate([rng.permutation(10 * ["face", "house"]) for _ in range(4)])
    volumes = rng.normal(size=(8, 9, 7, 80)).astype(np.float32)
    volumes[1:4, 2:5, 1:4, y == "face"] += 1.5
    inside = np.zeros((8, 9, 7), bool)
    inside[1:7, 1:8, 1:6] = True
    return SimpleNamespace(
        y=y,
        runs=np.repeat([1, 2, 3, 4], 20),
        X=volumes[inside].T,
        image=nib.Nifti1Image(volumes, AFFINE),
        mask=nib.Nifti1Image(inside.astype(np.uint8), AFFINE),
    )


@pytest.fixture(scope="session")
def decode():
    quick = {"inference": {"permutations": 39, "null_maps": 39}, "progress": False}
    return lambda *data, **settings: boldproof.decode(*data, **quick | settings)


@pytest.fixture(scope="session")
def results(decode, trials):
    return decode(trials.image, trials.y, trials.runs, mask=trials.mask)
