"""The confounds that fMRIPrep would have found in a simulated run."""

import numpy as np
import pandas as pd

from boldproof.core.scan import MOTION
from boldproof.injection.fmri.quality import HEAD_RADIUS_MM
from boldproof.sources.simulation.anatomy import Anatomy
from boldproof.sources.simulation.signal import autocorrelate
from boldproof.types import Floats

# With this much sway a head has a mean framewise displacement of about 0.1 mm.
SWAY_MM, SWAY_CORRELATION = 0.1, 0.98
HIGH_PASS_SECONDS = 128.0
COMPONENTS = 6


def make_confounds(
    bold: Floats, anatomy: Anatomy, tr: float, rng: np.random.Generator
) -> tuple[pd.DataFrame, dict[str, object]]:
    """The table and its sidecar. Realignment was perfect: motion left no trace in `bold`."""
    sway = SWAY_MM * autocorrelate(rng.standard_normal((len(bold), 6)), SWAY_CORRELATION)
    table = pd.DataFrame((sway - sway[0]) / np.repeat([1, HEAD_RADIUS_MM], 3), columns=MOTION)
    tissues = {
        "global_signal": anatomy.brain,
        "csf": anatomy.csf,
        "white_matter": anatomy.white_matter,
    }
    for name, weight in tissues.items():
        table[name] = np.tensordot(bold, (weight / weight.sum()).astype(np.float32), 3)
    change = table.diff().add_suffix("_derivative1")
    squares = [part.pow(2).add_suffix("_power2") for part in (table, change)]
    table = pd.concat([table, change, *squares], axis=1)

    step = np.diff(bold[:, anatomy.brain], axis=0)
    dvars = np.sqrt(np.mean(step**2, axis=1))
    table["dvars"] = np.r_[np.nan, dvars]
    table["std_dvars"] = table["dvars"] / step.std(axis=0).mean()
    table["framewise_displacement"] = np.r_[np.nan, np.abs(np.diff(sway, axis=0)).sum(axis=1)]

    cosines = _cosines(len(bold), tr)
    components, sidecar = _compcor(bold, anatomy, cosines.to_numpy())
    return pd.concat([table, components, cosines], axis=1), sidecar


def _cosines(volumes: int, tr: float) -> pd.DataFrame:
    orders = np.arange(1, int(2 * volumes * tr / HIGH_PASS_SECONDS) + 1)
    basis = np.cos(np.pi * np.outer(np.arange(volumes) + 0.5, orders) / volumes)
    return pd.DataFrame(basis * np.sqrt(2 / volumes), columns=[f"cosine{k - 1:02}" for k in orders])


def _compcor(
    bold: Floats, anatomy: Anatomy, cosines: Floats
) -> tuple[pd.DataFrame, dict[str, object]]:
    """The leading time courses of white matter and CSF, away from the planted regions."""
    series = bold[:, (anatomy.white_matter + anatomy.csf > 0.5) & (anatomy.labels == 0)]
    series = series - series.mean(axis=0)
    series = series - cosines @ (cosines.T @ series)
    variances, courses = np.linalg.eigh(series @ series.T)
    shares = variances[::-1] / variances.sum()
    names = [f"a_comp_cor_{k:02}" for k in range(COMPONENTS)]
    sidecar: dict[str, object] = {
        name: {
            "Method": "aCompCor",
            "Mask": "combined",
            "Retained": True,
            "VarianceExplained": round(float(shares[k]), 6),
            "CumulativeVarianceExplained": round(float(shares[: k + 1].sum()), 6),
        }
        for k, name in enumerate(names)
    }
    return pd.DataFrame(courses[:, ::-1][:, :COMPONENTS], columns=names), sidecar
