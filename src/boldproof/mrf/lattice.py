"""Which voxels of a mask are neighbours."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from boldproof.errors import InputError
from boldproof.types import Bools, Floats, Ints

Neighbours = int | Sequence[Sequence[int]] | None


@dataclass(frozen=True)
class Lattice:
    """The true voxels of a mask, numbered in C order, and the edges between them."""

    mask: Bools
    offsets: Ints
    """Directions × axes. Each leads to a later voxel, so that every edge is listed once."""
    ahead: Ints
    """Voxels × directions: the neighbour at that offset, or -1."""
    closeness: Floats
    """Per direction, the length of the shortest edge over the length of this one."""

    @classmethod
    def of(
        cls, mask: ArrayLike, neighbours: Neighbours = None, voxel_size: ArrayLike | None = None
    ) -> "Lattice":
        """The lattice on `mask`.

        Args:
            mask: Which pixels or voxels take part.
            neighbours: 4 or 8 in 2-D and 6, 18 or 26 in 3-D, or a list of offsets such as
                `[(1, 0)]` for columns. By default, the voxels that share a face.
            voxel_size: The length of a step along each axis; equal by default.
        """
        inside = as_mask(mask)
        if not inside.any():
            raise InputError("The mask is empty: it has no true voxel to put a label on.")
        size = np.ones(inside.ndim) if voxel_size is None else np.asarray(voxel_size, float)
        if size.shape != (inside.ndim,) or not np.all(np.isfinite(size) & (size > 0)):
            raise InputError(
                f"voxel_size is {size.tolist()}; give {inside.ndim} positive lengths, one per axis."
            )
        offsets = _offsets(neighbours, inside.ndim)
        ahead = _neighbours_at(inside, offsets)
        used = (ahead >= 0).any(axis=0)
        lengths = np.linalg.norm(offsets[used] * size, axis=1)
        closeness = lengths.min(initial=np.inf) / lengths
        return cls(inside, offsets[used], np.ascontiguousarray(ahead[:, used]), closeness)

    @property
    def size(self) -> int:
        return len(self.ahead)

    def edges(self, direction: int) -> tuple[Ints, Ints]:
        """The earlier and the later voxel of each edge in one direction."""
        earlier = np.flatnonzero(self.ahead[:, direction] >= 0)
        return earlier, self.ahead[earlier, direction]

    def behind(self) -> Ints:
        """Voxels × directions: the neighbour at the opposite offset, or -1."""
        return _neighbours_at(self.mask, -self.offsets)


def as_mask(mask: ArrayLike) -> Bools:
    """True where it is neither zero nor NaN, both of which images use for the outside."""
    return np.nan_to_num(mask).astype(bool, copy=False)


def _offsets(neighbours: Neighbours, axes: int) -> Ints:
    origin = (0,) * axes
    if neighbours is None or isinstance(neighbours, int | np.integer):
        steps = np.array([s for s in itertools.product((1, 0, -1), repeat=axes) if s > origin])
        moved = np.abs(steps).sum(axis=1)
        choices = {2 * int((moved <= most).sum()): most for most in range(1, axes + 1)}
        count = 2 * axes if neighbours is None else int(neighbours)
        if count not in choices:
            raise InputError(
                f"A {axes}-D grid cannot have {count} neighbours. "
                f"Choose from {list(choices)}, or list the offsets."
            )
        return steps[moved <= choices[count]]
    if any(np.shape(s) != (axes,) or not np.any(s) or np.mod(s, 1).any() for s in neighbours):
        raise InputError(f"Each neighbour's offset needs {axes} whole numbers, not all zero.")
    forward = (max(tuple(step), tuple(-x for x in step)) for step in neighbours)
    return np.array(list(dict.fromkeys(forward)), int).reshape(-1, axes)


def _neighbours_at(mask: Bools, offsets: Ints) -> Ints:
    padded = np.pad(mask, np.abs(offsets).max(initial=0))
    places = np.flatnonzero(padded)
    numbers = np.full(padded.size, -1, np.int32)
    numbers[places] = np.arange(len(places))
    strides = np.cumprod((1, *padded.shape[:0:-1]))[::-1]
    return numbers[places[:, None] + offsets @ strides]
