"""What decoders are fitted to."""

from collections.abc import Iterable
from pathlib import Path

from boldproof import store
from boldproof.core.design import RunDesign
from boldproof.core.space import Space
from boldproof.stages.stage import Output
from boldproof.types import Floats


class Samples(Output):
    """One subject's cleaned samples in one condition."""

    X: Floats
    controls: Floats
    """Samples × confounds, for the control decoder."""
    designs: list[RunDesign]
    space: Space | None
    measures: list[dict[str, float]]
    """The tSNR, FD and DVARS that each run ended up with."""
    preview: Floats | None
    """One volume or picture as the error left it, on the features' grid."""

    def save(self, path: Path) -> None:
        store.save(path, vars(self), mapped=True)


def designs_of(parts: Iterable[Samples]) -> list[RunDesign]:
    """Those of all the subjects' runs, in the order of their samples."""
    return [design for part in parts for design in part.designs]
