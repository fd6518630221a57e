"""What is to be predicted in each run, and the trials that it came from."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from boldproof.core.roles import NO_ROLES, TEST, Roles
from boldproof.types import Bools, Floats, Ints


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
    roles: Roles = NO_ROLES
    stands_for: Ints | None = None
    """Each sample's own trial, where `response` does no more than centre the targets."""
    is_revalued: bool = False
    """Whether an error has computed all the values anew, as opposed to spoiling some."""
    overlap: Floats | None = None
    """Delays × samples × trials: how much of each trial's response a sample holds, if that comes on
    time and if it comes late. It is kept only where there are covariates."""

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

    def samples_where(self, role: tuple[str, ...], wanted: Iterable[str]) -> Bools:
        """The samples whose trial has one of the `wanted` entries in a field of `roles`."""
        trial = self.stands_for if self.trial is None else self.trial
        if trial is None:  # Volumes mix the run's trials, which must then all have one role.
            trial = np.zeros(len(self.times), int)
        return np.isin(role, list(wanted))[trial]

    @property
    def is_tested(self) -> Bools:
        """The samples on the test side of a cross-decoding."""
        if not self.roles.sides:
            return np.zeros(len(self.times), bool)
        return self.samples_where(self.roles.sides, [TEST])

    def by_side(self) -> dict[str, "RunDesign"]:
        """The trials of each side of a cross-decoding, as if they were runs of their own."""
        if not self.roles.sides:
            return {"": self}
        return {
            side: RunDesign(
                subject=self.subject,
                run=f"{self.run} {TEST}" if side == TEST else self.run,
                times=self.onsets[trials],
                trial=np.arange(len(trials)),
                response=None,
                onsets=self.onsets[trials],
                blocks=self.blocks[trials],
                values=self.values[trials],
                true_values=self.true_values[trials],
                rows=trials if self.rows is None else self.rows[trials],
                roles=replace(self.roles.of(trials), sides=()),
            )
            for side, trials in self.roles.by_side(len(self.values)).items()
        }

    def unmerged(self) -> "RunDesign":
        """With the experiment's own conditions in place of merged classes."""
        if not self.roles.conditions:
            return self
        values = np.array(self.roles.conditions, float)
        roles = replace(self.roles, conditions=())
        return replace(self, values=values, true_values=values, roles=roles)


def as_randomised(designs: Iterable[RunDesign]) -> list[RunDesign]:
    """The sequences of conditions that a null relabels."""
    return [part.unmerged() for design in designs for part in design.by_side().values()]


def training_rows(designs: Iterable[RunDesign]) -> Bools | slice:
    """Those of the runs' samples that a decoder may learn from. A slice saves a copy."""
    tested = np.concatenate([design.is_tested for design in designs])
    return ~tested if tested.any() else slice(None)


def sample_targets(designs: Iterable[RunDesign]) -> Floats:
    """Those of all the runs' samples, injected errors included."""
    return np.concatenate([design.targets(design.values) for design in designs])
