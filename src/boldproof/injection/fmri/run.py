"""The node that carries errors to an fMRI run.

Errors work on a copy in which missing values (NaNs and blank volumes) are filled, so that they
neither spread nor skew a level. They are put back afterwards, so that no error turns them into
data.
"""

from copy import deepcopy
from dataclasses import replace
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.random import Generator

from boldproof.core.scan import Scan
from boldproof.errors import InputError
from boldproof.injection.filter import Filter
from boldproof.injection.fmri.confounds import update_confounds
from boldproof.injection.fmri.fields import mean_volume
from boldproof.injection.parameters import LevelExceeded
from boldproof.injection.tree import Leaf
from boldproof.types import Bools, Floats


class ScanFilter(Filter):
    """An error of an fMRI run. `apply` takes a `Scan` and returns one, or None to drop the run.

    The scan's signal is a finite float32 copy that may be changed in place.
    """

    takes: ClassVar[tuple[str, ...]] = ("scan",)
    reach: ClassVar[Literal["events", "voxel", "volume"]] = "volume"
    """What `apply` needs: no signal, each voxel's own, or that of other voxels too."""
    scales_with_mean: ClassVar[bool] = False
    """Whether it is in proportion to the mean image, and so does nothing to centred data."""


class Run(Leaf):
    """One fMRI run, given as a `Scan`. Filters for arrays get its signal, with time first.

    With `skip_exceeded`, an error whose level this run is already past leaves it as it is.
    """

    accepts: ClassVar[set[str]] = {"scan", "array"}

    def __init__(self, *filters: Filter, skip_exceeded: bool = False) -> None:
        super().__init__(*filters)
        self.skip_exceeded = skip_exceeded

    def corrupt(self, data: Any, rng: Generator) -> Scan | None:
        if not isinstance(data, Scan):
            raise self.mismatch("a Scan", data)
        reaches = set(map(reach_of, self.filters))
        if reaches <= {"events"}:
            signal = data.signal.view()
            signal.flags.writeable = False
            return self._apply_all(replace(data, signal=signal), rng)

        filled, incomplete = _filled_copy(data)
        used = None if "volume" in reaches else data.used
        scan = self._apply_all(replace(filled, used=used), rng)
        if scan is None:
            return None
        return update_confounds(
            data, replace(_with_missing(scan, data, incomplete), used=data.used)
        )

    def _apply_all(self, scan: Scan, rng: Generator) -> Scan | None:
        scan = replace(scan, events=deepcopy(scan.events), confounds=deepcopy(dict(scan.confounds)))
        for source, stream in self.streams(rng):
            with self.naming(source):
                result = self._apply(source, scan, stream)
            if result is None:
                return None
            scan = replace(result, memo=None)  # It holds what is true of the clean run.
        return scan

    def _apply(self, source: Filter, scan: Scan, rng: Generator) -> Scan | None:
        if reach_of(source) != "events":
            scan = _fill_blanked(scan)
        if "scan" not in source.takes:
            signal = source.checked(source.apply(scan.signal, rng))
            return replace(scan, signal=_usable(signal, scan))
        try:
            result = source.apply(scan, rng)
        except LevelExceeded:
            if self.skip_exceeded:
                return scan
            raise
        if result is None or result.signal is scan.signal:
            return result
        return replace(result, signal=_usable(result.signal, scan))


def reach_of(source: Filter) -> str:
    return getattr(source, "reach", "volume")


def _usable(signal: Floats, scan: Scan) -> Floats:
    """A filter's result as the next one needs it: changing it through a view must work."""
    if signal.shape != scan.signal.shape or not all(np.isfinite(v).all() for v in signal):
        raise InputError(
            f"a run's signal must stay finite and keep its shape, {scan.signal.shape}. "
            "For missing data, use lost_volumes or lost_slices."
        )
    return np.require(signal, np.float32, ["C_CONTIGUOUS", "WRITEABLE"])


def _filled_copy(scan: Scan) -> tuple[Scan, list[int]]:
    """The scan with each missing value at its voxel's mean, and the volumes that had any."""
    signal = np.empty(scan.signal.shape, np.float32)
    incomplete = []
    for t, volume in enumerate(signal):
        volume[...] = scan.signal[t]
        if not np.isfinite(volume).all() or _is_blank(volume, scan.brain):
            incomplete.append(t)
    if incomplete:
        count = np.full(scan.brain.shape, len(signal))
        for t in incomplete:
            missing = _missing(signal[t], scan.brain)
            signal[t][missing] = 0
            count -= missing
        mean = signal.sum(axis=0, dtype=float) / count.clip(1)
        for t in incomplete:
            np.copyto(signal[t], mean, where=_missing(scan.signal[t], scan.brain))
    blank = tuple(t for t in incomplete if _missing(scan.signal[t], scan.brain)[scan.brain].all())
    return replace(scan, signal=signal, blank=blank), incomplete


def _fill_blanked(scan: Scan) -> Scan:
    """Fill, in place, the volumes that an earlier error has left blank."""
    blanked = [t for t, volume in enumerate(scan.signal) if _is_blank(volume, scan.brain)]
    scan = replace(scan, blank=(*scan.blank, *blanked))
    if blanked:
        scan.signal[blanked] = mean_volume(scan)
    return scan


def _with_missing(scan: Scan, clean: Scan, incomplete: list[int]) -> Scan:
    """Put back, in place, the missing values of `clean` and those that errors have made."""
    scan.signal[list(scan.blank)] = 0
    for t in incomplete:
        np.copyto(scan.signal[t], clean.signal[t], where=_missing(clean.signal[t], clean.brain))
    return replace(scan, blank=())


def _missing(volume: Floats, brain: Bools) -> Bools:
    return ~np.isfinite(volume) | _is_blank(volume, brain)


def _is_blank(volume: Floats, brain: Bools) -> bool:
    return not (volume.flat[brain.argmax()] or volume[brain].any())
