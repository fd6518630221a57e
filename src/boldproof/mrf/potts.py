"""Sum-product on one three-label Potts lattice for many maps at once.

Three things make it quick. A message is kept as two ratios to label 0, which a Potts edge updates
with one division. Sweeps run forwards and backwards in turn and send only in their own direction,
so an edge stores one message, not two. And maps lie side by side in memory, one per vector lane.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from boldproof.compiling import cached_njit
from boldproof.errors import InputError
from boldproof.mrf.lattice import Lattice
from boldproof.types import Bools, Floats, Ints

LANES = 32
# Odds beyond the neighbours' pull by this many nats no longer change a float32 message.
SATURATION = 17.0
# The most that a voxel's couplings may add up to before products of messages could overflow.
STRONGEST_PULL = 16.0


@dataclass(frozen=True)
class PottsBeliefs:
    """The beliefs of a batch of maps."""

    log_odds: Floats
    """2 × voxels × maps: labels 1 and 2 against label 0."""
    history: Floats
    """Sweeps × maps: the largest change of any voxel's probability."""
    converged: Bools
    """Per map."""

    @property
    def marginals(self) -> Floats:
        """3 × voxels × maps."""
        logs = np.concatenate([np.zeros_like(self.log_odds[:1]), self.log_odds])
        weights = np.exp(logs - logs.max(axis=0))
        return weights / weights.sum(axis=0)


def potts_beliefs(
    lattice: Lattice,
    log_odds: Floats,
    coupling: float,
    *,
    tolerance: float = 1e-3,
    max_sweeps: int = 200,
    overshoot: float = 0.0,
) -> PottsBeliefs:
    """Belief propagation for a batch of three-label maps that share a lattice.

    Args:
        lattice: The voxels and their neighbours.
        log_odds: 2 × voxels × maps: each voxel's own evidence for labels 1 and 2 against label 0.
        coupling: The log-potential of equal labels on the shortest edges. Longer edges get
            proportionally less.
        tolerance: A map has converged when a sweep changes no probability by more.
        max_sweeps: When to give up.
        overshoot: The share of its last change by which a belief is carried further
            (over-relaxation). The fixed points stay the same. Where the evidence is weak and the
            coupling nearly orders the labels, 0.3 takes a third of the sweeps.
    """
    pull = 2 * abs(coupling) * lattice.closeness.sum()
    _check(lattice, log_odds, pull, max_sweeps, overshoot)
    gains = np.exp(coupling * lattice.closeness).astype(np.float32)
    behind = lattice.behind()
    beliefs = np.array(log_odds, np.float32)
    history = np.zeros((max_sweeps, beliefs.shape[2]), np.float32)
    longest = 0
    for start in range(0, beliefs.shape[2], LANES):
        lanes = np.s_[..., start : start + LANES]
        odds = _bounded_odds(beliefs[lanes], pull + SATURATION)
        support, changes = _propagate(
            odds, lattice.ahead, behind, gains, tolerance, max_sweeps, overshoot
        )
        beliefs[lanes] += np.log(support, out=support)
        history[: len(changes)][lanes] = changes
        longest = max(longest, len(changes))
    return PottsBeliefs(beliefs, history[:longest], history[longest - 1] <= tolerance)


def _check(
    lattice: Lattice, log_odds: Floats, pull: float, max_sweeps: int, overshoot: float
) -> None:
    if not 0 <= overshoot <= 0.5:
        raise InputError(f"overshoot is {overshoot}; it must be between 0 and 0.5.")
    if max_sweeps < 2:
        raise InputError(f"max_sweeps is {max_sweeps}; it must be at least 2, one each way.")
    if log_odds.ndim != 3 or log_odds.shape[:2] != (2, lattice.size):
        raise InputError(
            f"log_odds has shape {log_odds.shape}; expected (2, {lattice.size}, maps)."
        )
    if not np.isfinite(log_odds).all():
        raise InputError("log_odds must be finite. For forbidden labels use grid_graph.")
    if not pull <= STRONGEST_PULL:
        raise InputError(
            f"A voxel's couplings add up to {pull:g}, and batches in single precision allow "
            f"{STRONGEST_PULL:g}. For stronger ones use grid_graph."
        )


