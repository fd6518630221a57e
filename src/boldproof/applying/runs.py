"""New fMRI runs, brought onto a decoder's grid and then cleaned and sampled by the workflow's code.

Resampling comes first. It lowers the noise's variance, and by more in some voxels than in others,
so only z-scoring afterwards gives each voxel the scale that it had in training.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from boldproof.applying.decided import Decided, check_coverage
from boldproof.config.target import Target
from boldproof.core.design import RunDesign
from boldproof.core.remarks import Remarks
from boldproof.core.runs import Run, by_subject
from boldproof.core.space import Space
from boldproof.errors import InputError
from boldproof.prepare.masking.brain import Brain
from boldproof.prepare.masking.grids import coarsened
from boldproof.prepare.sampling.origins import NO_EVENT, trace_run
from boldproof.reading.nifti import has_position, open_image
from boldproof.reading.signal import cache_signal, load_signal
from boldproof.saved.file import DecoderFile
from boldproof.saved.fingerprints import is_trained_run
from boldproof.saved.placement import Placement, is_on_grid, resampling
from boldproof.sources.source import Inventory
from boldproof.stages.load import MakeMask, Masked, Signal
from boldproof.stages.samplers import RunSampler


def check_spaces(decoder: DecoderFile, data: Inventory, same_space: bool, remarks: Remarks) -> None:
    """From names and headers alone, before any voxel is read."""
    grid, trained = decoder.brain, decoder.description.placement
    assert grid
    for runs in by_subject(data.runs).values():
        first, placement = runs[0], Placement.of_runs(runs)
        is_alike = is_on_grid(grid, first.shape, np.array(first.affine))
        if not (same_space or "alignment" in first.checked):
            trained.require(placement, is_alike, str(first.image))
        if not is_alike:
            require_positions(grid, has_position(open_image(first.image)), str(first.image))
            remarks.note(resampled_note(trained, placement), *(run.name for run in runs))


def require_positions(grid: Space, is_placed: bool, what: str) -> None:
    if not is_placed or np.array_equal(grid.affine, np.eye(4)):
        shape = " × ".join(map(str, grid.mask.shape))
        raise InputError(
            f"{what} is not on the decoder's grid of {shape}, and one of the two does not say "
            "where it lies, so it cannot be resampled. Give data on that grid."
        )


def resampled_note(trained: Placement, new: Placement) -> str:
    text = "Images were resampled onto the decoder's grid"
    is_named = trained.name and new.name
    return text if is_named else f"{text}, and taken to be in its space, as one of them names none"


def decide_runs(
    decoder: DecoderFile, runs: list[Run], data: Inventory, scratch: Path
) -> Iterator[Decided]:
    """One subject's. A voxel that they lack stays at its mean, which cleaning has made zero."""
    grid, space = decoder.brain, decoder.space
    assert grid
    assert space
    signals = [Signal.at(scratch / f"{k}.npy") for k in range(len(runs))]
    for run, signal in zip(runs, signals, strict=True):
        cache_signal(run.image, signal.path)
    own = _own_brain(runs, signals, data)
    voxels = grid.unmask(resampling(own.voxels, own.affine, grid)[1])
    in_brain = coarsened(voxels[None].astype(float), grid.affine, space.affine)[0] >= 0.5
    covered = in_brain[space.mask]
    coverage = check_coverage(decoder, covered, str(runs[0].image))
    if not is_on_grid(grid, own.voxels.shape, own.affine):
        _resample(signals, own, grid, is_whole=bool(data.preprocess.smoothing))
    brain = Masked(Brain(replace(space, mask=space.mask & in_brain), voxels, grid.affine))
    marks = np.split(decoder.fingerprints, np.cumsum(decoder.lengths)[:-1])
    for run, signal in zip(runs, signals, strict=True):
        samples = RunSampler([run], [signal], brain, data.preprocess, data.target).draw(None)
        is_seen = is_trained_run(load_signal(signal.path), grid.mask, marks)
        yield Decided(
            decisions=samples.X @ decoder.weights[:, covered].T + decoder.intercept,
            places=_places(run, samples.designs[0], data.target),
            designs=samples.designs,
            coverage=coverage,
            trained_on=[run.name] if is_seen else [],
        )
        signal.path.unlink()


def _own_brain(runs: list[Run], signals: list[Signal], data: Inventory) -> Brain:
    return MakeMask.of(runs, signals, data.preprocess.mask).run().brain


def _resample(signals: list[Signal], own: Brain, grid: Space, is_whole: bool) -> None:
    """Smoothing needs the whole volumes, as it had in training. Otherwise the brain will do."""
    known = np.ones_like(own.voxels) if is_whole else own.voxels
    onto = replace(grid, mask=np.ones_like(grid.mask)) if is_whole else grid
    matrix = resampling(known, own.affine, onto)[0]
    for path in (signal.path for signal in signals):
        volumes = load_signal(path)
        path.unlink()  # What is mapped stays readable.
        resampled = np.lib.format.open_memmap(path, "w+", "f4", (len(volumes), *grid.mask.shape))
        for volume, row in zip(volumes, resampled, strict=True):
            row[onto.mask] = matrix @ volume[known]
        resampled.flush()


def _places(run: Run, design: RunDesign, target: Target) -> list[dict[str, Any]]:
    """Events and volumes count from 0. `true` is the target before any centring."""
    origins, is_volume = trace_run(run, design, target), target.samples == "volume"
    return [
        {
            "subject": run.subject,
            "run": run.name,
            "event": None if event == NO_EVENT else int(event),
            "onset": onset,
            "volume": round((time - run.start_time) / run.tr) if is_volume else None,
            "time": time,
            "true": value,
        }
        for time, event, onset, value in zip(
            design.times, origins.event, origins.onset, origins.value, strict=False
        )
    ]
