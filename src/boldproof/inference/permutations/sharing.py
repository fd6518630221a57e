"""Which subjects saw the same order of trials, run by run.

Brains respond alike at the same moments of a run, whatever the labels. An order that happens to
fit that response lifts every subject who saw it, so they must all be relabelled in the same way.
Doing so is valid for any subjects, so a doubtful match errs on the safe side.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import scipy  # It loads `special` on first use, which most jobs never make.

from boldproof.core.design import RunDesign, as_randomised
from boldproof.core.runs import by_subject
from boldproof.inference.permutations import orders
from boldproof.inference.permutations.lineup import Lineup, by_appearance, number_slots
from boldproof.types import Floats, Ints

# The p-value at which a run joins an order that is already known to be shared.
JOINING_P = 0.002
# The search for inexact copies ends after this many runs without any, which keeps it linear.
MOST_VAIN_SEARCHES = 16

Followers = list[tuple[RunDesign, Floats]]
"""Runs in one order, with each block's position among those of the first."""


@dataclass(frozen=True)
class Place:
    """How one run follows an order that other subjects saw too."""

    order: str
    """The name of a run that stands for the order."""
    turn: str
    """Tells apart a subject's runs in this order, and is the same for their matches in others."""
    is_distinctive: bool
    """Whether chance would hardly give a subject this order twice."""
    slots: list[int] = field(default_factory=list)
    """Each block's place in the whole order. Empty if the run has all of it."""
    stand_ins: list[int] = field(default_factory=list)
    """For each place in the whole order, the run's block there or, failing that, one like it."""
    is_selective: bool = False
    """Whether the group's runs lack some classes more than others."""


def match_orders(designs: Sequence[RunDesign], is_classes: bool) -> dict[str, Place]:
    """The runs whose order another subject saw. Empty, if chance explains all that are alike."""
    subjects = by_subject(as_randomised(designs))
    ordered = {name: in_acquired_order(own, is_classes) for name, own in subjects.items()}
    sessions = {name: own for name, own in ordered.items() if own}
    if len(sessions) < 2:
        return {}
    runs = [run for own in sessions.values() for run in own]
    found, is_designed = _gather(runs, is_classes)
    if not (is_designed or _has_repeated_sessions(sessions.values())):
        return {}
    positions = _positions(sessions)
    places: dict[str, Place] = {}
    for followers in found:
        if len({run.subject for run, _ in followers}) > 1:
            places |= _place(followers, sessions, positions)
    if is_classes and _lack_is_selective(runs, places):
        return {run: replace(place, is_selective=True) for run, place in places.items()}
    return places


def find_cohorts(designs: Sequence[RunDesign], places: Mapping[str, Place]) -> dict[str, str]:
    """For each subject who shares an order, the first of all those who are linked with them."""
    cohorts: list[tuple[set[str], set[str]]] = []
    for subject, runs in by_subject(as_randomised(designs)).items():
        members, seen = {subject}, {places[run.run].order for run in runs if run.run in places}
        for others, theirs in [cohort for cohort in cohorts if cohort[1] & seen]:
            cohorts.remove((others, theirs))
            members, seen = members | others, seen | theirs
        cohorts.append((members, seen))
    return {name: min(members) for members, _ in cohorts if len(members) > 1 for name in members}


def is_in_time(designs: Sequence[RunDesign]) -> bool:
    """Whether a tidy order of labels, such as AABB or ABAB, is that in which they were acquired.

    Rows with no onsets are taken to be so if a condition keeps several on end, as volumes do. One
    row a condition is how tables are listed.
    """
    if not any(np.isnan(design.onsets).any() for design in designs):
        return True
    runs = [design.unmerged().true_values for design in designs if np.ptp(design.true_values)]
    return sum(map(len, runs)) >= 2 * sum(len(orders.turns(labels)) for labels in runs) > 0


