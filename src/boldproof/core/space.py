"""Where in the brain, or in a picture, each feature lies. nibabel is too slow to import for it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from boldproof.types import AnyArray, Bools, Floats

GRID_TOLERANCE = 0.01
"""Millimetres by which two affines' entries may differ."""


class Grid(NamedTuple):
    """The voxels of an image, known before any of them is read."""

    shape: tuple[int, ...]
    affine: list[list[float]]


@dataclass(frozen=True)
class Space:
    """Features are the true voxels of `mask`, in C order. Flat features have no space."""

    mask: Bools
    """x × y × z."""
    affine: Floats
    background: Floats
    """A picture on the mask's grid to draw maps on, such as the mean volume."""
    name: str | None = None
    """As BIDS has it, such as `MNI152NLin2009cAsym`."""

    @property
    def voxel_size(self) -> Floats:
        return voxel_sizes(self.affine)

    def unmask(self, values: AnyArray) -> AnyArray:
        """The volume that holds one value per feature, and zero elsewhere."""
        volume = np.zeros(self.mask.shape, values.dtype)
        volume[self.mask] = values
        return volume

    def within(self, other: "Space", values: AnyArray) -> AnyArray:
        """Of values with one column a feature, the columns of those that `other` has too."""
        return values[..., other.mask[self.mask]]


def shared_space(spaces: Sequence[Space]) -> Space:
    """The voxels that spaces on one grid all have, over their mean background."""
    mask = np.logical_and.reduce([space.mask for space in spaces])
    backgrounds = [space.background / (space.background.max() or 1) for space in spaces]
    return replace(spaces[0], mask=mask, background=np.mean(backgrounds, axis=0))


def grid_shape(shape: Sequence[int]) -> tuple[int, ...]:
    """x, y and z, of an image or a picture that may have more or fewer axes."""
    return (*shape, 1, 1)[:3]


def voxel_sizes(affine: Floats) -> Floats:
    return np.linalg.norm(affine[:3, :3], axis=0)


def same_grid(
    shape: Sequence[int], affine: ArrayLike, other_shape: Sequence[int], other_affine: ArrayLike
) -> bool:
    close = np.allclose(affine, other_affine, rtol=0, atol=GRID_TOLERANCE)
    return close and tuple(shape) == tuple(other_shape)
