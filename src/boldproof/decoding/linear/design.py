"""A centred matrix of samples × features, and the factorisations that its fits share.

Throughout the package, each row of an array is one problem: one output of one labelling at one
penalty. Many problems then cost one matrix product.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import eigh

from boldproof.types import AnyArray, Bools, Floats, Ints


@dataclass(frozen=True)
class Spectrum:
    """The eigenvalues of a Gram matrix, and its eigenvectors as columns."""

    values: Floats
    vectors: Floats

    @classmethod
    def of(cls, gram: Floats) -> "Spectrum":
        # NumPy's `eigh` would do float32 work in float64.
        values, vectors = eigh(gram.T, driver="evd", check_finite=False)
        return cls(np.maximum(values, 0), vectors)

    def trimmed(self) -> "Spectrum":
        """Without the directions that are only rounding error."""
        noise = 8 * np.finfo(self.values.dtype).eps * self.values[-1]
        first = np.searchsorted(self.values, noise, side="right")
        return Spectrum(self.values[first:], self.vectors[:, first:])


@dataclass(frozen=True)
class Design:
    X: Floats

    @property
    def is_wide(self) -> bool:
        return self.X.shape[1] >= self.X.shape[0]

    @cached_property
    def gram(self) -> Floats:
        """The smaller of XXᵀ / n and XᵀX / n."""
        gram = self.X @ self.X.T if self.is_wide else self.X.T @ self.X
        gram /= len(self.X)
        return gram

    @cached_property
    def spectrum(self) -> Spectrum:
        return Spectrum.of(self.gram)

    def compressed(self, y: Floats) -> tuple[Floats, Floats]:
        """For tall data, about 2p centred samples with the same squared loss at any weights.

        `y` is centred. One sample holds what no weights can fit, and mirroring centres them all.
        """
        spectrum = self.spectrum.trimmed()
        roots = np.sqrt(spectrum.values)
        reach = y @ self.X @ spectrum.vectors / (len(y) * roots)
        rest = np.sqrt(np.maximum(y @ y / len(y) - reach @ reach, 0))
        X = np.pad((spectrum.vectors * roots).T, ((0, 1), (0, 0))) * (len(roots) + 1) ** 0.5
        y = np.append(reach, rest) * (len(roots) + 1) ** 0.5
        return np.ascontiguousarray(np.concatenate([X, -X])), np.concatenate([y, -y])

    @cached_property
    def variances(self) -> Floats:
        return np.einsum("ij,ij->j", self.X, self.X) / len(self.X)


@dataclass
class Fits:
    """The solutions of a batch of problems, filled in as they converge."""

    coefs: Floats
    """Problems × outputs × features."""
    intercepts: Floats
    """Problems × outputs."""
    gaps: Floats
    """A bound on how far each objective is above its optimum, as a share of it."""
    n_iter: Ints

    @classmethod
    def empty(cls, n_problems: int, n_outputs: int, X: Floats) -> "Fits":
        coefs = np.zeros((n_problems, n_outputs, X.shape[1]), X.dtype)
        return cls(coefs, coefs[..., 0].copy(), np.zeros(n_problems), np.zeros(n_problems, int))

    @classmethod
    def stacked(cls, batches: list["Fits"]) -> "Fits":
        """One batch after another."""
        arrays = zip(*(batch._arrays for batch in batches), strict=True)
        return cls(*map(np.concatenate, arrays))

    @classmethod
    def side_by_side(cls, outputs: list["Fits"]) -> "Fits":
        """Batches of single outputs as the outputs of one batch."""
        coefs, intercepts, gaps, n_iter = zip(*(output._arrays for output in outputs), strict=True)
        return cls(np.hstack(coefs), np.hstack(intercepts), np.max(gaps, 0), np.max(n_iter, 0))

    def grouped(self, n_outputs: int) -> "Fits":
        """Each run of single outputs as the outputs of one problem."""
        shape = (len(self.coefs) // n_outputs, n_outputs)
        return Fits(
            self.coefs.reshape(*shape, -1),
            self.intercepts.reshape(shape),
            self.gaps.reshape(shape).max(axis=1),
            self.n_iter.reshape(shape).max(axis=1),
        )

    def take(self, problems: slice | Ints) -> "Fits":
        return Fits(*(array[problems] for array in self._arrays))

    def put(self, problems: Ints, fits: "Fits") -> None:
        for array, values in zip(self._arrays, fits._arrays, strict=True):
            array[problems] = values

    @property
    def _arrays(self) -> tuple[AnyArray, AnyArray, AnyArray, AnyArray]:
        return self.coefs, self.intercepts, self.gaps, self.n_iter


def select(rows: Bools, *arrays: AnyArray) -> list[AnyArray]:
    return [array[rows] for array in arrays]


def share(part: Floats, whole: Floats) -> Floats:
    """part / whole, and 0 where the whole is not positive."""
    shape = np.broadcast_shapes(np.shape(part), np.shape(whole))
    out = np.zeros(shape, np.result_type(part, whole))
    return np.divide(part, whole, out=out, where=whole > 0)


def soft_threshold(values: Floats, threshold: Floats | float) -> Floats:
    clipped = np.clip(values, -threshold, threshold)
    return np.subtract(values, clipped, out=clipped)
