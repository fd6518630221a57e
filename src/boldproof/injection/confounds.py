"""Confounds that show an injected error as fMRIPrep's would have."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from boldproof.injection.quality import MOTION, brain_values, displacement
from boldproof.injection.scan import Scan
from boldproof.types import Floats


def add_motion(confounds: Mapping[str, Floats], motion: Floats) -> dict[str, Floats]:
    """Confounds with `motion` (volumes × 6) on top of the head's own."""
    columns = dict(confounds)
    for name, added in zip(MOTION, motion.T, strict=True):
        _set(columns, name, np.nan_to_num(columns.get(name, 0.0)) + added)
    steps = displacement(np.column_stack([columns[name] for name in MOTION]))
    columns["framewise_displacement"] = _after_first(columns, "framewise_displacement", steps)
    return columns


def follow_signal(clean: Scan, corrupted: Scan) -> Scan:
    """`corrupted`, with the confounds that are computed from the signal brought up to date."""
    columns = dict(corrupted.confounds)
    if "global_signal" in columns:
        before, after = (np.array([v.mean() for v in brain_values(s)]) for s in (clean, corrupted))
        _set(columns, "global_signal", columns["global_signal"] + (after - before))
    return replace(corrupted, confounds=columns)


def _set(columns: dict[str, Floats], name: str, values: Floats) -> None:
    """Set a column, and those of its expansions that the table has."""
    slope = _after_first(columns, f"{name}_derivative1", np.diff(values))
    expansions = {"_derivative1": slope, "_power2": values**2, "_derivative1_power2": slope**2}
    columns[name] = values
    columns.update({name + end: new for end, new in expansions.items() if name + end in columns})


def _after_first(columns: Mapping[str, Floats], name: str, values: Floats) -> Floats:
    """A column of differences, whose first row stays what the table had for 'no value'."""
    return np.concatenate([columns[name][:1] if name in columns else [np.nan], values])
