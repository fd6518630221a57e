"""Marks by which a decoder knows the data that it was trained on, under any name or mask.

A mark is a row of bits. Each bit is the sign of one contrast between four distant voxels, and no
voxel enters two bits, so a mark is far too little to give an image back.
"""

import hashlib
import math
from collections.abc import Collection, Sequence

import numpy as np

from boldproof.core.design import RunDesign
from boldproof.inference.permutations.orders import log_orders
from boldproof.names import digest
from boldproof.prepare.quality.scan_noise import find_copies, unit_length, voxel_noise
from boldproof.types import AnyArray, Bools, Floats, Ints

MOST_BITS, FEWEST_BITS = 512, 64
CLEAR_LEAD = 0.5
"""A copy's mark correlates with its original's by this much more than other training marks do."""
FEWEST_VALUES = 20
"""Samples of fewer different whole numbers, such as lesion masks, can be equal by chance."""
AT_ONCE = 256
COINCIDENCE = 1e-3


def mark_samples(X: Floats) -> Bools:
    return _contrasts(X) > 0


def mark_run(signal: Floats, voxels: Bools) -> Bools:
    """One row a volume, from its fast noise, which neither a task nor a head shares."""
    return mark_samples(voxel_noise(signal, voxels))


def digest_samples(X: Floats) -> AnyArray:
    """Eight bytes a sample, for those that have too few features to be marked."""
    hashes = (hashlib.sha256(row.astype("<f4").tobytes()).digest()[:8] for row in X)
    return np.frombuffer(b"".join(hashes), "<u8")


def digest_order(design: RunDesign) -> str:
    return digest(design.block_labels.astype("<f4").tobytes())


def find_trained_samples(X: Floats, marks: Bools, digests: AnyArray) -> Bools:
    """Which samples were trained on. `X` is NaN where they lack a voxel."""
    is_copy = np.isin(digest_samples(X), digests)
    for row in np.flatnonzero(is_copy):
        is_copy[row] = (X[row] % 1).any() or len(np.unique(X[row])) >= FEWEST_VALUES
    contrasts = _contrasts(X)
    usable = np.isfinite(contrasts.sum(axis=0))
    if usable.sum() < FEWEST_BITS or marks.shape[1] != len(usable):
        return is_copy
    # What all the training samples share, such as their anatomy, tells nothing.
    usual = marks[:, usable].mean(axis=0, dtype=np.float32)
    old, new = (
        unit_length(marks[:, usable] - usual),
        unit_length((contrasts[:, usable] > 0) - usual),
    )

    def nearest(rows: Ints) -> Floats:
        others = old[rows] @ old.T
        others[np.arange(len(rows)), rows] = 0
        return others.max(axis=1)

    # Where training samples come close to each other, a new one may come as close by chance.
    usually = np.median(nearest(np.arange(0, len(old), 1 + len(old) // AT_ONCE)))
    for rows in (slice(start, start + AT_ONCE) for start in range(0, len(new), AT_ONCE)):
        likeness = new[rows] @ old.T
        bar = np.maximum(nearest(likeness.argmax(axis=1)), usually) + CLEAR_LEAD
        is_copy[rows] |= likeness.max(axis=1) > bar
    return is_copy


def is_trained_run(signal: Floats, voxels: Bools, marks: Sequence[Bools]) -> bool:
    """Whether it shares its noise with a training run, however it was cut, scaled or smoothed."""
    own = unit_length(_contrasts(voxel_noise(signal, voxels)))
    old = [unit_length(mark - 0.5) for mark in marks if mark.shape[1] == own.shape[1] > 0]
    return any(find_copies([*old, own], first_new=len(old)))


def repeats_orders(designs: Sequence[RunDesign], orders: Collection[str]) -> bool:
    """Whether most of the runs had their labels in an order of the training runs, beyond chance."""
    repeated = [design for design in designs if digest_order(design) in orders]
    log_chance = math.log(math.comb(len(designs), len(repeated)))
    for labels in (design.block_labels for design in repeated):
        log_chance += min(0, math.log(len(orders)) - log_orders(labels))
    return 2 * len(repeated) >= len(designs) and log_chance < math.log(COINCIDENCE)


def _contrasts(X: Floats) -> Floats:
    n_bits = min(MOST_BITS, X.shape[1] // 4)
    a, b, c, d = np.linspace(0, X.shape[1] - 1, 4 * n_bits).round().astype(int).reshape(4, -1)
    return (X[:, a] - X[:, b]) + (X[:, c] - X[:, d])
