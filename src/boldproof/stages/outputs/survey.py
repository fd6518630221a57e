"""What `survey` makes."""

from dataclasses import dataclass
from typing import Any

from boldproof.datasets.geometry import Geometry
from boldproof.inference.design import RunDesign
from boldproof.stages.outputs.saved import Saved


@dataclass(frozen=True)
class Survey(Saved):
    """One subject's clean data."""

    designs: list[RunDesign]
    geometry: Geometry | None
    n_features: int
    measures: list[dict[str, float]]
    """Each run's tSNR, FD and DVARS."""
    quality: dict[str, Any] | None
    """What the report shows of fMRI runs, as it is published."""
    checksums: dict[str, str]
    """Of the user's files, by path."""
