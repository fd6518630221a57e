"""From a scan, clean or corrupted, to the samples that decoders see."""

import numpy as np

from boldproof.config.preprocess import Preprocess
from boldproof.config.target import Target
from boldproof.datasets.cleaning.confounds import regressors
from boldproof.datasets.cleaning.projection import cleaned_blocks, orthonormal_basis
from boldproof.datasets.masking.brain import Brain
from boldproof.datasets.masking.extraction import extract
from boldproof.datasets.runs import Run
from boldproof.datasets.samples import Samples
from boldproof.datasets.sampling.recipe import Recipe, make_recipe, make_timeline
from boldproof.injection.fmri.scan import Scan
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
    samples = np.empty((len(recipe.pick), series.shape[1]), np.float32)
    if len(samples):
        kept = recipe.timeline.kept
        rows = slice(kept[0], kept[-1] + 1) if np.ptp(kept) < len(kept) else kept  # saves a copy
        basis = orthonormal_basis(np.column_stack([nuisance, recipe.shared]))
        for columns, block in cleaned_blocks(series, basis, standardize, rows):
            samples[:, columns] = recipe.sample(block)
    return samples
