"""Covariates, taken out of the features by a regression that sees the training samples only.

Fitted to all the samples, it would make the held-out ones mirror the rest, and scores would fall
below chance (Snoek et al. 2019).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from boldproof.decoding.patterns import centre
from boldproof.types import Floats, Ints

# A regressor's spread is about 1, and a feature's is measured. Below this share lies rounding.
_ROUNDING = 1e-5


@dataclass(frozen=True, eq=False)
class Adjustment:
    """One fold's regressors, as samples × directions."""

    train: Floats
    """Orthonormal and centred."""
    test: Floats
    """The same combinations of the held-out samples' regressors."""

    @classmethod
    def of(cls, train: Floats, test: Floats, categories: Ints) -> Self:
        """From samples × regressors. The indicators of one covariate share a number in
        `categories`, and every other regressor has -1.

        Nothing is known of a category that training lacks, so its samples are left as they are.
        """
        mean = train.mean(axis=0)
        centred, is_unseen = test - mean, ~train.any(axis=0)
        for covariate in set(categories[is_unseen].tolist()) - {-1}:
            own = categories == covariate
            centred[np.ix_((test[:, own & is_unseen] > 0).any(axis=1), own)] = 0
        basis, spread, turn = np.linalg.svd(train - mean, full_matrices=False)
        kept = spread > _ROUNDING * len(train) ** 0.5
        return cls(basis[:, kept], centred @ turn[kept].T / spread[kept])

    def remove(self, X_train: Floats, X_test: Floats) -> None:
        """In place, and feature by feature. Each keeps its mean in training."""
        mean, sd = centre(X_train)
        basis = self.train.astype(X_train.dtype)
        slopes = basis.T @ X_train
        X_train -= basis @ slopes
        X_test -= self.test.astype(X_test.dtype) @ slopes
        # Scaled up again, the rounding error of a feature that was a covariate would bring it back.
        left = np.sqrt(np.einsum("ij,ij->j", X_train, X_train) / len(X_train))
        is_gone = (left <= _ROUNDING * sd) & (sd > 0)
        X_train[:, is_gone], X_test[:, is_gone] = 0, mean[is_gone]
        X_train += mean.astype(X_train.dtype)
