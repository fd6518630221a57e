"""Drift and confounds leave in one projection, so that neither puts back what the other removed."""

from collections.abc import Iterator

import numpy as np

from boldproof.config.preprocess import Preprocess
from boldproof.types import Floats, Ints

COLUMNS_AT_ONCE = 2048
ROUNDING = 4 * np.finfo(np.float32).eps


def drift_regressors(n_volumes: int, tr: float, preprocess: Preprocess, given: Floats) -> Floats:
    """A constant, the trend, and the cosines slower than the cut-off.

    `given` holds any cosines among the confounds. fMRIPrep's span only the steady volumes, and
    with a second basis they would remove far faster signal too. So they take the place of ours,
    unless the cut-off asks for more.
    """
    position = (np.arange(n_volumes) + 0.5) / n_volumes
    per_volume = 2 * tr * (preprocess.high_pass or 0)
    n_steady = np.count_nonzero(given.any(axis=1))
    if given.size and given.shape[1] >= int(n_steady * per_volume) - 1:  # As fMRIPrep counts.
        cosines = np.column_stack([np.ones(n_volumes), given])
    else:
        n_cosines = min(n_volumes - 1, int(n_volumes * per_volume))
        cosines = np.cos(np.pi * np.outer(position, np.arange(n_cosines + 1)))
    return np.column_stack([cosines, position - 0.5]) if preprocess.detrend else cosines


def orthonormal_basis(regressors: Floats) -> Floats:
    """Of the regressors and a constant. Scale does not matter, and repeats add nothing."""
    n_rows = len(regressors)
    centred = regressors - regressors.mean(axis=0)
    norms = np.linalg.norm(centred, axis=0)
    varies = norms > 1e-10 * np.linalg.norm(regressors, axis=0)
    columns = np.column_stack([np.full(n_rows, n_rows**-0.5), centred[:, varies] / norms[varies]])
    vectors, sizes, _ = np.linalg.svd(columns, full_matrices=False)
    return vectors[:, sizes > 1e-9 * sizes[0]]


def residuals(series: Floats, basis: Floats) -> Floats:
    return series - basis @ (basis.T @ series)


def cleaned_blocks(
    series: Floats, basis: Floats, standardize: bool, rows: Ints | slice = slice(None)
) -> Iterator[tuple[slice, Floats]]:
    """Some columns at a time, with their residuals in `rows`, while these are in the CPU's cache.

    A column with nothing but rounding error left becomes zero.
    """
    basis = basis.astype(series.dtype)
    for start in range(0, series.shape[1], COLUMNS_AT_ONCE):
        columns = slice(start, start + COLUMNS_AT_ONCE)
        block = series[rows, columns]
        # The baseline goes first, or it would use up the precision of float32.
        mean = block.mean(axis=0, dtype=float).astype(series.dtype)
        block = block - mean
        loadings = basis.T @ block
        block -= basis @ loadings
        sd = _sd(block, len(block))
        varies = sd > ROUNDING * (np.abs(mean) + np.hypot(sd, _sd(loadings, len(block))))
        block *= np.divide(1, sd, out=np.zeros_like(sd), where=varies) if standardize else varies
        yield columns, block


def clean_in_place(series: Floats, basis: Floats, standardize: bool) -> None:
    for columns, block in cleaned_blocks(series, basis, standardize):
        series[:, columns] = block


def _sd(parts: Floats, n_volumes: int) -> Floats:
    """Of centred time courses, given as volumes or as loadings on an orthonormal basis."""
    return np.sqrt(np.einsum("tv,tv->v", parts, parts) / max(n_volumes - 1, 1))