def in_acquired_order(designs: list[RunDesign], is_classes: bool) -> list[RunDesign]:
    """Those of a subject's runs whose order is one of acquisition, not just of listing."""
    designs = [design for design in designs if len(design.true_values)]
    in_time = is_in_time(designs)

    def is_listed(labels: Floats) -> bool:
        is_by_class = is_classes and orders.is_one_after_another(labels)
        return not in_time and (is_by_class or orders.is_periodic([labels]))

    if varying := [design for design in designs if np.ptp(design.true_values)]:
        return [design for design in varying if not is_listed(design.block_labels)]
    labels = np.array([design.true_values[0] for design in designs])
    return designs if len(set(labels)) > 1 and not is_listed(labels) else []


def _is_fixed(labels: Floats) -> bool:
    """Whether the order is a rule, such as ABAB or AABB, that left only the names to chance."""
    is_in_stretches = orders.is_one_after_another(labels) and len(set(labels)) < len(labels)
    return is_in_stretches or orders.is_periodic([labels])


def _log_names(labels: Floats) -> float:
    return math.lgamma(len(np.unique(labels)) + 1)


def _log_choices(labels: Floats) -> float:
    """The log of the number of orders like this one that the experimenter could have drawn."""
    return _log_names(labels) if _is_fixed(labels) else orders.log_orders(labels)


def _signature(labels: Floats) -> tuple[bytes, float]:
    """What runs in one order have in common, and the log of the chance that two would."""
    # Where no label comes twice, any order is any other with the names swapped.
    if len(np.unique(labels)) == len(labels) > 3:
        return labels.tobytes(), -_log_choices(labels)
    return by_appearance(labels).tobytes(), min(_log_names(labels) - _log_choices(labels), 0)


def _is_beyond_chance(copies: int, among: int, log_chance: float) -> bool:
    """Whether any one of `among` draws would hardly have come up so many times."""
    return (
        among * scipy.special.bdtrc(copies - 2, among - 1, math.exp(log_chance))
        < orders.COINCIDENCE
    )


def _gather(runs: list[RunDesign], is_classes: bool) -> tuple[list[Followers], bool]:
    """The runs by their order, and whether any order has more subjects than chance explains."""
    signatures, log_chances = zip(*(_signature(run.block_labels) for run in runs), strict=True)
    kinds = np.unique([signature.hex() for signature in signatures], return_inverse=True)[1]
    subjects = np.array([run.subject for run in runs])
    copies = Counter(kind for kind, _ in set(zip(kinds, subjects, strict=True)))
    lineup, is_free = Lineup(runs, is_classes), np.ones(len(runs), bool)
    found, is_designed, searches = [], False, MOST_VAIN_SEARCHES
    for leader in sorted(range(len(runs)), key=lambda k: (-lineup.lengths[k], -copies[kinds[k]])):
        if not is_free[leader]:
            continue
        is_known = _is_beyond_chance(copies[kinds[leader]], len(runs), log_chances[leader])
        exact = is_free & (kinds == kinds[leader])
        followers = [
            (runs[k], np.arange(lineup.lengths[k], dtype=float)) for k in np.flatnonzero(exact)
        ]
        is_free &= ~exact
        if is_free.any() and log_chances[leader] < 0 and (is_known or searches):
            positions, p = lineup.align(leader)
            p[~is_free] = 1
            is_known |= _has_discovery(p[subjects != subjects[leader]])
            near = is_known & (p <= JOINING_P)
            followers += [(runs[k], positions[lineup.blocks(k)]) for k in np.flatnonzero(near)]
            is_free &= ~near
            searches -= not is_known
        found.append(followers)
        is_designed |= is_known
    return found, is_designed


def _has_discovery(p: Floats) -> bool:
    """Simes's test, at a rate that allows for every search that may be made."""
    rate = orders.COINCIDENCE / MOST_VAIN_SEARCHES
    return bool(np.any(np.sort(p) <= rate * np.arange(1, len(p) + 1) / len(p)))


