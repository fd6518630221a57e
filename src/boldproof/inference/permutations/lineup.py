"""Which runs follow another's order of trials, though either may lack some, and trial by trial how.

Runs are laid side by side in three ways: by their trials' onsets, by their rows in the events
table, and as one sequence with gaps. A run follows the leader if, in one of these, their labels go
together far better than by chance. They need not be equal: the classes may have swapped names, or
two subjects may have rated the same pictures much alike.
"""

import math
from collections.abc import Sequence

import numpy as np
import scipy  # It loads `special` on first use, which most jobs never make.

from boldproof.core.design import RunDesign
from boldproof.inference.permutations import orders
from boldproof.types import Bools, Floats, Ints

# Two trials are at one moment if they are within this share of the usual wait between trials.
NEAR = 0.25
# Blocks that the leader lacks are one and the same if their positions differ by less than this.
SAME_POSITION = 0.05


class Lineup:
    """The blocks of many runs in one row, so that all can be compared with a leader at once."""

    def __init__(self, designs: Sequence[RunDesign], is_classes: bool) -> None:
        labels = [design.block_labels for design in designs]
        self.is_classes = is_classes
        self.lengths = np.array([len(own) for own in labels])
        self.starts = np.cumsum(self.lengths) - self.lengths
        self.run = np.repeat(np.arange(len(designs)), self.lengths)
        self.labels = np.concatenate([by_appearance(own) if is_classes else own for own in labels])
        self.log_orders = np.array([orders.log_orders(own) for own in labels])
        self.onsets = np.concatenate([design.onsets[design.block_starts] for design in designs])
        self.rows = np.concatenate([_logged_rows(design) for design in designs])

    def blocks(self, run: int | np.integer) -> slice:
        return slice(self.starts[run], self.starts[run] + self.lengths[run])

    def align(self, leader: int) -> tuple[Floats, Floats]:
        """Each block's position among the leader's, and each run's p-value for following it.

        A position is a whole number, unless the leader lacks the block.
        """
        own = self.blocks(leader)
        labels = self.labels[own]
        # Labels that are like their neighbours agree more often by chance (Bartlett, 1935).
        likeness = min(orders.neighbour_likeness(labels, self.is_classes) ** 2, 0.99)
        redundancy = (1 + likeness) / (1 - likeness)
        positions = np.zeros(len(self.run))
        best, is_settled = np.ones(len(self.lengths)), np.zeros(len(self.lengths), bool)

        def consider(way: Floats, p: Floats) -> None:
            positions[:] = np.where(((p < best) & ~is_settled)[self.run], way, positions)
            np.minimum(best, p, out=best)

        ways = [_locate(moments, moments[own]) for moments in (self.rows, self.onsets)]
        tests = [self._association(labels, way, redundancy) for way in ways]
        for way, (p, _) in zip(ways, tests, strict=True):
            consider(way, p)
        # Where the labels alone must show the gaps, their place in a streak is a guess.
        for p, is_perfect in tests:
            is_settled |= is_perfect & (p == best) & (p < orders.COINCIDENCE)
        is_two = self.is_classes and labels.max() == 1
        for names in (labels, 1 - labels) if is_two else (labels,):
            way, log_chance = self._embed(names)
            consider(way, np.exp(log_chance / redundancy))
        return positions, best

    def _association(
        self, labels: Floats, positions: Floats, redundancy: float
    ) -> tuple[Floats, Bools]:
        """Per run, the p-value of Pearson's chi-squared or r, and whether the match is perfect."""
        paired = np.isin(positions, np.arange(len(labels)))
        run, own = self.run[paired], self.labels[paired]
        theirs = labels[positions[paired].astype(int)]

        def total(values: Floats | None = None) -> Floats:
            return np.bincount(run, values, len(self.lengths)).astype(float)

        n = total()
        if self.is_classes:
            k = self.labels.max() + 1
            row, column = run * k + theirs, run * k + own
            strength = total(_tally(row * k + own) / (_tally(row) * _tally(column))) - 1
            most = total(1 / _tally(row)) - 1
            freedom = most * (total(1 / _tally(column)) - 1)
        else:
            x, y = (v - (total(v) / np.maximum(n, 1))[run] for v in (theirs, own))
            strength = total(x * y) ** 2 / np.maximum(total(x * x) * total(y * y), 1e-300)
            most = freedom = np.ones(len(n))
        p = scipy.special.chdtrc(np.maximum(freedom, 1), np.maximum(n * strength, 0) / redundancy)
        return p, np.isclose(strength, most)

    def _embed(self, labels: Floats) -> tuple[Floats, Floats]:
        """Each run as `labels` with some left out, and the log of the chance that it would fit."""
        positions, found = np.zeros(len(self.run)), np.zeros(len(self.lengths), int)
        for place, label in enumerate(labels):
            waiting = self.starts + np.minimum(found, self.lengths - 1)
            fits = (found < self.lengths) & (self.labels[waiting] == label)
            positions[waiting[fits]] = place
            found += fits
        n = len(labels)
        log_ways = -np.log(n + 1) - scipy.special.betaln(found + 1, n - found + 1)  # n choose found
        log_names = math.lgamma(labels.max() + 2) if self.is_classes else 0
        log_chance = np.minimum(log_ways + log_names - self.log_orders, 0)
        return positions, np.where(found == self.lengths, log_chance, 0)


def by_appearance(labels: Floats) -> Floats:
    """The labels numbered as they first appear, which a swap of their names does not change."""
    _, first, index = np.unique(labels, return_index=True, return_inverse=True)
    return first.argsort().argsort()[index].astype(float)


def number_slots(positions: Sequence[Floats]) -> list[Ints]:
    """For each run, its blocks' places in the whole order, which holds those of all the runs."""
    seen = np.unique(np.concatenate(positions))
    is_leaders = np.isin(seen, positions[0])
    is_new = (np.diff(seen) > SAME_POSITION) | is_leaders[1:] | is_leaders[:-1]
    slots = np.r_[0, np.cumsum(is_new)]
    return [slots[np.searchsorted(seen, own)] for own in positions]


def _logged_rows(design: RunDesign) -> Floats:
    rows = np.arange(len(design.values)) if design.rows is None else design.rows
    return rows[design.block_starts].astype(float)


def _locate(moments: Floats, leaders: Floats) -> Floats:
    """The position of each moment among the leader's, which ascend. NaN if either has no time."""
    wait, n = np.median(np.diff(leaders)), len(leaders)
    if not wait > 0:
        return np.full(len(moments), np.nan)
    nearest = np.searchsorted((leaders[1:] + leaders[:-1]) / 2, moments)
    beyond = (moments - moments.clip(leaders[0], leaders[-1])) / wait
    between = np.interp(moments, leaders, np.arange(n)) + beyond
    return np.where(np.abs(leaders[nearest] - moments) <= NEAR * wait, nearest, between)


def _tally(codes: Floats) -> Ints:
    """How often each element occurs."""
    _, index, counts = np.unique(codes, return_inverse=True, return_counts=True)
    return counts[index]
