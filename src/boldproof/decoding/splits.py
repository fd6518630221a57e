"""Held-out samples that share no run, and no stretch of time, with the training samples."""

import numpy as np

from boldproof.types import AnyArray, Floats, Ints

# The haemodynamic response and most of the noise's autocorrelation are over by then.
GAP_SECONDS = 30.0

Split = tuple[Ints, Ints]


def split_samples(
    n_samples: int, n_splits: int, groups: AnyArray | None = None, times: Floats | None = None
) -> list[Split]:
    """Up to `n_splits` pairs of training and held-out rows.

    Whole groups are held out where there are several. Otherwise contiguous stretches are, and
    samples with `times` are kept out of training for `GAP_SECONDS` on either side.
    """
    rows = np.arange(n_samples)
    if groups is not None:
        names, group = np.unique(groups, return_inverse=True)
        if len(names) > 1:
            n_splits = min(n_splits, len(names))
            part = group % n_splits
            return [(rows[part != k], rows[part == k]) for k in range(n_splits)]

    splits: list[Split] = []
    for held_out in np.array_split(rows, min(n_splits, n_samples)):
        near = np.isin(rows, held_out)
        if times is not None:
            first, last = times[held_out].min(), times[held_out].max()
            near |= (times > first - GAP_SECONDS) & (times < last + GAP_SECONDS)
        if not near.all():
            splits.append((rows[~near], held_out))
    return splits
