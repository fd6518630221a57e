"""What a study says of each trial besides its target."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from boldproof.core.blocks import find_blocks
from boldproof.types import Floats, Ints

TRAIN, TEST = "train", "test"
BOTH, NEITHER = "both", "neither"
"""Only while a study is checked: the first stops it, and the second is not decoded."""

CovariateValues = dict[str, float | str]
"""One trial's, by name: a number, or a category as text. Empty text is a gap."""


@dataclass(frozen=True)
class Roles:
    """Each field has one entry a trial, or none if the study has no use for it."""

    conditions: tuple[int, ...] = ()
    """Where classes are merged, the number of the condition that the experiment presented."""
    sides: tuple[str, ...] = ()
    """In cross-decoding, `TRAIN` or `TEST`."""
    held: tuple[str, ...] = ()
    """The value of `cv.hold_out`, such as a session or a stimulus. Empty text for none."""
    covariates: tuple[CovariateValues, ...] = ()

    def of(self, trials: Iterable[int]) -> "Roles":
        kept = list(trials)
        return Roles(*(own and tuple(own[k] for k in kept) for own in vars(self).values()))

    def by_side(self, n_trials: int) -> dict[str, Ints]:
        """Each side's trials. Without cross-decoding all are on one side, which has no name."""
        if not self.sides:
            return {"": np.arange(n_trials)}
        sides = np.array(self.sides)
        return {side: np.flatnonzero(sides == side) for side in dict.fromkeys(self.sides)}

    def find_blocks(self, onset: Floats, duration: Floats, value: Floats) -> Ints:
        """No block spans two sides, or two conditions that came in blocks of their own."""
        blocks = np.arange(len(value))
        for trials in self.by_side(len(value)).values():
            timing = onset[trials], duration[trials]
            found = find_blocks(*timing, value[trials])
            if self.conditions:
                finer = find_blocks(*timing, np.array(self.conditions)[trials])
                found = finer if len(set(finer)) < len(finer) else found
            blocks[trials] = trials[np.searchsorted(found, found)]
        return np.unique(blocks, return_inverse=True)[1]


NO_ROLES = Roles()
