"""`survey`: describe the clean data, for the steps that must know it and for the report."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np

from boldproof.datasets.quality.alignment import combine_alignment, shifted_response
from boldproof.datasets.quality.measures import describe_run
from boldproof.datasets.reading.nifti import read_volume
from boldproof.errors import InputError
from boldproof.results.underlay import fill_grid, grey_window, to_bytes
from boldproof.stages.outputs.survey import Survey
from boldproof.stages.sources import RunSource, Source
from boldproof.types import AnyArray


def run(output: Path, source: Source, files: list[Path]) -> None:
    """`files` are the user's files behind `source`, whose checksums go into the provenance."""
    drawn = source.draw(None)
    Survey(
        designs=drawn.designs,
        geometry=source.geometry,
        n_features=drawn.X.shape[1],
        measures=drawn.measures,
        quality=_quality(source) if isinstance(source, RunSource) else None,
        checksums={str(file): _checksum(file) for file in files},
    ).save(output)


def _quality(source: RunSource) -> dict[str, Any]:
    runs, tsnr, responses = {}, [], []
    for run, scan in source.scans():
        quality = describe_run(scan, run, source.brain, source.preprocess)
        carpet = quality.carpet.astype(np.float16)
        runs[run.name] = {**vars(quality), "carpet": carpet}
        tsnr.append(runs[run.name].pop("tsnr"))
        responses.append(
            shifted_response(scan, run, source.brain, source.preprocess, source.target)
        )
    return {
        "runs": runs,
        "tsnr": np.median(tsnr, axis=0),
        "alignment": combine_alignment(responses),
        "anatomy": _anatomy(source),
    }


def _anatomy(source: RunSource) -> AnyArray | None:
    """The T1-weighted image, cut to the brain, because reports are passed on and faces identify."""
    if (path := source.runs[0].anatomy) is None:
        return None
    try:
        volume, affine = read_volume(path)
    except InputError:
        return None  # It is only a backdrop, and the report says which one it uses.
    grid = source.geometry.mask.shape, source.geometry.affine
    in_brain = fill_grid(source.brain.voxels.astype(np.float32), source.brain.affine, *grid) > 0.25
    anatomy = fill_grid(volume, affine, *grid) * in_brain
    return to_bytes(anatomy, *grey_window(anatomy)) if anatomy.any() else None


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
