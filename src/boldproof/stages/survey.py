"""`survey`: describe the clean data, for the steps that must know it and for the report."""

import hashlib
from pathlib import Path
from typing import Any

from boldproof import store
from boldproof.datasets.alignment import combine_alignment, shifted_response
from boldproof.datasets.quality import describe_run
from boldproof.stages.sources import RunSource, Source


def run(output: Path, source: Source, files: list[Path]) -> None:
    """`files` are the user's files behind `source`, whose checksums go into the provenance."""
    drawn = source.draw(None)
    store.save(
        output,
        {
            "designs": drawn.samples.runs,
            "geometry": source.geometry,
            "measures": drawn.measures,
            "n_features": drawn.samples.X.shape[1],
            "quality": _quality(source) if isinstance(source, RunSource) else None,
            "checksums": {str(file): _checksum(file) for file in files},
        },
    )


def _quality(source: RunSource) -> dict[str, Any]:
    runs, responses = {}, []
    for run, scan in source.scans():
        runs[run.name] = describe_run(scan, run, source.brain, source.preprocess)
        responses.append(
            shifted_response(scan, run, source.brain, source.preprocess, source.target)
        )
    return {"runs": runs, "alignment": combine_alignment(responses)}


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
