"""Which samples a network trains on, and on what scale."""

import warnings
from dataclasses import dataclass

import numpy as np

from boldproof.decoding.splits import Split, split_samples
from boldproof.types import AnyArray, Floats, Ints

# Values summed at a time: few enough to stay in the cache, and to spare a copy of the data.
_BLOCK = 2**19


@dataclass(frozen=True)
class Scaling:
    """`(values - centre) * factor`, by column."""

    centre: Floats
    factor: Floats

    @classmethod
    def standardising(cls, values: Floats, rows: Ints) -> "Scaling":
        """Mean 0 and SD 1 over `rows`. A column that is constant there gets a factor of 0."""
        origin = values[rows[0]]
        total, squares = np.zeros((2, values.shape[1]))
        for block in np.array_split(rows, min(len(rows), len(rows) * len(origin) // _BLOCK + 1)):
            shifted = (values[block] - origin).astype(np.float64)
            total += shifted.sum(axis=0)
            squares += np.einsum("ij,ij->j", shifted, shifted)
        shift = total / len(rows)
        sd = np.sqrt(squares / len(rows) - shift**2)
        factor = np.divide(1, sd, out=np.zeros_like(sd), where=sd > np.finfo(values.dtype).tiny)
        return cls((origin + shift).astype(values.dtype), factor.astype(values.dtype))

    def __call__(self, values: Floats) -> Floats:
        scaled = values - self.centre
        scaled *= self.factor
        return scaled.astype(np.float32, copy=False)


def subsample(strata: Ints, size: int | None, rng: np.random.Generator) -> Ints:
    """At most `size` rows, in order, with each stratum in its share and none left out."""
    if size is None or len(strata) <= size:
        return np.arange(len(strata))
    priority = np.empty(len(strata))
    for stratum, count in enumerate(np.bincount(strata)):
        priority[strata == stratum] = rng.permutation(count) / count
    return np.sort(np.argsort(priority, kind="stable")[:size])


def validation_split(
    strata: Ints,
    fraction: float,
    groups: AnyArray | None,
    times: Floats | None,
    rng: np.random.Generator,
) -> Split:
    """Training rows with every class, and validation rows with as many classes as can be."""
    everything = np.arange(len(strata)), np.arange(0)
    if not fraction:
        return everything
    n_strata = len(np.unique(strata))
    splits = [
        (train, held_out)
        for train, held_out in split_samples(len(strata), round(1 / fraction), groups, times)
        if len(np.unique(strata[train])) == n_strata and len(train) > 1
    ]
    covered = np.array([len(np.unique(strata[held_out])) for _, held_out in splits])
    if covered.max(initial=0) < min(2, n_strata):
        warnings.warn(
            "No run or stretch of the training samples could be held out for early stopping with "
            "enough samples and classes on both sides, so the network trained for `max_epochs`. "
            "Set `validation_fraction: 0` to accept that.",
            stacklevel=2,
        )
        return everything
    return splits[rng.choice(np.flatnonzero(covered == covered.max()))]


def balancing_weights(strata: Ints) -> Floats:
    """Weights of mean 1 under which every stratum counts equally."""
    _, index, counts = np.unique(strata, return_inverse=True, return_counts=True)
    return (len(strata) / len(counts) / counts[index]).astype(np.float32)
