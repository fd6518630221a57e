"""The relabelled targets that a permutation test fits, beside the real ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from boldproof.inference.design import RunDesign
from boldproof.inference.permutations.nulls import Null, block_labels
from boldproof.seeds import derive_seed
from boldproof.types import Floats, Ints


def relabel(null: Null, designs: Sequence[RunDesign], n: int, seed: int) -> Floats:
    """Labellings × samples: the real targets, then `n` relabellings, or none without a scheme.

    A run's k-th relabelling depends only on `seed`, k and the run, so every fold and condition
    sees the same one.
    """
    if null.scheme is None:
        return np.concatenate([design.targets(design.values) for design in designs])[None]
    donors = _draw_donors(null, n, seed)
    targets = []
    for design in designs:
        own = block_labels(design)
        if null.scheme == "exchange":
            name = design.subject if null.by_subject else design.run
            labels = _exchanged(own, n, donors.get(name))
        else:
            rng = _generator(seed, null.twins.get(design.run, design.run))
            labels = WITHIN_RUNS[null.scheme](own, n, rng)
        values = labels[:, np.unique(design.blocks, return_inverse=True)[1]]
        spoilt = _repeat_errors(values, design, null)
        targets.append(design.targets(np.vstack([design.values, spoilt])))
    return np.concatenate(targets, axis=1)


def _generator(seed: int, name: str) -> np.random.Generator:
    return np.random.default_rng(derive_seed(seed, "relabel", name))


def _orders(size: int, n: int, rng: np.random.Generator) -> Ints:
    """`n` random orders. Each row takes the same random numbers however many rows follow."""
    return rng.random((n, size)).argsort(axis=1)


def _shuffled(labels: Floats, n: int, rng: np.random.Generator) -> Floats:
    return labels[_orders(len(labels), n, rng)]


def _rotated(labels: Floats, n: int, rng: np.random.Generator) -> Floats:
    shifts = (rng.random((n, 1)) * len(labels)).astype(int)
    return labels[(np.arange(len(labels)) + shifts) % len(labels)]


def _renamed(labels: Floats, n: int, rng: np.random.Generator) -> Floats:
    names, index = np.unique(labels, return_inverse=True)
    return _shuffled(names, n, rng)[:, index]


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
        orders = _orders(len(names), n, _generator(seed, names[0]))
        for name, taken in zip(names, orders.T, strict=True):
            donors[name] = _Donors(labels, starts[taken], lengths[taken])
    return donors


def _exchanged(own: Floats, n: int, donors: _Donors | None) -> Floats:
    """Others' labels, stretched or squeezed to this run's number of blocks."""
    if donors is None:
        return np.tile(own, (n, 1))
    place = (np.arange(len(own)) + 0.5) / len(own)
    return donors.labels[donors.starts[:, None] + np.outer(donors.lengths, place).astype(int)]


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
