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


def cluster_p_values(
    lattice: Lattice, scores: Sequence[Ints], tallies: Sequence[Ints], regions: Ints | None = None
) -> Floats:
    """Per voxel of the real map: how often a map's heaviest cluster weighs as much as the voxel's.

    `scores` holds voxels × maps for each reading, the real map first. A cluster may hold several
    of the real map's `regions`, given as for `at_peaks`. Only the heaviest gets the cluster's mass,
    and the others their own: else a speck of noise would pass with the true region beside it.
    """
    region = np.zeros(lattice.size, int)
    if regions is not None:
        region[regions != 0] = 1 + _join(lattice, regions[:, None], np.flatnonzero(regions))
    readings = zip(scores, tallies, strict=True)
    own, heaviest = zip(*(_masses(lattice, *reading, region) for reading in readings), strict=True)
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


def _masses(lattice: Lattice, scores: Ints, tally: Ints, region: Ints) -> tuple[Floats, Floats]:
    """The mass of the cluster that each real voxel is in, and that of each map's heaviest."""
    reached = (tally >= FORMING_SHARE * lattice.size).sum(axis=0) - 1
    threshold = max(int(np.median(reached)), 1)
    places = np.flatnonzero(np.abs(scores) >= threshold)
    cluster = _join(lattice, scores, places)
    sizes = np.abs(scores.ravel()[places])
    mass = np.bincount(cluster, sizes)[cluster]
    voxels, maps = np.divmod(places, scores.shape[1])
    own, heaviest = np.zeros(lattice.size), np.zeros(scores.shape[1])
    np.maximum.at(heaviest, maps, mass)
    voxels, cluster, sizes, mass = (values[maps == 0] for values in (voxels, cluster, sizes, mass))
    part = np.unique(cluster * np.int64(lattice.size + 1) + region[voxels], return_inverse=True)[1]
    part_mass = np.bincount(part, sizes * (region[voxels] > 0))[part]
    np.maximum.at(leading := np.zeros(len(places)), cluster, part_mass)
    own[voxels] = np.where(part_mass == leading[cluster], mass, part_mass)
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
