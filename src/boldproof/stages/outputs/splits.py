"""What `split` makes."""

from dataclasses import dataclass

from boldproof.datasets.geometry import Geometry
from boldproof.inference.folds import FoldPlan
from boldproof.inference.permutations import Null
from boldproof.stages.outputs.saved import Saved


@dataclass(frozen=True)
class Splits(Saved):
    """How one subject, or the group, is decoded in every condition and by every model."""

    n_classes: int
    folds: list[FoldPlan]
    null: Null
    units: dict[str, int]
    """For each run, the number of the run or subject that it is held out with."""
    geometry: Geometry | None
