"""Which samples a network trains on, and on what scale."""

import warnings
from dataclasses import dataclass

import numpy as np

from boldproof.decoding.splits import Split, split_samples
from boldproof.types import AnyArray, Floats, Ints


@dataclass(frozen=True)
class Scaling:
    """`(values - centre) * factor`, by column."""

    centre: Floats
    factor: Floats

    @classmethod
    def standardising(cls, values: Floats) -> "Scaling":
        """A constant column gets a factor of 0: nothing was learnt about it, so it has no say."""
        centre = values.mean(axis=0, dtype=np.float64).astype(values.dtype)
        deviations = values - centre
        sd = np.sqrt(np.einsum("ij,ij->j", deviations, deviations, dtype=np.float64) / len(values))
        varies = (values != values[0]).any(axis=0) & (sd > np.finfo(values.dtype).tiny)
        factor = np.divide(1, sd, out=np.zeros_like(sd), where=varies)
        return cls(centre, factor.astype(values.dtype))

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
