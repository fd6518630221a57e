"""The voxels of a mask that lie within a radius of each one, a block of spheres at a time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boldproof.errors import InputError
from boldproof.types import Bools, Floats, Ints

MOST_VOXELS = 2000
# A header rounds its voxel sizes, and a voxel that lies on the sphere's surface must stay inside.
_ROUNDING = 1e-5


def sphere_offsets(affine: Floats, radius: float, shape: tuple[int, ...] | None = None) -> Ints:
    """Voxels × axes: the steps from a centre to each voxel of its sphere, on a grid of `shape`."""
    axes, reach = np.asarray(affine, float)[:3, :3], radius * (1 + _ROUNDING)
    furthest = (reach * np.linalg.norm(np.linalg.inv(axes), axis=1)).clip(max=MOST_VOXELS)
    furthest = np.minimum(furthest, np.subtract(shape, 1) if shape else furthest).astype(int)
    # A sphere fills half of the box around it, or less if the axes are sheared.
    if np.prod(2 * furthest + 1) <= 10 * MOST_VOXELS:
        steps = np.argwhere(np.ones(2 * furthest + 1, bool)) - furthest
        offsets = steps[np.linalg.norm(steps @ axes.T, axis=1) <= reach]
        if 1 < len(offsets) <= MOST_VOXELS:
            return offsets
        if len(offsets) == 1:
            raise InputError(
                f"A sphere of radius {radius:g} holds only its centre, since voxels lie "
                f"{np.linalg.norm(axes, axis=0).min():.3g} or more apart. Give a larger radius: "
                "it is in millimetres for images, and in voxels for arrays."
            )
    raise InputError(
        f"A sphere of radius {radius:g} holds over {MOST_VOXELS:,} voxels. Give a smaller radius, "
        "or use larger voxels."
    )


@dataclass(frozen=True)
class Block:
    """Neighbouring spheres, which have most of their voxels in common."""

    centres: Ints
    columns: Ints
    """The features that lie in any of them."""
    members: Ints
    """Spheres × voxels: places in `columns`, or -1 for a voxel outside the mask."""


@dataclass(frozen=True, eq=False)
class Spheres:
    """One around each feature. Features are the true voxels of `mask`, in C order."""

    mask: Bools
    affine: Floats
    radius: float
    """In the units of `affine`, from the centre of one voxel to that of another."""

    @cached_property
    def offsets(self) -> Ints:
        return sphere_offsets(self.affine, self.radius, self.mask.shape)

    def cubes(self, side: int) -> list[Ints]:
        """The centres in each cube of the grid that is `side` voxels wide."""
        cube = np.ravel_multi_index(tuple((self._voxels // side).T), self.mask.shape)
        order = np.argsort(cube, kind="stable")
        return np.split(order, np.flatnonzero(np.diff(cube[order])) + 1)

    def block(self, centres: Ints) -> Block:
        voxels = self._voxels[centres, None] + self.offsets + self._margin
        features = self._features[tuple(np.moveaxis(voxels, -1, 0))]
        columns = np.unique(features[features >= 0])
        return Block(centres, columns, np.where(features >= 0, columns.searchsorted(features), -1))

    @cached_property
    def _voxels(self) -> Ints:
        return np.argwhere(self.mask)

    @cached_property
    def _margin(self) -> Ints:
        return self.offsets.max(axis=0)

    @cached_property
    def _features(self) -> Ints:
        """Each voxel's feature or -1, on a grid that is widened so that no sphere leaves it."""
        features = np.full(self.mask.shape, -1)
        features[self.mask] = np.arange(len(self._voxels))
        return np.pad(features, np.c_[self._margin, self._margin], constant_values=-1)
