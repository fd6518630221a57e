"""`inject`: corrupt the data, then mask and clean it as if nothing had happened."""

from collections.abc import Sequence
from pathlib import Path

from boldproof.datasets.corruption.scenarios import check_level, check_reached
from boldproof.injection.parameters import LevelExceeded
from boldproof.stages.outputs.saved import skip
from boldproof.stages.outputs.survey import Survey
from boldproof.stages.sources import Error, Source


def run(
    output: Path,
    source: Source,
    error: Error | None = None,
    surveys: Sequence[Path] = (),
    may_skip: bool = False,
) -> None:
    """With `may_skip`, a level that the runs, which `surveys` describe, cannot take is left out."""
    clean = [measures for path in surveys for measures in Survey.open(path).measures]
    try:
        if error:
            check_level(error.scenario, clean)
        drawn = source.draw(error)
        if error:
            check_reached(error.scenario, drawn.measures)
    except LevelExceeded as exceeded:
        if not may_skip:
            raise
        skip(output, str(exceeded))
        return
    drawn.save(output)
