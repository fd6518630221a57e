"""A run's confounds: reading them, and the regressors and censoring that they give."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from boldproof.config.preprocess import Preprocess, Scrub
from boldproof.core.scan import MOTION, NOT_STEADY
from boldproof.errors import InputError
from boldproof.injection.fmri.quality import displacement
from boldproof.reading.motion import read_confounds_file
from boldproof.reading.tables import Table, plain
from boldproof.types import Bools, Floats

FD = "framewise_displacement"

Confounds = Mapping[str, Floats]


def read_confounds_table(path: Path, n_volumes: int) -> Table:
    table = read_confounds_file(path)
    if len(table) != n_volumes:
        raise InputError(
            f"{path} has {len(table)} rows but its image has {n_volumes} volumes. It needs one row "
            "a volume. If first volumes were cut from the image, use the whole image with "
            "preprocess.dummy_volumes; if the table is another run's, replace it."
        )
    return table


def numeric_columns(table: Table, names: Sequence[str]) -> dict[str, Floats]:
    """Those of the named columns that hold numbers, under their plain names."""
    return {plain(name): table.numbers(name) for name in names if table.is_numeric(name)}


def base_of(name: str) -> str:
    """The column that fMRIPrep's `name` is a derivative or square of, or else `name`."""
    return name.removesuffix("_power2").removesuffix("_derivative1")


def column(confounds: Confounds, name: str) -> Floats:
    """Derivatives and squares are computed afresh: early fMRIPrep lacks them, and injected motion
    must reach them."""
    if name == FD and FD not in confounds:
        return np.append(np.nan, displacement(np.column_stack([confounds[n] for n in MOTION])))
    if base_of(name) not in confounds:
        return confounds[name]
    values = confounds[base_of(name)]
    if name.removesuffix("_power2").endswith("_derivative1"):
        values = np.diff(values, prepend=np.nan)
    return values**2 if name.endswith("_power2") else values


def regressors(confounds: Confounds, names: Sequence[str], n_volumes: int) -> Floats:
    """Volumes × names, with no gaps."""
    matrix = np.empty((n_volumes, len(names)))
    for place, name in enumerate(names):
        matrix[:, place] = _filled(column(confounds, name))
    return matrix


def _filled(values: Floats) -> Floats:
    """A first row, where differences are n/a, repeats the second as in nilearn."""
    known = np.flatnonzero(np.isfinite(values))
    if not known.size:
        return np.zeros(len(values))
    return np.interp(np.arange(len(values)), known, values[known])


def usable_volumes(confounds: Confounds, n_volumes: int, preprocess: Preprocess) -> Bools:
    usable = np.arange(n_volumes) >= preprocess.dummy_volumes
    for name in confounds:
        if name.startswith(NOT_STEADY):
            usable &= ~(confounds[name] > 0)
    return usable & _still(confounds, n_volumes, preprocess.scrub) if preprocess.scrub else usable


def scrub_limits(scrub: Scrub | None) -> dict[str, float]:
    limits = {FD: scrub.fd, "std_dvars": scrub.std_dvars} if scrub else {}
    return {name: limit for name, limit in limits.items() if limit}


def _still(confounds: Confounds, n_volumes: int, scrub: Scrub) -> Bools:
    moved = np.zeros(n_volumes, bool)
    for name, limit in scrub_limits(scrub).items():
        moved |= column(confounds, name) > limit
    segment = np.cumsum(moved)
    lengths = np.bincount(segment, weights=~moved)
    return ~moved & (lengths[segment] >= scrub.min_segment)
