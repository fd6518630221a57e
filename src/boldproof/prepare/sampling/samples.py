"""From a run to its scan and from that, clean or corrupted, to the samples that decoders see."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from boldproof.config.preprocess import Preprocess
from boldproof.config.target import Target
from boldproof.core.design import RunDesign
from boldproof.core.runs import Run
from boldproof.core.scan import Scan
from boldproof.prepare.cleaning.confounds import numeric_columns, read_confounds_table, regressors
from boldproof.prepare.cleaning.projection import cleaned_blocks, orthonormal_basis
from boldproof.prepare.masking.brain import Brain
from boldproof.prepare.masking.extraction import extract
from boldproof.prepare.sampling.recipe import Recipe, make_recipe, make_timeline
from boldproof.prepare.targets.events import encode, read_trials
from boldproof.reading.signal import load_signal
from boldproof.types import Floats


@dataclass(frozen=True)
class RunSamples:
    """The rows of one or more runs, in the order of `runs`."""

    X: Floats
    """Samples × features in float32."""
    controls: Floats
    """Samples × confounds, for the control decoder; it may have no columns."""
    runs: tuple[RunDesign, ...]


def open_scan(run: Run, signal: Path, brain: Brain, target: Target) -> Scan:
    """`signal` is the run's cached signal, and `target` is the inventory's."""
    return Scan(
        signal=load_signal(signal),
        brain=brain.voxels,
        affine=brain.affine,
        tr=run.tr,
        events=encode(read_trials(run, target, run.latent), target, run.roles),
        confounds=read_confounds(run),
        start_time=run.start_time,
    )


def read_confounds(run: Run) -> dict[str, Floats]:
    if run.confounds is None:
        return {}
    table = read_confounds_table(run.confounds, run.n_volumes)
    return numeric_columns(table, table.names)


def make_samples(
    scan: Scan, run: Run, brain: Brain, preprocess: Preprocess, target: Target
) -> RunSamples:
    """Masks, smooths, cleans and labels one run, with the inventory's settings."""
    series = extract(scan.signal, brain, preprocess.smoothing)
    timeline = make_timeline(run, scan.confounds, preprocess, series.lost)
    recipe = make_recipe(run, timeline, scan.events, target)
    measures = regressors(scan.confounds, run.controls, run.n_volumes)
    controls = np.column_stack([measures, series.global_signal])
    return RunSamples(
        X=_sample(series.features, recipe, timeline.nuisance, preprocess.standardize),
        controls=_sample(controls, recipe, timeline.drift, standardize=True),
        runs=(recipe.design,),
    )


def _sample(series: Floats, recipe: Recipe, nuisance: Floats, standardize: bool) -> Floats:
    if not len(recipe.pick):
        return np.empty((0, series.shape[1]), np.float32)
    kept = recipe.timeline.kept
    rows = slice(kept[0], kept[-1] + 1) if np.ptp(kept) < len(kept) else kept  # saves a copy
    basis = orthonormal_basis(np.column_stack([nuisance, recipe.shared]))
    # Volumes are picked as they are cleaned. Mixtures of them are one product at the end.
    picks_volumes = recipe.pick.ndim == 1
    cleaned = np.empty((len(recipe.pick if picks_volumes else kept), series.shape[1]), series.dtype)
    for columns, block in cleaned_blocks(series, basis, standardize, rows):
        cleaned[:, columns] = recipe.sample(block) if picks_volumes else block
    return (cleaned if picks_volumes else recipe.sample(cleaned)).astype(np.float32, copy=False)


def join(parts: Iterable[RunSamples], expected: int = 1) -> RunSamples:
    """Each of about `expected` parts is copied as it comes, so that no samples are held twice."""
    X, end = np.empty((0, 0), np.float32), 0
    controls: list[Floats] = []
    runs: list[RunDesign] = []
    for count, part in enumerate(parts, 1):
        start, end = end, end + len(part.X)
        if count == 1 or end > len(X):
            room = math.ceil(1.25 * end * max(expected / count, 1))  # Unused rows take no memory.
            filled, X = X[:start], np.empty((room, part.X.shape[1]), np.float32)
            X[:start] = filled.reshape(start, X.shape[1])
        X[start:end] = part.X
        controls.append(part.controls)
        runs += part.runs
    return RunSamples(X[:end], np.concatenate(controls or [X]), tuple(runs))
