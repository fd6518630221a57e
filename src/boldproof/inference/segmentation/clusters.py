"""Connected regions of a segmentation, as the rows of a table."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from boldproof.inference.segmentation.rates import CLUSTER_ALPHA
from boldproof.types import Floats, Ints

SIGNS = {1: ("positive", 1), 2: ("negative", -1)}


@dataclass(frozen=True)
class Cluster:
    """Voxels of one sign that are joined by their faces."""

    sign: str
    voxels: int
    volume_mm3: float
    peak_value: float
    """The highest value of a positive cluster, the lowest of a negative one."""
    x: float
    """With `y` and `z`, the peak's world coordinates."""
    y: float
    z: float
    p_cluster: float | None = None
    """Family-wise over the map: the chance that noise alone gives a cluster as heavy anywhere."""

    @property
    def passes(self) -> bool:
        return self.p_cluster is not None and self.p_cluster <= CLUSTER_ALPHA


def find_clusters(
    labels: Ints, values: Floats, affine: Floats, p_cluster: Floats | None = None
) -> list[Cluster]:
    """The clusters of a 3-D volume of labels, with their peaks in `values`.

    Those that pass by the volume `p_cluster` come first, and within each part the largest.
    """
    voxel_volume = abs(float(np.linalg.det(affine[:3, :3])))
    clusters = []
    for label, (name, sign) in SIGNS.items():
        numbered, _ = ndimage.label(labels == label)
        for members in ndimage.value_indices(numbered, ignore_value=0).values():
            peak = _peak(np.transpose(members), sign * values[members], affine)
            x, y, z = (affine @ [*peak, 1])[:3].tolist()
            size = len(members[0])
            p = None if p_cluster is None else float(p_cluster[peak])
            clusters.append(
                Cluster(name, size, size * voxel_volume, float(values[peak]), x, y, z, p)
            )
    return sorted(clusters, key=lambda c: (not c.passes, -c.voxels, -abs(c.peak_value)))


def _peak(voxels: Ints, heights: Floats, affine: Floats) -> tuple[int, ...]:
    """The highest voxel. Accuracies often tie, and then it is the one nearest their middle."""
    highest = voxels[heights == heights.max()]
    distances = np.linalg.norm((highest - highest.mean(axis=0)) @ affine[:3, :3].T, axis=1)
    return tuple(highest[distances.argmin()])
