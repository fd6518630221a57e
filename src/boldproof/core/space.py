"""Where in the brain, or in a picture, each feature lies."""

from dataclasses import dataclass

import numpy as np

from boldproof.affines import voxel_sizes
from boldproof.types import AnyArray, Bools, Floats


@dataclass(frozen=True)
class Space:
    """Features are the true voxels of `mask`, in C order."""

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
