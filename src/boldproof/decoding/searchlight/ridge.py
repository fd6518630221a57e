"""Ridge regression in every sphere of a block, for every labelling at once.

A sphere's decisions are T (XᵀX + λI)⁻¹ XᵀY, for training samples X, test samples T and labellings
Y. The block's spheres share XᵀX and XᵀY, and a sphere's labellings share T (XᵀX + λI)⁻¹, so a
further labelling costs one product of a sphere's test samples with a vector.
"""

from dataclasses import dataclass

import numpy as np

from boldproof.compiling import cached_njit
from boldproof.decoding.fold import NEVER, FoldSamples, n_outputs
from boldproof.decoding.patterns import centre, reciprocal
from boldproof.decoding.screening import impute
from boldproof.types import AnyArray, Floats, Ints


@dataclass(frozen=True)
class SphereFits:
    """What the spheres of a block make of one fold's test samples."""

    predictions: AnyArray
    """Spheres × samples × labellings."""
    decisions: Floats
    """Spheres × samples × outputs × labellings. They are 0 at the training samples' mean."""


def fit_spheres(fold: FoldSamples, members: Ints, n_classes: int, penalty: float) -> SphereFits:
    """Standardise the features in training, and fit ridge with λ = `penalty` × training samples.

    Classes are told apart at the mean of the training samples, with no intercept. One would favour
    the commoner class, and so give away the class of a single held-out sample.

    Args:
        fold: Its features are those of the block.
        members: Spheres × voxels, as columns of the features or -1 for none.
        n_classes: 0 for a continuous target.
        penalty: Relative to a feature's variance.
    """
    X, test = _standardised(fold)
    series = _series(fold.targets, n_classes, X.dtype)
    means, _ = centre(series)
    gram = X.T @ X
    gram[np.diag_indices_from(gram)] += penalty * len(X)
    decisions = _decide(gram, X.T @ series, np.ascontiguousarray(test.T), members)
    decisions = decisions.reshape(len(members), len(test), n_outputs(n_classes), -1)
    if not n_classes:
        return SphereFits(decisions[:, :, 0] + means, decisions)
    if n_classes == 2:
        return SphereFits((decisions[:, :, 0] > 0).view(np.uint8), decisions)
    if (is_unseen := means.reshape(n_classes, -1) == 0).any():
        decisions[:, :, is_unseen] = NEVER
    return SphereFits(_likeliest(decisions), decisions)


def _standardised(fold: FoldSamples) -> tuple[Floats, Floats]:
    dtype = np.result_type(fold.X, np.float32)
    X, test = np.array(fold.X, dtype, order="C"), np.array(fold.X_test, dtype)
    impute(X, test)
    mean, sd = centre(X)
    X *= reciprocal(sd)
    return X, ((test - mean) * reciprocal(sd)).astype(dtype)


def _series(targets: AnyArray, n_classes: int, dtype: np.dtype) -> Floats:
    """Samples × (outputs × labellings): the target itself, or indicators of the classes."""
    if n_classes:
        targets = np.vstack([targets == k for k in range(n_classes)[-n_outputs(n_classes) :]])
    return np.array(targets.T, dtype, order="C")


@cached_njit(fastmath=True, error_model="numpy", nogil=True)
def _decide(gram: Floats, moments: Floats, test: Floats, members: Ints) -> Floats:
    """Spheres × test samples × series. `moments` and `test` have a row for each feature."""
    n_test, n_series = test.shape[1], moments.shape[1]
    decisions = np.empty((len(members), n_test, n_series), gram.dtype)
    for sphere in range(len(members)):
        own = members[sphere][members[sphere] >= 0]
        system = np.empty((len(own), len(own)), gram.dtype)
        solved = np.empty((len(own), n_test), gram.dtype)
        products = np.empty((len(own), n_series), gram.dtype)
        for row, feature in enumerate(own):
            for column in range(row + 1):
                system[row, column] = gram[np.uint64(feature), np.uint64(own[column])]
            for sample in range(n_test):
                solved[row, sample] = test[feature, sample]
            for series in range(n_series):
                products[row, series] = moments[feature, series]
        _solve(system, solved)
        np.dot(solved.T, products, decisions[sphere])
    return decisions


@cached_njit(fastmath=True, error_model="numpy")
def _solve(system: Floats, right: Floats) -> None:
    """Cholesky's method, in place, from the lower triangle. LAPACK is slow at so small a size."""
    size, width = right.shape
    for row in range(size):
        for column in range(row + 1):
            rest = system[row, column]
            for k in range(column):
                rest -= system[row, k] * system[column, k]
            # The diagonal holds reciprocals.
            system[row, column] = (
                rest * system[column, column] if column < row else 1 / np.sqrt(rest)
            )
    for row in range(size):
        for other in range(row):
            factor = system[row, other]
            for k in range(width):
                right[row, k] -= factor * right[other, k]
        for k in range(width):
            right[row, k] *= system[row, row]
    for row in range(size - 1, -1, -1):
        for k in range(width):
            right[row, k] *= system[row, row]
        for other in range(row):
            factor = system[row, other]
            for k in range(width):
                right[other, k] -= factor * right[row, k]


@cached_njit(fastmath=True, nogil=True)
def _likeliest(decisions: Floats) -> Ints:
    """`argmax` over the outputs, which NumPy is slow at on any axis but the last."""
    n_spheres, n_samples, n_classes, n_labellings = decisions.shape
    classes = np.zeros((n_spheres, n_samples, n_labellings), np.int16)
    best = np.empty(n_labellings, decisions.dtype)
    for sphere in range(n_spheres):
        for sample in range(n_samples):
            own, chosen = decisions[sphere, sample], classes[sphere, sample]
            for labelling in range(n_labellings):
                best[labelling] = own[0, labelling]
            for k in range(1, n_classes):
                for labelling in range(n_labellings):
                    is_better = own[k, labelling] > best[labelling]
                    chosen[labelling] = k if is_better else chosen[labelling]
                    best[labelling] = max(best[labelling], own[k, labelling])
    return classes
