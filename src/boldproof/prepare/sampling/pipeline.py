"""From a scan, clean or corrupted, to the samples that decoders see."""

import numpy as np

from boldproof.config.preprocess import Preprocess
from boldproof.config.target import Target
from boldproof.core.runs import Run
from boldproof.core.scan import Scan
from boldproof.prepare.cleaning.confounds import regressors
from boldproof.prepare.cleaning.projection import cleaned_blocks, orthonormal_basis
from boldproof.prepare.masking.brain import Brain
from boldproof.prepare.masking.extraction import extract
from boldproof.prepare.sampling.recipe import Recipe, make_recipe, make_timeline
from boldproof.prepare.sampling.samples import Samples
from boldproof.types import Floats


def make_samples(
    scan: Scan, run: Run, brain: Brain, preprocess: Preprocess, target: Target
) -> Samples:
    """Masks, smooths, cleans and labels one run, with the inventory's settings."""
    series = extract(scan.signal, brain, preprocess.smoothing)
    timeline = make_timeline(run, scan.confounds, preprocess, series.lost)
    recipe = make_recipe(run, timeline, scan.events, target)
    measures = regressors(scan.confounds, run.controls, run.n_volumes)
    controls = np.column_stack([measures, series.global_signal])
    return Samples(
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
