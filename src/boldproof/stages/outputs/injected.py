"""What `inject` makes."""

from dataclasses import dataclass

from boldproof.inference.design import RunDesign
from boldproof.stages.outputs.saved import Saved
from boldproof.types import Floats


@dataclass(frozen=True)
class Injected(Saved):
    """One subject's cleaned samples in one condition."""

    X: Floats
    controls: Floats
    """Samples × confounds, for the control decoder."""
    designs: list[RunDesign]
    measures: list[dict[str, float]]
    """The tSNR, FD and DVARS that each run ended up with."""
    preview: Floats | None
    """One volume or picture as the error left it, on the features' grid."""
