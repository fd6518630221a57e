import numpy as np
import pytest

from benchmarks.speed._specimens import make_scan


@pytest.fixture(scope="session")
def scan():
    return make_scan()


@pytest.fixture
def rng():
    return np.random.default_rng(1)
