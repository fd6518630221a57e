"""The cleaned data that decoders see."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from boldproof.inference.design import RunDesign
from boldproof.types import Floats


@dataclass(frozen=True)
class Samples:
    """The rows of one or more runs, in the order of `runs`."""

    X: Floats
    """Samples × features in float32."""
    controls: Floats
    """Samples × confounds, for the control decoder; it may have no columns."""
    runs: tuple[RunDesign, ...]


def join(parts: Sequence[Samples]) -> Samples:
    return Samples(
        X=np.concatenate([part.X for part in parts]),
        controls=np.concatenate([part.controls for part in parts]),
        runs=tuple(run for part in parts for run in part.runs),
    )
