"""Group t maps, with null maps from flipping whole subjects' signs or from their relabellings."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from boldproof.errors import InputError
from boldproof.inference.segmentation.rates import fewest_nulls
from boldproof.inference.segmentation.result import Segmentation
from boldproof.types import Floats


def fewest_subjects(fdr: float) -> int:
    """How many subjects it takes for sign flipping to reach `fdr`."""
    return max(fewest_nulls(fdr).bit_length() + 1, 2)


def sign_flip_maps(
    maps: Floats, n_flips: int, seed: int, fdr: float = 0.05
) -> tuple[Floats, Floats]:
    """The one-sample t map of subjects × features, and null t maps for `segment`.

    Flipping every sign only mirrors a map, so n subjects have 2^(n−1) − 1 distinct null maps.
    If that is fewer than `n_flips`, all of them are returned.
    """
    subjects = len(maps)
    if subjects < fewest_subjects(fdr):
        raise InputError(
            f"A group map at an error rate of {fdr:g} needs at least {fewest_subjects(fdr)} "
            f"subjects. With {subjects}, sign flipping cannot give a p-value below "
            f"{2.0 ** (1 - subjects):.3g}."
        )
    data = np.asarray(maps, float)
    means = _signs(subjects, n_flips, np.random.default_rng(seed)) @ data / subjects
    t = _t(means, np.mean(data**2, axis=0), subjects)
    return t[0], t[1:]


def relabelled_t_maps(subjects: Iterable[Iterable[Floats]]) -> list[tuple[Floats, Floats]]:
    """For each output, the t map over subjects under the real labels, and under each relabelling.

    Subjects who saw one order of trials, or whose targets drift alike, may all err in one
    direction, which sign flipping takes for an effect. Their relabellings err in the same way.

    Args:
        subjects: For each, labellings × features per output, as `target_maps` gives them. Only
            one is held at a time.
    """
    sums: dict[int, Floats] = {}
    squares: dict[int, Floats] = {}
    count = 0
    for outputs in subjects:
        count += 1
        for k, maps in enumerate(outputs):
            sums[k], squares[k] = sums.get(k, 0) + maps, squares.get(k, 0) + maps**2
    stacks = (_t(sums.pop(k) / count, squares.pop(k) / count, count) for k in list(sums))
    return [(t[0], t[1:]) for t in stacks]


def passing_both(first: Segmentation, second: Segmentation) -> Segmentation:
    """The voxels that two tests of one map label alike, with the less certain test's figures."""
    agree = first.labels == second.labels
    is_opposed = ~agree & (first.labels > 0) & (second.labels > 0)
    labels = np.where(agree, first.labels, 0).astype(np.uint8)
    return replace(
        first,
        labels=labels,
        probability=np.minimum(first.probability, second.probability) * ~is_opposed,
        p_cluster=np.where(labels, np.maximum(first.p_cluster, second.p_cluster), 1),
        converged=first.converged and second.converged,
        details=first.details | {"p_value": max(s.details["p_value"] for s in (first, second))},
    )


def _t(means: Floats, squares: Floats, subjects: int) -> Floats:
    """From the means of the subjects' values and of their squares."""
    # The floor keeps t finite where every subject has the same value.
    variances = np.maximum(squares - means**2, 1e-12 * squares + np.finfo(means.dtype).tiny)
    return (means * (subjects - 1) ** 0.5 / np.sqrt(variances)).astype(np.float32)


def _signs(subjects: int, n_flips: int, rng: np.random.Generator) -> Floats:
    """Rows of ±1, the first all +1, no two of them equal or opposite."""
    rows = {(1,) * subjects: np.ones(subjects)}
    while len(rows) < min(1 + n_flips, 2 ** (subjects - 1)):
        signs = rng.choice([-1.0, 1.0], subjects)
        rows.setdefault(tuple(signs * signs[0]), signs)
    return np.array(list(rows.values()))
