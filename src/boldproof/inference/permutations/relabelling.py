"""The relabelled targets that a permutation test fits, beside the real ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from boldproof.core.design import RunDesign, sample_targets
from boldproof.inference.permutations.lineup import by_appearance
from boldproof.inference.permutations.nulls import Null
from boldproof.seeds import derive_seed
from boldproof.types import Floats, Ints


def relabel(
    null: Null, designs: Sequence[RunDesign], n: int, seed: int, *, for_scores: bool = True
) -> Floats:
    """Labellings × samples: the real targets, then `n` relabellings, or none without a scheme.

    A run's k-th relabelling depends only on `seed`, k and the run, so every fold and condition
    sees the same one. Runs that share an order move their labels alike, in whichever subject.
    A group's map needs them exactly alike, and no class counts: it turns `for_scores` off.
    """
    if null.scheme is None:
        return sample_targets(designs)[None]
    nulls = null.sides or {"": null}
    donors = {side: _draw_donors(own, n, seed) for side, own in nulls.items() if not own.swaps}
    swapped = {side: _draw_swaps(own, n, seed) for side, own in nulls.items() if own.swaps}
    targets, revalued = [], _old_and_new([design for design in designs if design.is_revalued])
    for design in designs:
        values, trials = np.empty((n, len(design.values))), design.roles.by_side(len(design.values))
        for side, part in design.by_side().items() if len(design.values) else ():
            own = nulls[side]
            if own.swaps:
                values[:, trials[side]] = swapped[side][:, own.units[part.run]]
                continue
            if own.by_value:  # Trial by trial, since a block may hold several values.
                held = (donors[side][value] for value in part.roles.held)
                values[:, trials[side]] = np.transpose([one.labels[one.starts] for one in held])
                continue
            source = part.unmerged() if own.classes else part
            if own.scheme == "exchange":
                labels = _from_donors(own, source, n, donors[side])
            else:
                labels = _within_run(own, source, n, seed, for_scores)
            labels = np.take(own.classes, labels.astype(int)) if own.classes else labels
            values[:, trials[side]] = labels[:, np.unique(part.blocks, return_inverse=True)[1]]
        if design.is_revalued and len(design.values):
            spoilt: Floats = np.interp(values, *revalued)
        else:
            spoilt = _repeat_errors(values, design, null)
        targets.append(design.targets(np.vstack([design.values, spoilt])))
    return np.concatenate(targets, axis=1)


def relabel_each(null: Null, designs: Sequence[RunDesign], n: int, seed: int) -> Floats:
    """The real targets, then `n` relabellings by each of the null's `kinds` in turn."""
    first, *others = (relabel(kind, designs, n, seed) for kind in null.kinds)
    return np.vstack([first, *(other[1:] for other in others)])


def _draw_swaps(null: Null, n: int, seed: int) -> Floats:
    """All runs are drawn, whichever of them a condition has left."""
    assert null.swaps
    return null.swaps.draw(n, derive_seed(seed, "relabel", min(null.units)))


def _within_run(null: Null, design: RunDesign, n: int, seed: int, for_scores: bool) -> Floats:
    """A run that lacks some of a shared order is relabelled as if whole, and then cut down."""
    move, own = WITHIN_RUNS[str(null.scheme)], design.block_labels
    rng = _generator(seed, _stream(null, null.twins.get(design.run, design.run)))
    place = null.shared.get(design.run)
    if place is None or len(place.slots) != len(own):
        return move(own, n, rng)
    labels = move(own[place.stand_ins], n, rng)[:, place.slots]
    if not (for_scores and place.is_selective and null.scheme == "shuffle"):
        return labels
    # A commoner class raises some scores, so the fewest changes give the run its own counts back.
    ties = _generator(seed, design.run, "ties").random(labels.shape)
    return np.sort(own)[np.lexsort((ties, labels)).argsort(axis=1)]


