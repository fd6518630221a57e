"""Confounds that show an injected error as fMRIPrep's would have."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from boldproof.core.scan import MOTION, Scan
from boldproof.injection.fmri.quality import brain_values, displacement, rms
from boldproof.types import Floats


def add_motion(confounds: Mapping[str, Floats], motion: Floats) -> dict[str, Floats]:
    """Confounds with `motion` (volumes × 6) on top of the head's own."""
    columns = dict(confounds)
    for name, added in zip(MOTION, motion.T, strict=True):
        _set(columns, name, np.nan_to_num(columns.get(name, 0.0)) + added)
    steps = displacement(np.column_stack([columns[name] for name in MOTION]))
    columns["framewise_displacement"] = _after_first(columns, "framewise_displacement", steps)
    return columns


def update_confounds(clean: Scan, corrupted: Scan) -> Scan:
    """`corrupted`, with the confounds that are computed from the signal brought up to date."""
    return replace(corrupted, confounds=_UpdatedConfounds(clean, corrupted))


@dataclass(frozen=True, eq=False)
class _UpdatedConfounds(Mapping[str, Floats]):
    """Columns that cost a pass over the signal, and so are computed only if they are read."""

    clean: Scan
    corrupted: Scan

    def __getitem__(self, name: str) -> Floats:
        stale = self.corrupted.confounds[name]
        if name.startswith("global_signal") and "global_signal" in self:
            return self._global_signal[name]
        return self._dvars(name, stale) if name in ("dvars", "std_dvars") else stale

    def __contains__(self, name: object) -> bool:
        return name in self.corrupted.confounds

    def __iter__(self) -> Iterator[str]:
        return iter(self.corrupted.confounds)

    def __len__(self) -> int:
        return len(self.corrupted.confounds)

    @cached_property
    def _global_signal(self) -> dict[str, Floats]:
        columns = dict(self.corrupted.confounds)
        before, after = (
            np.array([np.nansum(values) / values.size for values in brain_values(scan)], float)
            for scan in (self.clean, self.corrupted)
        )
        _set(columns, "global_signal", columns["global_signal"] + (after - before))
        return columns

    @cached_property
    def _dvars_gain(self) -> Floats:
        before, after = (
            np.array([rms(now - last) for last, now in pairwise(brain_values(scan))])
            for scan in (self.clean, self.corrupted)
        )
        return np.divide(after, before, out=np.ones_like(after), where=before > 0)

    def _dvars(self, name: str, stale: Floats) -> Floats:
        fresh = stale * np.append(1, self._dvars_gain)
        if name == "dvars" or not (fresh > 0).any():
            return fresh
        # Standardising divides by the typical volume's DVARS, so steady noise does not show.
        return fresh * np.median(stale[fresh > 0]) / np.median(fresh[fresh > 0])


def _set(columns: dict[str, Floats], name: str, values: Floats) -> None:
    """Set a column, and those of its expansions that the table has."""
    slope = _after_first(columns, f"{name}_derivative1", np.diff(values))
    expansions = {"_derivative1": slope, "_power2": values**2, "_derivative1_power2": slope**2}
    columns[name] = values
    columns.update({name + end: new for end, new in expansions.items() if name + end in columns})


def _after_first(columns: Mapping[str, Floats], name: str, values: Floats) -> Floats:
    """A column of differences, whose first row stays what the table had for 'no value'."""
    return np.concatenate([columns[name][:1] if name in columns else [np.nan], values])
