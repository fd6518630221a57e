"""How well a condition's maps agree with the clean ones and with the truth."""

import numpy as np
from pydantic import BaseModel

from boldproof.config.simulation import SimulatedDataset
from boldproof.datasets.geometry import Geometry
from boldproof.inference.robustness.agreement import dice, map_r
from boldproof.stages.segment import Segmented
from boldproof.types import Ints


class Truth(BaseModel):
    """The regions that were planted in a simulated study."""

    dataset: SimulatedDataset

    def labels(self, geometry: Geometry, classes: list[str]) -> Ints:
        from boldproof.datasets.simulation import truth
        from boldproof.datasets.simulation.task import CLASSES

        planted = truth(self.dataset)[geometry.mask][None]
        return np.array([0, 2, 1])[planted] if classes[:1] == [CLASSES[1]] else planted


def agreements(maps: Segmented, clean: Segmented, truth: Ints | None) -> dict[str, float]:
    """The map metrics that are defined for `maps`."""
    found = {"map_r": map_r(maps.maps["pattern"], clean.maps["pattern"])}
    for metric, reference in (("dice_clean", clean.labels), ("dice_truth", truth)):
        if maps.labels is not None and reference is not None:
            found[metric] = dice(maps.labels, reference)
    return found
