"""`prepare`: make the clean samples, and describe the data for later steps and the report."""

from pathlib import Path
from typing import Any

import numpy as np

from boldproof.errors import InputError
from boldproof.files import checksum
from boldproof.prepare.quality.alignment import combine_alignment, shifted_response
from boldproof.prepare.quality.measures import describe_run
from boldproof.reading.nifti import read_volume
from boldproof.results.images import fill_grid, grey_window, to_bytes
from boldproof.stages.samplers import RunSource, Source
from boldproof.stages.samples import Samples
from boldproof.stages.stage import Cost, Output, Size, Stage
from boldproof.types import AnyArray


class Prepare(Stage[Samples]):
    rule = "prepare"
    is_temporary = True

    source: Source

    def run(self) -> Samples:
        return self.source.draw(None)

    def cost(self, size: Size) -> Cost:
        return self.source.cost(size)

    @property
    def code(self) -> list[str]:
        return self.source.code


class Surveyed(Output):
    """One subject's clean data."""

    n_features: int
    measures: list[dict[str, float]]
    """Each run's tSNR, FD and DVARS."""
    quality: dict[str, Any] | None
    """What the report shows of fMRI runs, as it is published."""
    checksums: list[str]
    """Of the survey's `files`."""


class Survey(Stage[Surveyed]):
    rule = "prepare"

    source: Source
    clean: Samples
    anatomy: Path | None
    files: list[Path]
    """The user's files behind `source`."""

    def run(self) -> Surveyed:
        geometry = self.clean.geometry  # It is quicker to read than the samples.
        return Surveyed(
            n_features=int(geometry.mask.sum()) if geometry else self.clean.X.shape[1],
            measures=self.clean.measures,
            quality=_quality(self.source, self.anatomy)
            if isinstance(self.source, RunSource)
            else None,
            checksums=[checksum(file) for file in self.files],
        )

    def cost(self, size: Size) -> Cost:
        seconds, memory, matrix = self.source.cost(size)
        return Cost(seconds / 2, memory, 0.02 * matrix)

    @property
    def code(self) -> list[str]:
        return self.source.code


def _quality(source: RunSource, anatomy: Path | None) -> dict[str, Any]:
    runs, tsnr, responses = {}, [], []
    subject = source.opened
    for run, scan in subject.clean_scans():
        quality = describe_run(scan, run, subject.voxels, source.preprocess)
        carpet = quality.carpet.astype(np.float16)
        runs[run.name] = {**vars(quality), "carpet": carpet}
        tsnr.append(runs[run.name].pop("tsnr"))
        responses.append(
            shifted_response(scan, run, subject.voxels, source.preprocess, source.target)
        )
    return {
        "runs": runs,
        "tsnr": np.median(tsnr, axis=0),
        "alignment": combine_alignment(responses),
        "anatomy": anatomy and _anatomy(source, anatomy),
    }


def _anatomy(source: RunSource, path: Path) -> AnyArray | None:
    """The T1-weighted image, cut to the brain, because reports are passed on and faces identify."""
    try:
        volume, affine = read_volume(path)
    except InputError:
        return None  # It is only a backdrop, and the report says which one it uses.
    grid = source.geometry.mask.shape, source.geometry.affine
    in_brain = fill_grid(source.brain.voxels.astype(np.float32), source.brain.affine, *grid) > 0.25
    anatomy = fill_grid(volume, affine, *grid) * in_brain
    return to_bytes(anatomy, *grey_window(anatomy)) if anatomy.any() else None
