"""Each voxel's score: its own z, moved towards what the field believes.

Scores are whole numbers of small steps, so that all maps can be counted in one pass, unsorted.
"""

import numpy as np

from boldproof.compiling import cached_njit
from boldproof.types import Floats, Ints

# How far its neighbours may lower or raise a voxel's |z|. The first keeps thin, strong effects;
# the second keeps a region from swallowing voxels that show nothing themselves.
MOST_LOWERED, MOST_RAISED = 0.75, 2.0
STEPS_PER_Z = 256
HIGHEST = 32 * STEPS_PER_Z


@cached_njit(fastmath=True, error_model="numpy")
def score(z: Floats, log_odds: Floats, scale: float, noise_level: Floats) -> Ints:
    """Voxels × maps: the belief in each voxel's own sign, within reach of its |z|, with that sign.

    `scale` brings the log-odds to the scale of z. Each map is first divided by its `noise_level`.
    """
    scores = np.empty(z.shape, np.int16)
    gain = np.float32(STEPS_PER_Z) / noise_level
    lowered, raised = np.float32(MOST_LOWERED * STEPS_PER_Z), np.float32(MOST_RAISED * STEPS_PER_Z)
    for voxel in range(z.shape[0]):
        for map_ in range(z.shape[1]):
            sign = np.sign(z[voxel, map_])
            size = abs(z[voxel, map_]) * gain[map_]
            belief = sign * np.float32(scale) * log_odds[voxel, map_] * gain[map_]
            belief = min(max(belief, size - lowered, np.float32(0)), size + raised)
            scores[voxel, map_] = np.int32(sign * min(belief, np.float32(HIGHEST)))
    return scores


def capped(scores: Ints, z: Floats) -> Ints:
    """One map's scores, kept within reach of a second map's z, and 0 where the signs differ."""
    reach = np.minimum(np.abs(scores), (np.abs(z) + MOST_RAISED) * STEPS_PER_Z)
    return (np.sign(scores) * (scores * z > 0) * reach).astype(np.int16)


def tally(scores: Ints) -> Ints:
    """Thresholds × maps: how many voxels score at least that high, with either sign."""
    highest = max(int(scores.max(initial=0)), -int(scores.min(initial=0)))
    return _histograms(scores, highest)[::-1].cumsum(axis=0)[::-1]


@cached_njit()
def _histograms(scores: Ints, highest: int) -> Ints:
    counts = np.zeros((highest + 2, scores.shape[1]), np.int32)
    for voxel in range(scores.shape[0]):
        for map_ in range(scores.shape[1]):
            counts[np.uint64(abs(scores[voxel, map_])), map_] += 1
    return counts
