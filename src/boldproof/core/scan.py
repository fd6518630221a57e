"""One fMRI run as the errors see it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from boldproof.types import Bools, Floats, Ints

# The names of confounds, as fMRIPrep has them.
MOTION = ("trans_x", "trans_y", "trans_z", "rot_x", "rot_y", "rot_z")
NOT_STEADY = "non_steady_state_outlier"


@dataclass(frozen=True)
class Events:
    """The trials of one run, in the order they were presented. Errors keep every row in place."""

    onset: Floats
    """Seconds from the start of the first volume."""
    duration: Floats
    value: Floats
    """A class's index or a continuous value; NaN for a trial that is not decoded."""
    block: Ints
    """Trials that were randomised as one unit share a number."""
    n_classes: int
    """Zero for a continuous value."""
    is_revalued: bool = False
    """Whether an error has computed all the values anew, as opposed to spoiling some."""

    @property
    def decoded(self) -> Bools:
        """Which trials have a value."""
        return np.isfinite(self.value)


@dataclass(frozen=True)
class Scan:
    """A run before any cleaning."""

    signal: Floats
    """Time × x × y × z in float32. It may be a read-only memory map."""
    brain: Bools
    """The x × y × z voxels on which quality is measured."""
    affine: Floats
    tr: float
    events: Events
    confounds: Mapping[str, Floats] = field(default_factory=dict)
    """Columns under fMRIPrep's names, one value a volume."""
    start_time: float = 0.0
    """When the first volume was acquired, on the events' clock."""
    rank: float = 0.0
    """This run's place, from 0 to below 1, in a random order of its subject's runs."""
    misfit: Callable[[float], Floats] | None = None
    """If the values come from a model of choices: how each would change, were the subject's
    parameters off by this many times a standard normal draw."""
    used: Bools | None = None
    """The voxels that will be read afterwards, if not all. Errors may skip the others."""
    dummy_volumes: int = 0
    """How many first volumes are discarded, besides those that the confounds call unsteady."""
    blank: tuple[int, ...] = ()
    """While an error is applied: the volumes that have no data, and hold a stand-in."""
    memo: dict[str, Any] | None = None
    """If given, the first error keeps here what it can use again at this run's next level."""
