"""`inject`: corrupt the data, then mask and clean it as if nothing had happened."""

from pathlib import Path

from boldproof import store
from boldproof.datasets.corruption.scenarios import check_level, check_reached
from boldproof.injection.parameters import LevelExceeded
from boldproof.stages.sources import Error, Source


def run(
    output: Path,
    source: Source,
    error: Error | None = None,
    surveys: list[Path] = [],  # noqa: B006
    may_skip: bool = False,
) -> None:
    """With `may_skip`, a level that the `surveys` of the clean runs already exceed is left out."""
    clean = [measures for path in surveys for measures in store.load(path, "measures")["measures"]]
    try:
        if error:
            check_level(error.scenario, clean)
        drawn = source.draw(error)
        if error:
            check_reached(error.scenario, drawn.measures)
    except LevelExceeded as exceeded:
        if not may_skip:
            raise
        store.save(output, {"skipped": str(exceeded)})
        return
    store.save(
        output,
        {
            "skipped": None,
            "X": drawn.samples.X,
            "controls": drawn.samples.controls,
            "designs": drawn.samples.runs,
            "measures": drawn.measures,
            "preview": drawn.preview,
        },
    )
