"""The response against a shift of the labels, so that a timing mistake is visible.

It uses no decoder and no test score, and it changes nothing in the analysis.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from boldproof.config.preprocess import Preprocess
from boldproof.config.target import Target
from boldproof.core.runs import Run
from boldproof.core.scan import Scan
from boldproof.prepare.cleaning.projection import clean_in_place, orthonormal_basis, residuals
from boldproof.prepare.masking.brain import Brain
from boldproof.prepare.masking.extraction import extract
from boldproof.prepare.quality.overlap import target_regressors
from boldproof.prepare.sampling.recipe import make_timeline
from boldproof.types import Floats

SHIFTS = np.arange(-12.0, 13.0)
"""Seconds by which the labels are moved later than the study has them."""
MOST_VOXELS = 30_000
BEST_SHARE = 0.01
FEWEST_BEST = 10
HARMLESS_SHIFT = 2.0
CLEAR_GAIN = 1.3
NOISE_WANDER = 1.5
"""How far one run's curve rises by chance alone, as a multiple of its baseline."""


@dataclass(frozen=True)
class Alignment:
    shifts: Floats
    response: Floats
    """The share of variance that the labels explain in the best voxels, less that in the median
    voxel, averaged over runs."""
    best_shift: float
    is_suspect: bool
    """Whether the labels fit much better at another time."""


def shifted_response(
    scan: Scan, run: Run, brain: Brain, preprocess: Preprocess, target: Target
) -> Floats:
    """One clean run's response at each of `SHIFTS`; NaN if the run has too few usable volumes."""
    series = extract(scan.signal, brain, preprocess.smoothing)
    timeline = make_timeline(run, scan.confounds, preprocess, series.lost)
    if not timeline.is_usable:
        return np.full(len(SHIFTS), np.nan)
    stride = math.ceil(series.features.shape[1] / MOST_VOXELS)
    voxels = series.features[:, ::stride][timeline.kept]
    basis = orthonormal_basis(timeline.nuisance)
    clean_in_place(voxels, basis, standardize=True)
    models = (
        target_regressors(timeline.times - shift, run.tr, scan.events, target) for shift in SHIFTS
    )
    bases = [orthonormal_basis(residuals(model, basis)).T.astype(np.float32) for model in models]
    loadings = np.concatenate(bases) @ voxels  # One product reads the voxels once.
    ends = np.cumsum([len(rows) for rows in bases])
    return np.array([_best_fit(part, len(voxels)) for part in np.split(loadings, ends[:-1])])


def combine_alignment(responses: Sequence[Floats]) -> Alignment:
    """The runs' `shifted_response`s as one curve."""
    curves = np.array([curve for curve in responses if np.isfinite(curve).all()])
    response = curves.mean(axis=0) if len(curves) else np.zeros(len(SHIFTS))
    nearest_first = np.argsort(np.abs(SHIFTS), kind="stable")
    best = nearest_first[response[nearest_first].argmax()]
    is_far = abs(SHIFTS[best]) > HARMLESS_SHIFT
    unshifted = response[nearest_first[0]]
    wander = NOISE_WANDER * np.percentile(response, 25) / np.sqrt(max(len(curves), 1))
    is_clear = response[best] > max(CLEAR_GAIN * unshifted, unshifted + wander)
    return Alignment(SHIFTS, response, float(SHIFTS[best]), bool(is_far and is_clear))


def _best_fit(loadings: Floats, n_volumes: int) -> float:
    explained = np.sort(np.sum(loadings**2, axis=0)) / (n_volumes - 1)
    n_best = max(FEWEST_BEST, int(BEST_SHARE * len(explained)))
    return float(explained[-n_best:].mean() - np.median(explained))
