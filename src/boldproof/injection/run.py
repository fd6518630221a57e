"""The node that carries errors to an fMRI run."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from boldproof.errors import InputError
from boldproof.injection.confounds import follow_signal
from boldproof.injection.filter import Filter
from boldproof.injection.parameters import LevelExceeded
from boldproof.injection.scan import Scan
from boldproof.injection.tree import Leaf
from boldproof.types import Floats


class ScanFilter(Filter):
    """An error of an fMRI run. `apply` takes a `Scan` and returns one, or None to drop the run.

    The signal may be read-only: `writable(scan)` gives a scan whose signal can be changed.
    """

    takes = ("scan",)
    mixes_voxels: ClassVar[bool] = True
    """Whether a voxel's new values depend on other voxels' values."""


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
        signal = np.asarray(data.signal).view()
        signal.flags.writeable = False
        mixes = any(getattr(source, "mixes_voxels", True) for source in self.filters[1:])
        scan = replace(data, signal=signal, used=None if mixes else data.used)
        for source, stream in self.streams(rng):
            with self.blame(source):
                result = self._apply(source, scan, stream)
            if result is None:
                return None
            scan = result
        scan = replace(scan, used=data.used)
        return scan if scan.signal is signal else follow_signal(data, scan)

    def _apply(self, source: Filter, scan: Scan, rng: Generator) -> Scan | None:
        if "scan" not in source.takes:
            signal = source.checked(source.apply(writable(scan).signal, rng))
            return replace(scan, signal=_usable(signal, scan))
        try:
            return source.apply(scan, rng)
        except LevelExceeded:
            if self.skip_exceeded:
                return scan
            raise


def writable(scan: Scan) -> Scan:
    """The scan with a signal of its own. Only the first of a run's errors has to copy it."""
    if scan.signal.flags.writeable and scan.signal.flags.c_contiguous:
        return scan
    return replace(scan, signal=np.array(scan.signal, np.float32, order="C"))


def _usable(signal: Floats, scan: Scan) -> Floats:
    if signal.shape != scan.signal.shape or not all(np.isfinite(v).all() for v in signal):
        raise InputError(
            f"a run's signal must stay finite and keep its shape, {scan.signal.shape}. "
            "For missing data, use lost_volumes or lost_slices."
        )
    return signal.astype(np.float32, copy=False)
