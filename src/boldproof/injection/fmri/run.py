"""The node that carries errors to an fMRI run."""

from copy import deepcopy
from dataclasses import replace
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.random import Generator

from boldproof.errors import InputError
from boldproof.injection.filter import Filter
from boldproof.injection.fmri import holes
from boldproof.injection.fmri.confounds import follow_signal
from boldproof.injection.fmri.scan import Scan
from boldproof.injection.parameters import LevelExceeded
from boldproof.injection.tree import Leaf
from boldproof.types import Floats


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
            raise self.misfit("a Scan", data)
        reaches = set(map(reach_of, self.filters))
        if reaches <= {"events"}:
            signal = data.signal.view()
            signal.flags.writeable = False
            return self._apply_all(replace(data, signal=signal), rng)

        filled, holed = holes.filled_copy(data)
        used = None if "volume" in reaches else data.used
        scan = self._apply_all(replace(filled, used=used), rng)
        if scan is None:
            return None
        return follow_signal(data, replace(holes.restored(scan, data, holed), used=data.used))

    def _apply_all(self, scan: Scan, rng: Generator) -> Scan | None:
        scan = replace(scan, events=deepcopy(scan.events), confounds=deepcopy(dict(scan.confounds)))
        for source, stream in self.streams(rng):
            with self.blame(source):
                result = self._apply(source, scan, stream)
            if result is None:
                return None
            scan = result
        return scan

    def _apply(self, source: Filter, scan: Scan, rng: Generator) -> Scan | None:
        if reach_of(source) != "events":
            scan = holes.fill_blanked(scan)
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
