"""Ridge on the few features that follow the target, each with a prior variance by its relevance.

Relevance depends on the labels, so these fits share nothing between labellings. `peaks` decides
which labellings get them.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import get_lapack_funcs

from boldproof.decoding.linear.design import share
from boldproof.decoding.linear.ridge.closed_forms import Candidate, sample_shares
from boldproof.decoding.linear.ridge.peaks import Sums
from boldproof.decoding.linear.ridge.views import Filters, FoldView
from boldproof.decoding.patterns import reciprocal
from boldproof.decoding.splits import Split
from boldproof.types import Bools, Floats, Ints

FEATURES = 128
# As a share of the summed prior variances.
_PENALTY = 0.5
# Numbers in the largest array that is made for a batch of labellings.
_MEMORY = 2**23


@dataclass(frozen=True)
class Focal:
    """One fold's focal fits. Without a mask, only `voxels` is there."""

    splits: list[Split]
    sums: Sums
    """Of the voxels."""
    voxels: FoldView
    filters: Filters | None = None
    smooth: FoldView | None = None
    sharp: FoldView | None = None

    def fit(self, Y: Floats, has_peak: Bools) -> Iterator[tuple[int, str, Candidate]]:
        """The candidates of each labelling with a peak. Every inner split selects for itself.

        `has_peak` is labellings × the views searched: the smooth and the sharp, or the voxels.
        """
        Z, labellings = self.voxels.view.Z, np.flatnonzero(has_peak.any(axis=1))
        shares = sample_shares([*(train for train, _ in self.splits), self.voxels.train], Y)
        step = max(_MEMORY // (max(Z.shape) * len(shares) * Y.shape[2]), 1)
        for batch in (
            labellings[start : start + step] for start in range(0, len(labellings), step)
        ):
            y = Y[:, batch, None] - np.einsum("si,ilo->lso", shares, Y[:, batch])
            y *= np.sign(shares).T[:, None, :, None]
            sums = self.sums.of(y.reshape(len(y), -1)).reshape(len(Z), *y.shape[1:])
            for place, labelling in enumerate(batch.tolist()):
                priors = self._priors(sums[:, place], y[:, place, -1], has_peak[labelling])
                for name, part, prior in priors:
                    yield labelling, name, self._candidate(part, prior, y[:, place], shares)

    def _priors(
        self, sums: Floats, y: Floats, has_peak: Bools
    ) -> Iterator[tuple[str, FoldView, Floats]]:
        """Features × splits, from the voxels × splits × outputs sums of products with `y`."""
        precision = reciprocal(np.vecdot(y.T, y.T))
        flat = np.ascontiguousarray(sums).reshape(len(sums), -1)

        def relevance(part: FoldView) -> Floats:
            """In proportion to the squared correlation, summed over the outputs."""
            own = flat if part.view.filter is None else part.view.filter @ flat
            squares = np.square(own * reciprocal(part.sd)[:, None])
            return np.einsum("fso,o->fs", squares.reshape(len(own), *sums.shape[1:]), precision)

        if self.filters is None or self.smooth is None or self.sharp is None:
            yield "focal", self.voxels, relevance(self.voxels)
            return
        yield "focal", self.voxels, _spread(relevance(self.voxels), self.filters)
        if has_peak[0]:
            yield "focal, smooth", self.smooth, relevance(self.smooth)
        if has_peak[1]:
            yield "focal, fine", self.voxels, _spread(relevance(self.sharp), self.filters)

    def _candidate(self, part: FoldView, priors: Floats, y: Floats, shares: Floats) -> Candidate:
        Z, by_split = part.view.Z, enumerate(priors.T.copy())
        *inner, last = (_fit_chosen(part, prior, y[:, k], shares[k]) for k, prior in by_split)
        held_out = [
            (Z[chosen].T @ coefs)[held] - offset
            for (chosen, coefs, offset), (_, held) in zip(inner, self.splits, strict=True)
        ]
        chosen, coefs, offset = last
        weights = np.zeros((len(Z), y.shape[2]), Z.dtype)
        weights[chosen] = coefs
        return Candidate(
            held_out, part.test_features(chosen).T @ coefs - offset, part.view, weights
        )


def _spread(relevance: Floats, filters: Filters) -> Floats:
    """Prior variances that take in the voxels nearby, which can cancel a relevant one's noise."""
    for _ in range(2):
        relevance = (relevance + 2 * (filters.neighbours @ relevance)) / 3
    return np.square(np.maximum(relevance - np.einsum("fs->s", relevance) / len(relevance), 0))


def _fit_chosen(
    part: FoldView, prior: Floats, y: Floats, shares: Floats
) -> tuple[Ints, Floats, Floats]:
    """The features of most `prior` variance, their weights, and their mean output in training.

    `shares` is 1 / n at each of the n training samples. It and the centred `y` are 0 elsewhere.
    """
    chosen = _largest(prior, FEATURES)
    scale = np.sqrt(share(prior[chosen], prior[chosen].sum())) * reciprocal(part.sd[chosen])
    features = part.view.Z[chosen]
    mean = features @ shares
    features -= mean[:, None]
    features *= np.sign(shares)
    gram = features @ features.T * np.outer(scale, scale)
    gram.flat[:: len(gram) + 1] += max(_PENALTY, 4 * np.finfo(gram.dtype).eps * gram.trace())
    solve = get_lapack_funcs("posv", (gram,))
    coefs = scale[:, None] * solve(gram.T, scale[:, None] * (features @ y), overwrite_a=True)[1]
    return chosen, coefs, mean @ coefs


def _largest(values: Floats, n: int) -> Ints:
    """The places of the `n` largest values, in order of place."""
    # The nth largest of some values is no more than that of all, and quicker to find.
    some = values[:: max(len(values) // (32 * n), 1)]
    places = np.flatnonzero(values >= np.sort(some)[-n:][0])
    return np.sort(places[np.argsort(values[places])[-n:]])
