"""Patterns averaged over folds, exactly the same however the folds were shared among jobs."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from boldproof import store
from boldproof.types import Floats, Ints

# Sums of integers, unlike sums of floats, do not depend on their order. Correlations keep five
# decimal places, and 32,767 folds fit in 32 bits.
_STEPS = 2**16


def to_fixed_point(correlations: Floats) -> Ints:
    return np.rint(correlations * np.float32(_STEPS)).astype(np.int32)


def mean_patterns(fits: Iterable[Path], n_folds: int) -> Floats:
    """Labellings × outputs × features, the real labelling first."""
    total = sum(store.load(path, "pattern_sums")["pattern_sums"] for path in fits)
    return np.divide(total, _STEPS * n_folds, dtype=np.float32)
