"""Which relabellings of a study are as likely as its real labels, if the brain ignores them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from boldproof.core.design import RunDesign
from boldproof.inference.permutations import counting, orders
from boldproof.inference.permutations.counting import Pool
from boldproof.inference.permutations.sharing import Place, is_in_time, match_orders
from boldproof.inference.permutations.swaps import Swaps
from boldproof.types import Floats

Scheme = Literal["shuffle", "rotate", "rename", "exchange"]

# With fewer, no result could reach p = 0.05.
FEWEST_RELABELLINGS = 20


@dataclass(frozen=True)
class Null:
    """How to relabel one subject or group."""

    scheme: Scheme | None
    """None where no permutation test is valid."""
    description: str
    """For the methods text: what was permuted or, without a scheme, why there is no p-value."""
    distinct: int = 1
    """Relabellings that differ by more than the classes' names, counted up to a billion."""
    n_classes: int = 0
    twins: dict[str, str] = field(default_factory=dict)
    """Runs that repeat an earlier run's order, and so repeat its relabellings."""
    pools: list[Pool] = field(default_factory=list)
    """Who exchanges labels with whom."""
    drifts: bool = False
    """Whether the target follows time in a run, and so goes with whatever else does."""
    by_subject: bool = False
    """Whether `pools` name subjects."""
    shared: dict[str, Place] = field(default_factory=dict)
    """Runs whose order other subjects saw too, and which are relabelled as theirs are."""
    by_value: bool = False
    """Whether `pools` name values of `cv.hold_out`."""
    classes: list[float] = field(default_factory=list)
    """If conditions are relabelled and then merged, the class of each."""
    sides: dict[str, "Null"] = field(default_factory=dict)
    """In cross-decoding, the null by which each side is relabelled."""
    also: "Null | None" = None
    """A second null that a result must pass too."""
    swaps: Swaps | None = None
    """With covariates, these take the place of `scheme`'s own moves."""
    units: dict[str, list[int]] = field(default_factory=dict)
    """For each run, each trial's place in `swaps`."""
    ignores_covariates: bool = False
    """Whether the design left no way to keep the target's relation to them."""
    plain: "Null | None" = None
    """With covariates, the null that ignores them."""

    @property
    def unconditional(self) -> "Null":
        """For the control decoder, which is there to show what the covariates predict."""
        return self.plain or self

    @property
    def kinds(self) -> list["Null"]:
        return [self, self.also] if self.also else [self]


def null_of_orders(
    designs: Sequence[RunDesign], is_classes: bool, shared: Mapping[str, Place] | None
) -> Null:
    """The null that the order of these runs' labels calls for. Each run has trials."""
    n_classes = int(max(d.true_values.max() for d in designs)) + 1 if is_classes else 0
    if across := match_orders(designs, is_classes):
        null = _across_subjects(designs, across, n_classes)
    else:
        own = {d.run: shared[d.run] for d in designs if shared and d.run in shared}
        null = replace(_choose(designs, n_classes, own), shared=own)
    return if_enough(replace(null, n_classes=n_classes))


def if_enough(null: Null) -> Null:
    """`null`, unless it has too few relabellings for a test."""
    if null.scheme and null.distinct < FEWEST_RELABELLINGS:
        more = "values of cv.hold_out" if null.by_value else "runs or subjects"
        relabellings = "relabellings" if null.distinct > 1 else "relabelling"
        return Null(
            None,
            f"There is no p-value: this design has only {null.distinct} distinct "
            f"{relabellings}, and p = 0.05 needs {FEWEST_RELABELLINGS}. "
            f"More {more} would give more. With enough of them, the method would read: "
            f"“{null.description}”",
            null.distinct,
        )
    return null


def _choose(designs: Sequence[RunDesign], n_classes: int, shared: dict[str, Place]) -> Null:
    is_timed = not any(np.isnan(design.onsets).any() for design in designs)
    if varying := _varying(designs):
        # An order is judged whole, so that those who miss a few trials get the same scheme.
        for run in varying.keys() & shared.keys():
            varying[run] = varying[run][shared[run].stand_ins or slice(None)]
        return _within_runs(designs, varying, n_classes, is_timed)
    return _between_runs(designs, n_classes, is_timed)


