"""`prepare`: make the clean samples, and describe the data for later steps and the report."""

import sys
from pathlib import Path
from typing import Any

import numpy as np

from boldproof.errors import InputError
from boldproof.files import checksum
from boldproof.prepare.quality.label_timing import combine_alignment, shifted_response
from boldproof.prepare.quality.measures import describe_run
from boldproof.reading.nifti import read_volume
from boldproof.results.images import fill_grid, grey_window, to_bytes
from boldproof.stages.samplers import RunSampler, Sampler
from boldproof.stages.samples import Samples
from boldproof.stages.stage import WARNING, Cost, Output, Size, Stage
from boldproof.types import AnyArray


class Prepare(Stage[Samples]):
    rule = "prepare"
    is_temporary = True

    sampler: Sampler

    def run(self) -> Samples:
        return self.sampler.draw(None)

    def cost(self, size: Size) -> Cost:
        return self.sampler.cost(size)

    @property
    def code(self) -> list[str]:
        return self.sampler.code


class Surveyed(Output):
    """One subject's clean data."""

    n_features: int
    n_samples: list[int]
    """Of each run."""
    measures: list[dict[str, float]]
    """Each run's tSNR, FD and DVARS."""
    quality: dict[str, Any] | None
    """What the report shows of fMRI runs, as it is published."""
    checksums: list[str]
    """Of the survey's `files`."""


class Survey(Stage[Surveyed]):
    rule = "prepare"

    sampler: Sampler
    clean: Samples
    anatomy: Path | None
    files: list[Path]
    """The user's files behind `sampler`."""

    def run(self) -> Surveyed:
        space = self.clean.space  # It is quicker to read than the samples.
        return Surveyed(
            n_features=int(space.mask.sum()) if space else self.clean.X.shape[1],
            n_samples=[len(design.times) for design in self.clean.designs],
            measures=self.clean.measures,
            quality=_quality(self.sampler, self.anatomy)
            if isinstance(self.sampler, RunSampler)
            else None,
            checksums=[checksum(file) for file in self.files],
        )

    def cost(self, size: Size) -> Cost:
        seconds, memory, matrix = self.sampler.cost(size)
        return Cost(seconds / 2, memory, 0.02 * matrix)

    @property
    def code(self) -> list[str]:
        return self.sampler.code


def _quality(sampler: RunSampler, anatomy: Path | None) -> dict[str, Any]:
    runs, tsnr, responses = {}, [], []
    subject = sampler.opened
    for run, scan in subject.clean_scans():
        quality = describe_run(scan, run, subject.voxels, sampler.preprocess, sampler.target)
        carpet = quality.carpet.astype(np.float16)
        runs[run.name] = {**vars(quality), "carpet": carpet}
        tsnr.append(runs[run.name].pop("tsnr"))
        responses.append(
            shifted_response(scan, run, subject.voxels, sampler.preprocess, sampler.target)
        )
    if (alignment := combine_alignment(responses)).is_suspect:
        shift = alignment.best_shift
        print(
            f"{WARNING}The labels of subject {sampler.runs[0].subject} fit the signal much better "
            f"{abs(shift):g} s {'later' if shift > 0 else 'earlier'}. "
            "Check the onsets and the lag.",
            file=sys.stderr,
        )
    return {
        "runs": runs,
        "tsnr": np.median(tsnr, axis=0),
        "alignment": alignment,
        "anatomy": anatomy and _anatomy(sampler, anatomy),
    }


def _anatomy(sampler: RunSampler, path: Path) -> AnyArray | None:
    """The T1-weighted image, cut to the brain, because reports are passed on and faces identify."""
    try:
        volume, affine = read_volume(path)
    except InputError:
        return None  # It is only a backdrop, and the report says which one it uses.
    grid = sampler.space.mask.shape, sampler.space.affine
    in_brain = (
        fill_grid(sampler.brain.voxels.astype(np.float32), sampler.brain.affine, *grid) > 0.25
    )
    anatomy = fill_grid(volume, affine, *grid) * in_brain
    return to_bytes(anatomy, *grey_window(anatomy)) if anatomy.any() else None
