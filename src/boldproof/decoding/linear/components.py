"""One inner split in the principal components of its training rows, where ridge is diagonal."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from boldproof.decoding.linear.design import Design, Spectrum
from boldproof.types import Floats, Ints


class Components(Protocol):
    """Z stands for samples × components, centred on the training rows."""

    @property
    def variances(self) -> Floats: ...

    def project(self, values: Floats) -> Floats:
        """Problems × training samples, times Z."""

    def fitted(self, coefs: Floats) -> Floats:
        """Problems × components, times Zᵀ of the training samples."""

    def held_out(self, coefs: Floats) -> Floats:
        """Problems × components, times Zᵀ of the held-out samples."""


def principal_components(design: Design, train: Ints, held: Ints) -> Components:
    """From blocks of the design's Gram matrix, so that the features are not multiplied again."""
    return (_Wide if design.is_wide else _Tall).of(design, train, held)


@dataclass(frozen=True)
class _Wide:
    variances: Floats
    train_scores: Floats
    held_scores: Floats

    @classmethod
    def of(cls, design: Design, train: Ints, held: Ints) -> "_Wide":
        kernel = design.gram.take(train, axis=1)
        kernel *= len(design.X) / len(train)
        kernel -= kernel[train].mean(axis=0)
        kernel -= kernel.mean(axis=1, keepdims=True)
        spectrum = Spectrum.of(kernel[train]).trimmed()
        lengths = np.sqrt(len(train) * spectrum.values)
        held_scores = kernel[held] @ spectrum.vectors * (len(train) / lengths)
        return cls(spectrum.values, spectrum.vectors * lengths, held_scores)

    def project(self, values: Floats) -> Floats:
        return values @ self.train_scores

    def fitted(self, coefs: Floats) -> Floats:
        return coefs @ self.train_scores.T

    def held_out(self, coefs: Floats) -> Floats:
        return coefs @ self.held_scores.T


@dataclass(frozen=True)
class _Tall:
    """Z would be as large as the data, so it is never formed."""

    variances: Floats
    axes: Floats
    X: Floats
    mean: Floats
    train: Ints
    held: Ints

    @classmethod
    def of(cls, design: Design, train: Ints, held: Ints) -> "_Tall":
        left_out = np.delete(design.X, train, axis=0)
        mean = -left_out.sum(axis=0) / len(train)
        gram = (len(design.X) * design.gram - left_out.T @ left_out) / len(train)
        spectrum = Spectrum.of(gram - np.outer(mean, mean)).trimmed()
        return cls(spectrum.values, spectrum.vectors, design.X, mean, train, held)

    def project(self, values: Floats) -> Floats:
        padded = np.zeros((len(values), len(self.X)), self.X.dtype)
        padded[:, self.train] = values - values.mean(axis=1, keepdims=True)
        return padded @ self.X @ self.axes

    def fitted(self, coefs: Floats) -> Floats:
        weights = coefs @ self.axes.T
        return (weights @ self.X.T).take(self.train, axis=1) - (weights @ self.mean)[:, None]

    def held_out(self, coefs: Floats) -> Floats:
        held = self.X[self.held]
        held -= self.mean
        return np.linalg.multi_dot([coefs, self.axes.T, held.T])