def _varying(designs: Sequence[RunDesign]) -> dict[str, Floats]:
    return {d.run: d.block_labels for d in designs if np.ptp(d.true_values)}


def _across_subjects(
    designs: Sequence[RunDesign], shared: dict[str, Place], n_classes: int
) -> Null:
    """One decoder for subjects who share orders. Each order was drawn once, so it counts once."""
    drawn: dict[object, RunDesign] = {}
    for design in designs:
        if place := shared.get(design.run):
            # To one decoder, AB and BA are two orders: that is what counterbalancing is for.
            first = "" if place.is_distinctive else f" {design.true_values[0]:g}"
            place = shared[design.run] = replace(place, turn=place.turn + first)
        drawn.setdefault((place.order, place.turn) if place else design.run, design)
    null = _choose(list(drawn.values()), n_classes, shared)
    if null.scheme is None:
        return null
    if null.scheme == "exchange":
        labels = _varying(designs) or {d.run: d.true_values[:1] for d in designs}
        null = replace(null, pools=_pools(designs, labels), by_subject=False)
    alike = "Subjects who saw the same order were relabelled alike."
    return replace(null, description=f"{null.description} {alike}", shared=shared)


def _within_runs(
    designs: Sequence[RunDesign], varying: dict[str, Floats], n_classes: int, is_timed: bool
) -> Null:
    runs, is_classes = list(varying.values()), n_classes > 0
    units = _name_units(designs, is_timed)
    if all(_follows_time(labels, n_classes) for labels in runs):
        turns = [orders.turns(labels) for labels in runs]
        if is_in_time(designs) and (len(runs) == 1 or orders.is_same_everywhere(turns)):
            return _confounded_with_time(is_classes, is_timed)
        if is_classes:
            return _one_after_another(designs, varying, n_classes, units, is_timed)

    twins = find_twins(varying)
    originals = [labels for run, labels in varying.items() if run not in twins]
    is_fixed = orders.is_periodic(runs) or (orders.is_same_everywhere(runs) and not twins)
    # Rows with no time that take the classes in turn were listed so, not acquired so.
    if is_fixed and is_classes and units == "samples":
        return _shuffle(runs, {}, n_classes, units)
    if is_fixed and is_classes and all(map(orders.is_balanced, runs)):
        return _rename(runs, {})
    if is_fixed:
        return _rotate(runs, {}, units, "followed a fixed order")
    if orders.is_drifting(originals, is_classes):
        return _exchange_sequences(designs, n_classes, "The target drifts slowly")
    if orders.is_dependent(originals, is_classes):
        return _rotate(originals, twins, units, "depended on their neighbours")
    return _shuffle(originals, twins, n_classes, units)


def _name_units(designs: Sequence[RunDesign], is_timed: bool) -> str:
    """What is relabelled as a whole, in the words of the methods text."""
    if any(len(set(design.blocks)) < len(design.blocks) for design in designs):
        return "blocks"
    return "trials or blocks" if is_timed else "samples"


def _confounded_with_time(is_classes: bool, is_timed: bool) -> Null:
    what, one = ("classes", "a class") if is_classes else ("target's values", "the target")
    description = (
        f"There is no p-value: the {what} come one after the other, in the same order in every "
        f"run, so {one} cannot be told from time in the run (drift, fatigue, settling). "
        "That needs runs in balanced orders."
    )
    listed = (
        " If the rows were merely sorted so, put them back in the order of the scan or, for "
        "independent samples, set “ordered” to false."
    )
    return Null(None, description if is_timed else description + listed)


def _one_after_another(
    designs: Sequence[RunDesign],
    varying: dict[str, Floats],
    n_classes: int,
    units: str,
    is_timed: bool,
) -> Null:
    """Each class is one stretch of its run, so only the order of the stretches was free."""
    runs = list(varying.values())
    turns, in_time = list(map(orders.turns, runs)), is_in_time(designs)
    if in_time and orders.is_trending(turns, is_classes=True):
        return _exchange_sequences(designs, n_classes, "Some classes tend to come early")
    twins = find_twins(dict(zip(varying, turns, strict=True))) if in_time else {}
    originals = [turn for run, turn in zip(varying, turns, strict=True) if run not in twins]
    if all(len(turn) == len(labels) for turn, labels in zip(turns, runs, strict=True)):
        null = _shuffle(originals, twins, n_classes, units)
    else:
        null = _rename(originals, twins)
    if units == "blocks" and not is_timed:
        hint = " Neighbouring rows of one class count as a block unless “ordered” is false."
        return replace(null, description=null.description + hint)
    return null


