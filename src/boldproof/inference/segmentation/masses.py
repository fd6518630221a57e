"""A family-wise p-value for each region, from the masses of clusters (Bullmore et al. 1999)."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from boldproof.inference.segmentation.rates import p_values
from boldproof.mrf.lattice import Lattice
from boldproof.types import Floats, Ints

# Clusters form above the score that this share of the median map's voxels reach.
FORMING_SHARE = 0.001


def cluster_p_values(lattice: Lattice, scores: Sequence[Ints], tallies: Sequence[Ints]) -> Floats:
    """Per voxel of the real map: how often a map's heaviest cluster weighs as much as the voxel's.

    `scores` holds voxels × maps for each reading, the real map first.
    """
    own, heaviest = zip(
        *(_masses(lattice, *reading) for reading in zip(scores, tallies, strict=True)), strict=True
    )
    return p_values(np.array(own), np.array(heaviest))


def at_peaks(lattice: Lattice, regions: Ints, values: Floats) -> Floats:
    """Give each region the value at its peak. `regions` are scores, and 0 outside, which gets 1."""
    voxels = np.flatnonzero(regions)
    region = _join(lattice, regions[:, None], voxels)
    order = np.lexsort((values[voxels], -np.abs(regions[voxels])))
    peaks = voxels[order[np.unique(region[order], return_index=True)[1]]]
    result = np.ones(len(regions))
    result[voxels] = values[peaks[region]]
    return result


def _masses(lattice: Lattice, scores: Ints, tally: Ints) -> tuple[Floats, Floats]:
    """The mass of the cluster that each real voxel is in, and that of each map's heaviest."""
    reached = (tally >= FORMING_SHARE * lattice.size).sum(axis=0) - 1
    threshold = max(int(np.median(reached)), 1)
    places = np.flatnonzero(np.abs(scores) >= threshold)
    cluster = _join(lattice, scores, places)
    mass = np.bincount(cluster, np.abs(scores.ravel()[places]))[cluster]
    voxels, maps = np.divmod(places, scores.shape[1])
    own, heaviest = np.zeros(lattice.size), np.zeros(scores.shape[1])
    own[voxels[maps == 0]] = mass[maps == 0]
    np.maximum.at(heaviest, maps, mass)
    return own, heaviest


def _join(lattice: Lattice, scores: Ints, places: Ints) -> Ints:
    """Number the clusters of one sign that these ascending flat indices of voxels × maps form."""
    voxels, maps = np.divmod(places, scores.shape[1])
    is_positive = scores.ravel()[places] > 0
    earlier, direction = np.nonzero(lattice.ahead[voxels] >= 0)
    neighbours = lattice.ahead[voxels[earlier], direction] * np.int64(scores.shape[1])
    neighbours += maps[earlier]
    later = places.searchsorted(neighbours).clip(max=len(places) - 1)
    joined = (places[later] == neighbours) & (is_positive[earlier] == is_positive[later])
    edges = np.ones(joined.sum()), (earlier[joined], later[joined])
    return connected_components(coo_array(edges, shape=(len(places),) * 2), directed=False)[1]
