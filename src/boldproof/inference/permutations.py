"""The relabelled targets that a permutation test fits, beside the real ones."""

from collections.abc import Sequence

import numpy as np

from boldproof.inference.design import RunDesign
from boldproof.inference.nulls import Null, block_labels, choose_null
from boldproof.seeds import derive_seed
from boldproof.types import Floats, Ints

__all__ = ["Null", "choose_null", "relabel"]


def relabel(null: Null, designs: Sequence[RunDesign], n: int, seed: int) -> Floats:
    """Labellings × samples: the real targets, then `n` relabellings, or none without a scheme.

    A run's k-th relabelling depends only on `seed`, k and the run, so every fold and condition
    sees the same one.
    """
    donors = _draw_donors(null, n, seed)
    targets = []
    for design in designs:
        values = design.values[None]
        if null.scheme and n and len(design.values):
            block = np.unique(design.blocks, return_inverse=True)[1]
            if null.scheme == "exchange":
                labels = _exchanged(null, design, donors, n)
            else:
                rng = _generator(seed, null.twins.get(design.run, design.run))
                labels = WITHIN_RUNS[null.scheme](block_labels(design), n, rng)
            values = np.concatenate([values, _repeat_errors(labels[:, block], design, null)])
        elif null.scheme:
            values = values.repeat(1 + n, axis=0)
        targets.append(design.targets(values))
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

Donors = dict[str, tuple[list[list[float]], Ints]]


def _draw_donors(null: Null, n: int, seed: int) -> Donors:
    """For each run or subject: its pool's labels, and whose it takes in each relabelling."""
    donors: Donors = {}
    for pool in null.pools:
        names = sorted(pool)
        labels = [pool[name] for name in names]
        taken = _orders(len(names), n, _generator(seed, names[0]))
        donors |= {name: (labels, taken[:, place]) for place, name in enumerate(names)}
    return donors


def _exchanged(null: Null, design: RunDesign, donors: Donors, n: int) -> Floats:
    """Others' labels, stretched or squeezed to this run's number of blocks."""
    own = block_labels(design)
    name = design.subject if null.by_subject else design.run
    if name not in donors:
        return np.tile(own, (n, 1))
    pool, taken = donors[name]
    used, which = np.unique(taken, return_inverse=True)
    place = (np.arange(len(own)) + 0.5) / len(own)
    return np.array([np.take(pool[k], (place * len(pool[k])).astype(int)) for k in used])[which]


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
    matches = design.values[wrong, None] == design.true_values
    borrowed = relabelled[:, matches.argmax(axis=1)]
    relabelled[:, wrong] = np.where(matches.any(axis=1), borrowed, design.values[wrong])
    return relabelled