def find_twins(runs: dict[str, Floats]) -> dict[str, str]:
    """Runs with the same order as an earlier one, where chance would hardly have repeated it."""
    first: dict[bytes, str] = {}
    twins = {}
    for run, labels in runs.items():
        original = first.setdefault(labels.tobytes(), run)
        if original != run and orders.is_distinctive(labels, len(runs)):
            twins[run] = original
    return twins


def _shuffle(runs: list[Floats], twins: dict[str, str], n_classes: int, units: str) -> Null:
    description = f"The labels of whole {units} were shuffled within each run{_alike(twins)}."
    return Null("shuffle", description, counting.count_shuffles(runs, n_classes), twins=twins)


def _rotate(runs: list[Floats], twins: dict[str, str], units: str, why: str) -> Null:
    description = (
        f"The labels of {units} {why}, so each run's sequence was kept and rotated by a random "
        f"amount{_alike(twins)}."
    )
    return Null("rotate", description, counting.count_rotations(runs), twins=twins)


def _rename(runs: list[Floats], twins: dict[str, str]) -> Null:
    description = (
        "The classes were not shuffled in time, so each run kept its order and its classes "
        "swapped names at random. This cannot tell a class from whatever else happens at the "
        "same moments of every run."
    )
    return Null("rename", description, counting.count_renamings(runs), twins=twins)


def _exchange_sequences(designs: Sequence[RunDesign], n_classes: int, why: str) -> Null:
    pools = _pools(designs, _varying(designs))
    description = (
        f"{why}, which no shuffle within a run preserves, so whole runs exchanged their "
        "sequences of labels."
    )
    count = counting.count_exchanges(pools, n_classes)
    return Null("exchange", description, count, pools=pools, drifts=True)


def _between_runs(designs: Sequence[RunDesign], n_classes: int, is_timed: bool) -> Null:
    """The label never changes within a run."""
    pools = _by_subject(designs, {d.run: [float(d.true_values[0])] for d in designs})
    sessions = [np.ravel(list(pool.values())) for pool in pools]
    varying = [labels for labels in sessions if np.ptp(labels)]
    if not varying:
        pools = [{d.subject: [float(d.true_values[0])] for d in designs}]
        description = "Each subject has one label, and the labels were shuffled among subjects."
        count = counting.count_exchanges(pools, n_classes)
        return Null("exchange", description, count, pools=pools, by_subject=True)
    is_alike = len(varying) == 1 or orders.is_same_everywhere(varying)
    if is_timed and is_alike and all(_follows_time(labels, n_classes) for labels in varying):
        return Null(
            None,
            "There is no p-value: each run has one label, and the labels follow the order of the "
            "runs, so they cannot be told from time in the session.",
        )
    description = "Each run has one label, and the labels were shuffled among a subject's runs."
    return Null("exchange", description, counting.count_exchanges(pools, n_classes), pools=pools)


def _follows_time(labels: Floats, n_classes: int) -> bool:
    if n_classes:
        return orders.is_one_after_another(labels)
    return bool(np.all(np.diff(labels) >= 0) or np.all(np.diff(labels) <= 0))


def _pools(designs: Sequence[RunDesign], labels: dict[str, Floats]) -> list[Pool]:
    """Each subject's runs or, where no subject has two, all of them."""
    everyone = {run: own.tolist() for run, own in labels.items()}
    pools = _by_subject(designs, everyone)
    return [everyone] if all(len(pool) == 1 for pool in pools) else pools


def _by_subject(designs: Sequence[RunDesign], labels: dict[str, list[float]]) -> list[Pool]:
    pools: dict[str, Pool] = defaultdict(dict)
    for design in designs:
        if design.run in labels:
            pools[design.subject][design.run] = labels[design.run]
    return list(pools.values())


def _alike(twins: dict[str, str]) -> str:
    return ", alike in runs that shared an order" if twins else ""
