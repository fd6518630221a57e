"""What every decoder is given."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Problem:
    X: np.ndarray
    """Samples × voxels, cleaned."""
    y: np.ndarray
    """Classes 0, 1, ..."""
    runs: np.ndarray
    folds: list[tuple[np.ndarray, np.ndarray]]
    """Each fold's training rows and test rows."""
    mask: np.ndarray | None = None
    voxel_size: float = 3.0
    """In mm. nilearn screens voxels by the mask's volume."""

    def score(self, predict: Callable) -> float:
        """The folds' mean balanced accuracy of `predict(problem, train, test)`."""
        scores = []
        for train, test in self.folds:
            truth = self.y[test]
            right = predict(self, train, test) == truth
            scores.append(np.mean([right[truth == k].mean() for k in np.unique(truth)]))
        return float(np.mean(scores))

    @property
    def checksum(self) -> str:
        """Changes with the data, and not with the rounding of one machine or another."""
        return f"{np.square(self.X).sum(axis=1, dtype=float) @ (1 + self.y):.0f}"


def leave_one_run_out(runs):
    return [(np.flatnonzero(runs != run), np.flatnonzero(runs == run)) for run in np.unique(runs)]
