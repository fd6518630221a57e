"""What `load` makes of a dataset of finished samples."""

from dataclasses import dataclass

from boldproof.datasets.geometry import Geometry
from boldproof.datasets.rows.labels import RowLabels
from boldproof.stages.outputs.saved import Saved
from boldproof.types import AnyArray


@dataclass(frozen=True)
class Rows(Saved):
    X: AnyArray
    labels: RowLabels
    geometry: Geometry | None
