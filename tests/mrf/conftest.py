import numpy as np
import pytest

from boldproof.mrf import Factor


@pytest.fixture
def random_tree():
    """Makes the factors of a forest with mixed arities and cardinalities."""

    def make(seed, strength=1.0, zeros=0.0):
        rng = np.random.default_rng(seed)
        sizes = rng.integers(1, 5, 8)
        names = [f"v{index}" for index in rng.permutation(8)]
        scopes, joined = [[index] for index in range(8)], 1
        while joined < 8:
            fresh = list(range(joined, min(joined + rng.integers(1, 4), 8)))
            anchor = [rng.integers(joined)] if rng.random() < 0.9 else []
            scopes.append(rng.permutation(anchor + fresh))
            joined += len(fresh)
        factors = []
        for index in rng.permutation(len(scopes)):
            logs = strength * rng.normal(size=sizes[scopes[index]])
            # The first cell stays, so that some joint state is always possible.
            logs.flat[1:] = np.where(rng.random(logs.size - 1) < zeros, -np.inf, logs.flat[1:])
            factors.append(Factor([names[v] for v in scopes[index]], logs, log=True))
        return factors

    return make
