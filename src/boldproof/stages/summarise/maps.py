"""How well a condition's maps agree with the clean ones and with the truth."""

import numpy as np
from pydantic import BaseModel

from boldproof.config.simulation import SimulatedDataset
from boldproof.datasets.geometry import Geometry
from boldproof.inference.robustness.agreement import dice, map_r
from boldproof.stages.outputs.segmented import Segmented
from boldproof.types import Ints


class Truth(BaseModel):
    """The regions that were planted in a simulated study."""

    dataset: SimulatedDataset
    is_reversed: bool
    """Whether the study lists the classes the other way round."""

    def labels(self, geometry: Geometry) -> Ints:
        from boldproof.datasets.simulation import truth

        planted = truth(self.dataset)[geometry.mask][None]
        return np.array([0, 2, 1])[planted] if self.is_reversed else planted


def agreements(maps: Segmented, clean: Segmented, truth: Ints | None) -> dict[str, float]:
    """The map metrics that are defined for `maps`."""
    found = {"map_r": map_r(maps.maps["pattern"], clean.maps["pattern"])}
    for metric, reference in (("dice_clean", clean.labels), ("dice_truth", truth)):
        if maps.labels is not None and reference is not None:
            found[metric] = dice(maps.labels, reference)
    return found
