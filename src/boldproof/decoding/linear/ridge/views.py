"""The features as a ridge fit sees them: voxel by voxel, smoothed, or sharpened."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, eye_array

from boldproof.decoding.linear.design import Design
from boldproof.types import AnyArray, Bools, Floats, Ints

# A variance that is found by subtraction is rounding error below this share of the total.
_ROUNDING = 1e-5
_TILE = 256
# With more samples per feature than this, the features are the cheaper side to solve on.
TALL = 2


@dataclass(frozen=True)
class Filters:
    """Sparse linear maps of a mask's voxels. None of them reaches outside the mask."""

    neighbours: csr_array
    """The mean of the voxels that share a face with each voxel."""
    sharpen: csr_array
    """Each voxel less that mean, which cancels smooth noise."""
    smooth: csr_array
    """A mean weighted 1, 2, 1 along each axis, at every second voxel."""

    @classmethod
    def of(cls, mask: Bools) -> "Filters":
        offsets = np.array(list(itertools.product((-1, 0, 1), repeat=mask.ndim)))
        steps, voxels = np.abs(offsets).sum(axis=1), np.argwhere(mask)
        neighbours = _local_means(mask, voxels, offsets[steps == 1], np.ones(2 * mask.ndim))
        evens = np.zeros_like(mask)
        evens[tuple((voxels // 2 * 2).T)] = True
        smooth = _local_means(mask, np.argwhere(evens), offsets, 0.5**steps)
        return cls(
            neighbours, eye_array(len(voxels), dtype=np.float32).tocsr() - neighbours, smooth
        )


def _local_means(mask: Bools, centres: Ints, offsets: Ints, weights: Floats) -> csr_array:
    number = np.full(np.add(mask.shape, 2), -1)
    number[np.pad(mask, 1)] = np.arange(n_voxels := np.count_nonzero(mask))
    found = np.column_stack([number[tuple((centres + 1 + offset).T)] for offset in offsets])
    centre, offset = np.nonzero(found >= 0)
    shares = weights[offset] / ((found >= 0) @ weights)[centre]
    places = (centre, found[centre, offset])
    return csr_array((shares.astype(np.float32), places), shape=(len(centres), n_voxels))


def transposed(X: Floats) -> Floats:
    """A copy of Xᵀ, made in tiles that fit the cache."""
    Z = np.empty(X.shape[::-1], np.result_type(X, np.float32))
    for row, column in itertools.product(*(range(0, size, _TILE) for size in X.shape)):
        rows, columns = slice(row, row + _TILE), slice(column, column + _TILE)
        Z[columns, rows] = X[rows, columns].T
    return Z


def columns(Z: Floats, rows: Ints) -> Floats:
    """Z[:, rows] for rising `rows`, without a copy where they are contiguous, as a run's are."""
    if len(rows) and rows[-1] - rows[0] == len(rows) - 1:
        return Z[:, rows[0] : rows[-1] + 1]
    return Z.take(rows, axis=1)


@dataclass(frozen=True, eq=False)
class View:
    """What all folds share."""

    Z: Floats
    """Features × samples, centred on all the samples. The centre only limits rounding error."""
    filter: csr_array | None = None
    """What made these features from the voxels."""
    removed: Floats | None = None
    """Samples × the orthonormal, centred covariates that were taken out of them, if any."""

    def filtered(self, by: csr_array) -> "View":
        return View(by @ self.Z, by, self.removed)

    @property
    def is_tall(self) -> bool:
        return self.Z.shape[1] > TALL * len(self.Z)

    @cached_property
    def gram(self) -> Floats:
        return self.Z.T @ self.Z

    @cached_property
    def design(self) -> Design:
        return Design(self.Z.T)

    @cached_property
    def squares(self) -> Floats:
        return np.vecdot(self.Z, self.Z)


@dataclass(frozen=True, eq=False)
class FoldView:
    """One fold's part of a view. Its statistics are those of the training samples."""

    view: View
    train: Ints
    left_out: Ints
    test: AnyArray
    """Samples of the view, or the voxels × samples of another matrix, centred as the view is."""

    def filtered(self, view: View) -> "FoldView":
        return FoldView(view, self.train, self.left_out, self.test)

    @cached_property
    def _moments(self) -> tuple[Floats, Floats]:
        out, squares = columns(self.view.Z, self.left_out), self.view.squares
        mean = out @ np.full(out.shape[1], -1 / len(self.train), out.dtype)
        spread = squares - np.vecdot(out, out) - len(self.train) * mean**2
        return mean, np.sqrt(np.where(spread > _ROUNDING * squares, spread, 0) / len(self.train))

    @property
    def mean(self) -> Floats:
        return self._moments[0]

    @property
    def sd(self) -> Floats:
        return self._moments[1]

    @cached_property
    def _other_matrix(self) -> Floats:
        return self.test if self.view.filter is None else self.view.filter @ self.test

    def test_features(self, features: Ints | slice) -> Floats:
        """Features × test samples."""
        if self.test.ndim == 1:
            return self.view.Z[features][:, self.test]
        return self._other_matrix[features]

    @cached_property
    def test_kernel(self) -> Floats:
        """Test samples × samples: inner products, the test side less the training mean."""
        gram = self.view.gram
        products = gram[self.test] if self.test.ndim == 1 else self._other_matrix.T @ self.view.Z
        # The Gram matrix's rows sum to zero, so those left out give the others' mean.
        return products + gram[self.left_out].sum(axis=0) / len(self.train)