def _has_repeated_sessions(sessions: Iterable[list[RunDesign]]) -> bool:
    """Runs may be too short to tell a shared order from chance, where whole sessions are not."""
    copies: Counter[tuple[bytes, float]] = Counter()
    for runs in sessions:
        labels = [run.block_labels for run in runs]
        if within := sum(map(_log_choices, labels)):
            copies[np.concatenate(labels).tobytes(), -within] += 1
        else:
            between = np.array([own[0] for own in labels])
            copies[between.tobytes(), -_log_choices(between)] += 1
    return any(_is_beyond_chance(n, copies.total(), chance) for (_, chance), n in copies.items())


def _positions(sessions: dict[str, list[RunDesign]]) -> dict[str, str]:
    """Each run's name without its subject, or its number if subjects name their runs unalike."""
    names = {
        run.run: re.sub(rf"^sub-({re.escape(subject)}|[^_]*)", "", run.run)
        for subject, runs in sessions.items()
        for run in runs
    }
    if len(set(names.values())) < 2 * max(map(len, sessions.values())):
        return names
    return {run.run: str(k) for runs in sessions.values() for k, run in enumerate(runs)}


def _place(
    followers: Followers, sessions: dict[str, list[RunDesign]], positions: dict[str, str]
) -> dict[str, Place]:
    leader, runs = followers[0][0], [run for run, _ in followers]
    labels, most_runs = leader.block_labels, max(map(len, sessions.values()))
    is_distinctive = not _is_fixed(labels) and orders.is_distinctive(labels, most_runs)
    # An order that nearly every run has, such as AB, does not say which run is which.
    is_everywhere = 2 * len(runs) > sum(len(sessions[name]) for name in by_subject(runs))
    slots = number_slots([own for _, own in followers])
    whole = np.full((len(runs), 1 + max(own.max() for own in slots)), np.nan)
    for row, run, own in zip(whole, runs, slots, strict=True):
        row[own] = run.block_labels
    witnesses = np.isnan(whole).argmin(axis=0)
    places, turns = {}, Counter[str]()
    for run, own in zip(runs, slots, strict=True):
        turns[run.subject] += 1
        turn = positions[run.run] if is_everywhere and not is_distinctive else turns[run.subject]
        is_whole = np.array_equal(own, np.arange(whole.shape[1]))
        gaps = () if is_whole else _fill(own, whole, witnesses)
        places[run.run] = Place(leader.run, str(turn), is_distinctive, *gaps)
    return places


def _fill(slots: Ints, whole: Floats, witnesses: Ints) -> tuple[list[int], list[int]]:
    """A lacking block's stand-in has the nearest label to it, in a run that has them both."""
    stand_ins = np.zeros(whole.shape[1], int)
    stand_ins[slots] = np.arange(len(slots))
    for gap in np.setdiff1d(np.arange(whole.shape[1]), slots):
        witness = whole[witnesses[gap]]
        stand_ins[gap] = np.nan_to_num(np.abs(witness[slots] - witness[gap]), nan=np.inf).argmin()
    return slots.tolist(), stand_ins.tolist()


def _lack_is_selective(runs: list[RunDesign], places: dict[str, Place]) -> bool:
    """Pearson's chi-squared test of the lacking blocks' classes against those of whole runs."""
    lacking, expected = np.zeros((2, 1 + int(max(run.true_values.max() for run in runs))))
    for run in runs:
        if (place := places.get(run.run)) and place.slots:
            whole = run.block_labels[place.stand_ins].astype(int)
            np.add.at(lacking, np.delete(whole, place.slots), 1)
            np.add.at(expected, whole, 1 - len(place.slots) / len(whole))
    excess = (lacking - expected)[expected > 0] ** 2 / expected[expected > 0]
    return bool(scipy.special.chdtrc(max(len(excess) - 1, 1), excess.sum()) < orders.COINCIDENCE)