def _bounded_odds(log_odds: Floats, bound: float) -> Floats:
    """Odds with no label further than `bound` nats below the best one."""
    if -bound / 2 < log_odds.min() and log_odds.max() < bound / 2:
        return np.exp(log_odds, order="C")
    floor = np.maximum(log_odds.max(axis=0), 0) - np.float32(bound)
    odds = np.maximum(log_odds, floor)
    odds -= np.maximum(floor, 0)
    return np.ascontiguousarray(np.exp(odds, out=odds))


def _propagate(
    odds: Floats,
    ahead: Ints,
    behind: Ints,
    gains: Floats,
    tolerance: float,
    max_sweeps: int,
    overshoot: float,
) -> tuple[Floats, Floats]:
    """The product of the messages into each voxel, and the change in each sweep."""
    _, voxels, lanes = odds.shape
    # In this order the processor fetches memory ahead of a backward sweep too.
    messages = np.ones((len(gains), 2, voxels, lanes), np.float32)
    support = np.ones_like(odds)
    changes = np.zeros((max_sweeps, lanes), np.float32)
    for sweep, change in enumerate(changes):
        _sweep(
            odds,
            ahead,
            behind,
            gains,
            sweep % 2 == 0,
            np.float32(overshoot),
            messages,
            support,
            change,
        )
        # The first sweep has not heard from the voxels ahead, however little it changed.
        if sweep and change.max() <= tolerance:
            break
    return support, changes[: sweep + 1]


@njit(fastmath=True, error_model="numpy", inline="always")
def _carried_on(old: np.float32, new: np.float32, overshoot: np.float32) -> np.float32:
    """Nearly new × (new / old) ** overshoot, but bounded, and with no power to compute."""
    total, step = new + old, overshoot * (new - old)
    return new * ((total + step) / (total - step))


@cached_njit(fastmath=True, error_model="numpy")
def _sweep(
    odds: Floats,
    ahead: Ints,
    behind: Ints,
    gains: Floats,
    forwards: bool,
    overshoot: np.float32,
    messages: Floats,
    support: Floats,
    change: Floats,
) -> None:
    """Visit every voxel once. An edge's message is stored with its earlier voxel."""
    _, voxels, lanes = odds.shape
    one = np.float32(1)
    first, second = np.empty(lanes, np.float32), np.empty(lanes, np.float32)
    for step in range(voxels):
        voxel = step if forwards else voxels - 1 - step
        for lane in range(lanes):
            first[lane] = second[lane] = one
        for direction in range(len(gains)):
            for owner in (voxel, np.int64(behind[voxel, direction])):
                if owner >= 0:
                    for lane in range(lanes):
                        first[lane] *= messages[direction, 0, owner, lane]
                        second[lane] *= messages[direction, 1, owner, lane]
        for lane in range(lanes):
            own1, own2 = odds[0, voxel, lane], odds[1, voxel, lane]
            was1, was2 = support[0, voxel, lane], support[1, voxel, lane]
            now1 = _carried_on(was1, first[lane], overshoot)
            now2 = _carried_on(was2, second[lane], overshoot)
            support[0, voxel, lane], support[1, voxel, lane] = now1, now2
            old1, old2, new1, new2 = own1 * was1, own2 * was2, own1 * now1, own2 * now2
            old0, new0 = one / (one + old1 + old2), one / (one + new1 + new2)
            first[lane], second[lane] = new1, new2
            moved1, moved2 = new1 * new0 - old1 * old0, new2 * new0 - old2 * old0
            change[lane] = max(change[lane], abs(moved1), abs(moved2), abs(moved1 + moved2))
        for direction in range(len(gains)):
            target = ahead[voxel, direction] if forwards else behind[voxel, direction]
            if target < 0:
                continue
            owner, gain = min(voxel, target), gains[direction]
            for lane in range(lanes):
                in1, in2 = messages[direction, 0, owner, lane], messages[direction, 1, owner, lane]
                # The belief without this edge's message, times in1 × in2 to save two divisions.
                rest0, rest1, rest2 = in1 * in2, first[lane] * in2, second[lane] * in1
                scale = one / (gain * rest0 + rest1 + rest2)
                messages[direction, 0, owner, lane] = (rest0 + gain * rest1 + rest2) * scale
                messages[direction, 1, owner, lane] = (rest0 + rest1 + gain * rest2) * scale
