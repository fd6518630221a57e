"""Labellings as the numbers that a linear model is fitted to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boldproof.decoding.fold import n_outputs
from boldproof.decoding.patterns import reciprocal
from boldproof.types import AnyArray, Floats, Ints


@dataclass(frozen=True)
class Targets:
    """Labellings × samples. Classes are 0, 1, ...; `n_classes` is 0 for a continuous target."""

    values: AnyArray
    n_classes: int
    dtype: np.dtype

    def __len__(self) -> int:
        return len(self.values)

    def take(self, labellings: slice | Ints) -> "Targets":
        return Targets(self.values[labellings], self.n_classes, self.dtype)

    @property
    def n_outputs(self) -> int:
        return n_outputs(self.n_classes)

    @cached_property
    def members(self) -> Floats:
        """Labellings × classes × samples: 1 where the sample is in the class."""
        return (self.values[:, None] == np.arange(self.n_classes)[:, None]).astype(self.dtype)

    @cached_property
    def shares(self) -> Floats:
        """Labellings × classes."""
        return self.members.mean(axis=2, dtype=np.float64)

    @cached_property
    def weights(self) -> Floats:
        """Labellings × samples, summing to 1, under which all classes weigh the same."""
        weights = np.take_along_axis(reciprocal(self.shares), self.values, axis=1)
        return (weights / weights.sum(axis=1, keepdims=True)).astype(self.dtype)

    @property
    def raw(self) -> Floats:
        """Labellings × outputs × samples: the target itself, or class indicators."""
        return self.members[:, -self.n_outputs :] if self.n_classes else self.values[:, None]

    @cached_property
    def mean(self) -> Floats:
        return self.raw.mean(axis=2, dtype=np.float64)

    @cached_property
    def sd(self) -> Floats:
        return self.raw.std(axis=2, dtype=np.float64)

    @cached_property
    def standard(self) -> Floats:
        """`raw` with zero mean and unit variance, so that penalties do not depend on its units."""
        standard = (self.raw - self.mean[..., None]) * reciprocal(self.sd)[..., None]
        return standard.astype(self.dtype)
