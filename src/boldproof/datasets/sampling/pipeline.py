"""From a scan, clean or corrupted, to the samples that decoders see."""

import numpy as np

from boldproof.config.preprocess import Preprocess
from boldproof.config.target import Target
from boldproof.datasets.cleaning.confounds import regressors
from boldproof.datasets.cleaning.projection import clean_in_place, orthonormal_basis
from boldproof.datasets.masking.brain import Brain
from boldproof.datasets.masking.extraction import extract
from boldproof.datasets.runs import Run
from boldproof.datasets.samples import Samples
from boldproof.datasets.sampling.recipe import Recipe, make_recipe, make_timeline
from boldproof.injection.fmri.scan import Scan
from boldproof.types import Floats, Ints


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
    series = _keep_rows_in_place(series, recipe.timeline.kept)
    basis = orthonormal_basis(np.column_stack([nuisance, recipe.shared]))
    clean_in_place(series, basis, standardize)
    is_every_volume = recipe.pick.shape == (len(series),)
    return (series if is_every_volume else recipe.sample(series)).astype(np.float32, copy=False)


def _keep_rows_in_place(series: Floats, rows: Ints) -> Floats:
    for place in np.flatnonzero(rows != np.arange(len(rows))):
        series[place] = series[rows[place]]
    return series[: len(rows)]