def _stream(null: Null, name: str) -> str:
    """What a run's random numbers are named after."""
    if (place := null.shared.get(name)) is None:
        return name
    is_one_draw = place.is_distinctive and null.scheme in ("shuffle", "rotate")
    return place.order if is_one_draw else f"{place.order} {place.turn}"


def _generator(seed: int, *names: str) -> np.random.Generator:
    return np.random.default_rng(derive_seed(seed, "relabel", *names))


def _orders(size: int, n: int, rng: np.random.Generator) -> Ints:
    """`n` random orders. Each row takes the same random numbers however many rows follow."""
    return rng.random((n, size)).argsort(axis=1)


def _shuffled(labels: Floats, n: int, rng: np.random.Generator) -> Floats:
    return labels[_orders(len(labels), n, rng)]


def _rotated(labels: Floats, n: int, rng: np.random.Generator) -> Floats:
    shifts = (rng.random((n, 1)) * len(labels)).astype(int)
    return labels[(np.arange(len(labels)) + shifts) % len(labels)]


def _renamed(labels: Floats, n: int, rng: np.random.Generator) -> Floats:
    index = by_appearance(labels).astype(int)
    return _shuffled(labels[np.unique(index, return_index=True)[1]], n, rng)[:, index]


WITHIN_RUNS = {"shuffle": _shuffled, "rotate": _rotated, "rename": _renamed}


class _Donors(NamedTuple):
    """Whose labels one run or subject takes in each relabelling, as spans of `labels`."""

    labels: Floats
    starts: Ints
    lengths: Ints


def _draw_donors(null: Null, n: int, seed: int) -> dict[str, _Donors]:
    donors = {}
    for pool in null.pools:
        names = sorted(pool)
        labels = np.concatenate([pool[name] for name in names])
        lengths = np.array([len(pool[name]) for name in names])
        starts = np.cumsum(lengths) - lengths
        # Takers and givers queue up by numbers of their own, so that pools with the same orders
        # exchange alike, in whatever sequence their runs came.
        numbers = [_generator(seed, _stream(null, name)).random((n, 2)) for name in names]
        takers, givers = np.argsort(numbers, axis=0, kind="stable").T
        orders = np.take_along_axis(givers, takers.argsort(axis=1), axis=1)
        for name, taken in zip(names, orders.T, strict=True):
            donors[name] = _Donors(labels, starts[taken], lengths[taken])
    return donors


def _from_donors(null: Null, design: RunDesign, n: int, donors: dict[str, _Donors]) -> Floats:
    name = design.subject if null.by_subject else design.run
    return _exchanged(design.block_labels, n, donors.get(name))


def _exchanged(own: Floats, n: int, donors: _Donors | None) -> Floats:
    """Others' labels, stretched or squeezed to this run's number of blocks."""
    if donors is None:
        return np.tile(own, (n, 1))
    place = (np.arange(len(own)) + 0.5) / len(own)
    return donors.labels[donors.starts[:, None] + np.outer(donors.lengths, place).astype(int)]


def _old_and_new(designs: Sequence[RunDesign]) -> tuple[Floats, Floats]:
    """The true values in order, and what each became. A relabelled trial takes that along."""
    old, first = np.unique([v for d in designs for v in d.true_values], return_index=True)
    return old, np.array([value for design in designs for value in design.values])[first]


def _repeat_errors(relabelled: Floats, design: RunDesign, null: Null) -> Floats:
    """Spoil the relabelled trials as the real ones were spoilt.

    A wrong class moves on by as many classes. A wrong value that is another trial's becomes that
    trial's new value, and any other stays as it is.
    """
    wrong = np.flatnonzero(design.values != design.true_values)
    if not len(wrong):
        return relabelled
    if null.n_classes:
        return (relabelled + design.values - design.true_values) % null.n_classes
    names, first = np.unique(design.true_values, return_index=True)
    source = first[np.searchsorted(names, design.values[wrong]) % len(names)]
    is_borrowed = design.true_values[source] == design.values[wrong]
    relabelled[:, wrong] = np.where(is_borrowed, relabelled[:, source], design.values[wrong])
    return relabelled
