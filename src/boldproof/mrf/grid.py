"""Factor graphs on pixels or voxels, built from arrays."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from boldproof.errors import InputError
from boldproof.mrf.cells import Cells, as_table, check_allocation
from boldproof.mrf.graph import FactorGraph, Wiring
from boldproof.mrf.lattice import Lattice, Neighbours, as_mask
from boldproof.types import AnyArray, Bools


class GridVariables(Mapping[Any, int]):
    """Names the true voxels of a mask by their indices, without storing the names."""

    def __init__(self, mask: Bools) -> None:
        self.mask = mask.copy()
        self._places = np.flatnonzero(mask)

    def __len__(self) -> int:
        return len(self._places)

    def __iter__(self) -> Iterator[tuple[int, ...]]:
        return (tuple(index.tolist()) for index in np.argwhere(self.mask))

    def __getitem__(self, index: Any) -> int:
        try:
            place = np.ravel_multi_index(index, self.mask.shape)
        except (TypeError, ValueError):
            raise KeyError(index) from None
        if not self.mask.flat[place]:
            raise KeyError(index)
        return int(np.searchsorted(self._places, place))

    def unmask(self, values: AnyArray, outside: float) -> AnyArray:
        """Values per voxel, put back on the grid."""
        grid = np.full(self.mask.shape + values.shape[1:], outside, values.dtype)
        grid[self.mask] = values
        return grid


def grid_graph(
    unary: ArrayLike,
    pairwise: ArrayLike,
    *,
    mask: ArrayLike | None = None,
    neighbours: Neighbours = None,
    voxel_size: ArrayLike | None = None,
) -> FactorGraph:
    """A graph with one variable per voxel, named by its index such as `(30, 30)`.

    Args:
        unary: The grid's shape × K labels, of log-potentials or parameter names.
        pairwise: K × K, likewise. Rows are the label of the voxel that comes first in C order.
        mask: The voxels that take part; all by default.
        neighbours: 4 or 8 in 2-D and 6, 18 or 26 in 3-D, or a list of offsets such as `[(1, 0)]`
            for columns. By default, the voxels that share a face.
        voxel_size: The length of a step along each axis. `pairwise` holds on the shortest edges,
            and an edge twice as long gets half of it.
    """
    check_allocation(getattr(unary, "size", 0), "The grid")
    own, shared = as_table(unary, "unary"), as_table(pairwise, "pairwise")
    if own.ndim not in (2, 3, 4) or shared.shape != own.shape[-1:] * 2 or not shared.size:
        raise InputError(
            f"unary has shape {own.shape} and pairwise {shared.shape}; expected a grid of up to "
            "3 axes followed by K labels, and (K, K)."
        )
    inside = np.ones(own.shape[:-1], bool) if mask is None else as_mask(mask)
    if inside.shape != own.shape[:-1]:
        raise InputError(f"The mask has shape {inside.shape}, but the grid has {own.shape[:-1]}.")
    lattice = Lattice.of(inside, neighbours, voxel_size)
    tables = [own[inside]] + [shared] * len(lattice.offsets)
    cells = Cells.of(tables, [1.0, *lattice.closeness])
    return FactorGraph.from_arrays(GridVariables(inside), _wiring(lattice, len(shared)), cells)


def _wiring(lattice: Lattice, labels: int) -> Wiring:
    """A factor for each voxel, then one for each edge. The edges of a direction share a table."""
    voxels, is_edge = np.arange(lattice.size, dtype=np.int32), lattice.ahead >= 0
    pairs = np.column_stack([voxels.repeat(is_edge.sum(axis=1)), lattice.ahead[is_edge]])
    pair_tables = (lattice.size + np.arange(len(lattice.offsets), dtype=np.int32) * labels) * labels
    return Wiring.of(
        np.full(lattice.size, labels),
        np.repeat(np.array([1, 2], np.int32), [lattice.size, len(pairs)]),
        np.concatenate([voxels, pairs.ravel()]),
        np.concatenate([voxels * labels, np.broadcast_to(pair_tables, is_edge.shape)[is_edge]]),
    )
