"""What `segment` makes."""

from dataclasses import dataclass

import numpy as np

from boldproof.datasets.geometry import Geometry
from boldproof.inference.segmentation import Segmentation
from boldproof.stages.outputs.saved import Saved
from boldproof.types import Floats, Ints


@dataclass(frozen=True)
class Segmented(Saved):
    """One model's maps in one condition."""

    maps: dict[str, Floats]
    """Outputs × features: the pattern, and weights or attributions."""
    geometry: Geometry | None
    regions: list[Segmentation] | None
    """One per output."""
    why_not: str
    """Why maps on a grid have no regions, or else empty."""

    @property
    def labels(self) -> Ints | None:
        return None if self.regions is None else np.array([r.labels for r in self.regions])
