"""What the report shows of each clean run."""

from dataclasses import dataclass, replace

import numpy as np

from boldproof.config.preprocess import Preprocess
from boldproof.config.target import Target
from boldproof.core.runs import Run
from boldproof.core.scan import Scan
from boldproof.injection.fmri.quality import steady
from boldproof.prepare.cleaning.confounds import FD, column
from boldproof.prepare.cleaning.projection import clean_in_place, orthonormal_basis
from boldproof.prepare.masking.brain import Brain
from boldproof.prepare.masking.extraction import extract
from boldproof.prepare.quality.overlap import removed_shares
from boldproof.prepare.sampling.recipe import make_timeline
from boldproof.types import Bools, Floats, Ints

CARPET_ROWS = 100


@dataclass(frozen=True)
class RunQuality:
    fd: Floats
    """Framewise displacement in mm per volume; NaN where it is unknown."""
    kept: Bools
    """The volumes that are not left out as unsteady, scrubbed or blank."""
    carpet: Floats
    """Some evenly spaced features × volumes, detrended and z-scored but otherwise uncleaned."""
    tsnr: Floats
    """Mean over SD in the steady volumes that are not blank, per feature, without smoothing."""
    trial_counts: Ints
    """Per class; a continuous target has the one count of its decoded trials."""
    target_removed: float
    target_filtered: float
    """The shares of the target's variance that all cleaning explains, and the filter and trend."""


def describe_run(
    scan: Scan, run: Run, brain: Brain, preprocess: Preprocess, target: Target
) -> RunQuality:
    series = extract(scan.signal, brain)
    timeline = make_timeline(run, scan.confounds, preprocess, series.lost)
    removed, filtered = removed_shares(timeline, run.tr, scan.events, target)
    is_steady = steady(replace(scan, dummy_volumes=preprocess.dummy_volumes))
    values = scan.events.value[~np.isnan(scan.events.value)]
    classes = values.astype(int) if scan.events.n_classes else np.zeros(len(values), int)
    return RunQuality(
        fd=_displacement(scan),
        kept=np.isin(np.arange(run.n_volumes), timeline.kept),
        carpet=_carpet(series.features),
        tsnr=_tsnr(series.features, is_steady & ~series.lost),
        trial_counts=np.bincount(classes, minlength=max(scan.events.n_classes, 1)),
        target_removed=removed,
        target_filtered=filtered,
    )


def _displacement(scan: Scan) -> Floats:
    try:
        return column(scan.confounds, FD)
    except KeyError:
        return np.full(len(scan.signal), np.nan)


def _carpet(features: Floats) -> Floats:
    n_volumes, n_features = features.shape
    rows = features[:, np.linspace(0, n_features - 1, min(CARPET_ROWS, n_features), dtype=int)]
    trend = orthonormal_basis(np.arange(n_volumes, dtype=float)[:, None])
    clean_in_place(rows, trend, standardize=True)
    return np.ascontiguousarray(rows.T)


def _tsnr(features: Floats, counted: Bools) -> Floats:
    n_volumes = max(int(counted.sum()), 1)
    total = features.sum(axis=0, dtype=float, where=counted[:, None])
    mean = (total / n_volumes).astype(np.float32)
    features = features - mean
    features[~counted] = 0
    sd = np.sqrt(np.einsum("tv,tv->v", features, features) / n_volumes)
    return np.divide(mean, sd, out=np.zeros_like(sd), where=sd > 0)
