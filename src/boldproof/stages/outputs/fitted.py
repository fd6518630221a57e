"""What `fit` makes."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from boldproof.inference.scoring.held_out import HeldOut
from boldproof.stages.outputs.saved import Saved
from boldproof.types import AnyArray, Floats, Ints

# Sums of integers, unlike sums of floats, do not depend on how the folds were shared among jobs.
# Correlations keep five decimal places, and 32,767 folds fit in 32 bits.
_STEPS = 2**16


@dataclass(frozen=True)
class FoldDetails:
    times: Floats
    """Of the held-out samples."""
    diagnostics: dict[str, AnyArray]
    keras: AnyArray | None
    """The bytes of the network's file, if the study saves it."""


@dataclass(frozen=True)
class Fitted(Saved):
    """Some folds of one model in one condition. The first three fields have an entry for each."""

    held_out: list[HeldOut]
    details: list[FoldDetails]
    maps: list[dict[str, Floats]]
    """The real labels' pattern, and weights or attributions, each outputs × features."""
    pattern_sums: Ints
    """Labellings × outputs × features, in fixed point."""
    warnings: list[str]
    map_warnings: list[str]
    """Those of the warnings that undermine only the maps."""
    measures: list[dict[str, float]]
    preview: Floats | None
    """These two come from `inject`, whose output is deleted."""


def add_patterns(sums: Ints, patterns: Floats) -> None:
    """One labelling at a time, since those of a whole brain are as large as its samples."""
    for total, correlations in zip(sums, patterns, strict=True):
        total += np.rint(correlations * np.float32(_STEPS)).astype(np.int32)


def mean_patterns(fits: Iterable[Path], n_folds: int) -> Floats:
    """Labellings × outputs × features, the real labelling first."""
    total = sum(Fitted.open(path).pattern_sums for path in fits)
    return np.divide(total, _STEPS * n_folds, dtype=np.float32)
