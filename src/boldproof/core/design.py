"""What is to be predicted in each run, and the trials that it came from."""

from dataclasses import dataclass

import numpy as np

from boldproof.types import Floats, Ints


@dataclass(frozen=True)
class RunDesign:
    """The samples and decoded trials of one run.

    A sample's target is kept as a function of the trials' values, so that a null can relabel the
    trials and pass through the same haemodynamics and filters as the real labels did.
    """

    subject: str
    run: str
    """Unique in the study."""

    times: Floats
    """Seconds into the run, per sample; NaN where samples have no time."""
    trial: Ints | None
    """The trial whose value each sample takes, or None if `response` gives the targets."""
    response: Floats | None
    """Samples × trials: the targets are `response @ values`."""

    onsets: Floats
    """Seconds into the run, per trial; NaN where trials have no time."""
    blocks: Ints
    """Trials that were randomised as one unit share a number."""
    values: Floats
    """A class's index or a continuous value per trial, injected errors included."""
    true_values: Floats
    """`values` before any injected error."""

    removed: Floats | None = None
    """Samples × regressors that were fitted to the whole run, and taken out of features and
    targets alike."""
    rows: Ints | None = None
    """Each trial's row among all the logged events, where some of those are not decoded."""

    @property
    def block_starts(self) -> Ints:
        """The first trial of each block."""
        return np.unique(self.blocks, return_index=True)[1]

    @property
    def block_labels(self) -> Floats:
        """One true value per block, in order."""
        return self.true_values[self.block_starts]

    def targets(self, values: Floats) -> Floats:
        """The samples' targets, given trial values along the last axis."""
        return values[..., self.trial] if self.response is None else values @ self.response.T
