"""A condition's maps, and how well they agree with the clean ones and with the truth."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel

from boldproof import store
from boldproof.config.simulation import SimulatedDataset
from boldproof.datasets.geometry import Geometry
from boldproof.inference.robustness.agreement import dice, map_r
from boldproof.inference.segmentation import Segmentation
from boldproof.types import Floats, Ints


@dataclass(frozen=True)
class Maps:
    """What `segment` saved."""

    maps: dict[str, Floats]
    """Outputs × features: the pattern, and weights or attributions."""
    geometry: Geometry | None
    regions: list[Segmentation] | None
    """One per output."""
    why_not: str

    @classmethod
    def load(cls, path: Path | None) -> Self | None:
        if path is None or (saved := store.load(path))["maps"] is None:
            return None
        return cls(
            saved["maps"],
            saved["geometry"] and Geometry(**saved["geometry"]),
            saved["regions"] and [Segmentation(**regions) for regions in saved["regions"]],
            saved["why_not"],
        )

    @property
    def labels(self) -> Ints | None:
        return None if self.regions is None else np.array([r.labels for r in self.regions])


class Truth(BaseModel):
    """The regions that were planted in a simulated study."""

    dataset: SimulatedDataset
    is_reversed: bool
    """Whether the study lists the classes the other way round."""

    def labels(self, geometry: Geometry) -> Ints:
        from boldproof.datasets.simulation import truth

        planted = truth(self.dataset)[geometry.mask][None]
        return np.array([0, 2, 1])[planted] if self.is_reversed else planted


def agreements(maps: Maps, clean: Maps, truth: Ints | None) -> dict[str, float]:
    """The map metrics that are defined for `maps`."""
    found = {"map_r": map_r(maps.maps["pattern"], clean.maps["pattern"])}
    for metric, reference in (("dice_clean", clean.labels), ("dice_truth", truth)):
        if maps.labels is not None and reference is not None:
            found[metric] = dice(maps.labels, reference)
    return found
