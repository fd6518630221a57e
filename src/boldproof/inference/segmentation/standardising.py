"""Bring a real map and its null maps to one scale, voxel by voxel."""

from dataclasses import dataclass

import numpy as np

from boldproof.types import Floats

# Between these values of |z|, a correlation passes from its own voxel's SD to the median voxel's.
STANDING_OUT = (2.0, 3.0)


@dataclass(frozen=True)
class Scale:
    """What turns each voxel's deviations into z."""

    spread: Floats
    """The voxel's SD over all maps."""
    excess: Floats | None
    """For correlations: the share by which that SD exceeds the median voxel's."""

    def apply(self, deviations: Floats) -> Floats:
        """Turn voxels × maps into z, in place.

        Permutations that partly agree with the real labels show part of the effect. A strong effect
        thus widens its voxels as fast as it grows, and its z would stall near 3. So a correlation
        that stands out is measured by the median voxel's SD, if that is smaller. Ordinary values
        keep their own voxel's SD, so that voxels which are merely noisy hide nothing.
        """
        z = deviations
        z /= np.where(self.spread > 0, self.spread, 1)[:, None]
        if self.excess is not None:
            places = np.flatnonzero((z > STANDING_OUT[0]) | (z < -STANDING_OUT[0]))
            high = z.take(places)
            passed = np.interp(np.abs(high), STANDING_OUT, (0, 1))
            z.put(places, high * (1 + self.excess[places // z.shape[1]] * passed))
        return z


def standardise(values: Floats, nulls: Floats, correlations: bool) -> tuple[Floats, Scale]:
    """Voxels × maps of z, the real map first. All maps count towards each voxel's mean and SD."""
    z = np.empty((len(values), 1 + len(nulls)), np.float32)
    z[:, 0], z[:, 1:] = values, np.transpose(nulls)
    z -= z.mean(axis=1, keepdims=True, dtype=float).astype(np.float32)
    spread = np.sqrt(np.einsum("vm,vm->v", z, z, dtype=float) / z.shape[1]).astype(np.float32)
    excess = None
    if correlations and spread.any():
        excess = np.maximum(spread / np.median(spread[spread > 0]) - 1, 0)
    scale = Scale(spread, excess)
    return scale.apply(z), scale
