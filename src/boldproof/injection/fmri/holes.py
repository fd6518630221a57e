"""Values that a run lacks: NaNs and blank volumes.

Errors work on a copy in which they are filled, so that they neither spread nor skew a level, and
they are put back afterwards, so that no error turns them into data.
"""

from dataclasses import replace

import numpy as np

from boldproof.injection.fmri.fields import mean_volume
from boldproof.injection.fmri.scan import Scan
from boldproof.types import Bools, Floats


def filled_copy(scan: Scan) -> tuple[Scan, list[int]]:
    """The scan with each hole at its voxel's mean, and the volumes that had any."""
    signal = np.empty(scan.signal.shape, np.float32)
    holed = []
    for t, volume in enumerate(signal):
        volume[...] = scan.signal[t]
        if not np.isfinite(volume).all() or _is_blank(volume, scan.brain):
            holed.append(t)
    if holed:
        count = np.full(scan.brain.shape, len(signal))
        for t in holed:
            missing = _missing(signal[t], scan.brain)
            signal[t][missing] = 0
            count -= missing
        mean = signal.sum(axis=0, dtype=float) / count.clip(1)
        for t in holed:
            np.copyto(signal[t], mean, where=_missing(scan.signal[t], scan.brain))
    blank = tuple(t for t in holed if _missing(scan.signal[t], scan.brain)[scan.brain].all())
    return replace(scan, signal=signal, blank=blank), holed


def fill_blanked(scan: Scan) -> Scan:
    """Fill, in place, the volumes that an earlier error has left blank."""
    blanked = [t for t, volume in enumerate(scan.signal) if _is_blank(volume, scan.brain)]
    scan = replace(scan, blank=(*scan.blank, *blanked))
    if blanked:
        scan.signal[blanked] = mean_volume(scan)
    return scan


def restored(scan: Scan, clean: Scan, holed: list[int]) -> Scan:
    """Put back, in place, the holes of `clean` and those that errors have made."""
    scan.signal[list(scan.blank)] = 0
    for t in holed:
        np.copyto(scan.signal[t], clean.signal[t], where=_missing(clean.signal[t], clean.brain))
    return replace(scan, blank=())


def _missing(volume: Floats, brain: Bools) -> Bools:
    return ~np.isfinite(volume) | _is_blank(volume, brain)


def _is_blank(volume: Floats, brain: Bools) -> bool:
    return not (volume.flat[brain.argmax()] or volume[brain].any())
