"""The cleaned data that decoders see."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from boldproof.core.design import RunDesign
from boldproof.types import Floats


@dataclass(frozen=True)
class Samples:
    """The rows of one or more runs, in the order of `runs`."""

    X: Floats
    """Samples × features in float32."""
    controls: Floats
    """Samples × confounds, for the control decoder; it may have no columns."""
    runs: tuple[RunDesign, ...]


def join(parts: Iterable[Samples], expected: int = 1) -> Samples:
    """Each of about `expected` parts is copied as it comes, so that no samples are held twice."""
    X, end = np.empty((0, 0), np.float32), 0
    controls: list[Floats] = []
    runs: list[RunDesign] = []
    for count, part in enumerate(parts, 1):
        start, end = end, end + len(part.X)
        if count == 1 or end > len(X):
            room = math.ceil(1.25 * end * max(expected / count, 1))  # Unused rows take no memory.
            filled, X = X[:start], np.empty((room, part.X.shape[1]), np.float32)
            X[:start] = filled.reshape(start, X.shape[1])
        X[start:end] = part.X
        controls.append(part.controls)
        runs += part.runs
    return Samples(X[:end], np.concatenate(controls or [X]), tuple(runs))
