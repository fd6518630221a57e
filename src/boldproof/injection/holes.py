"""Values that a run already lacks: NaNs and blank volumes.

Errors work on a copy in which they are filled, so that they neither spread nor skew a level, and
they are put back afterwards, so that no error turns them into data.
"""

import numpy as np

from boldproof.injection.scan import Scan
from boldproof.types import Bools, Floats


def filled_copy(scan: Scan) -> tuple[Floats, list[int]]:
    """The signal with each hole at its voxel's mean, and the volumes that had any."""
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
    return signal, holed


def restore(signal: Floats, clean: Scan, holed: list[int]) -> None:
    for t in holed:
        np.copyto(signal[t], clean.signal[t], where=_missing(clean.signal[t], clean.brain))


def _missing(volume: Floats, brain: Bools) -> Bools:
    return ~np.isfinite(volume) | _is_blank(volume, brain)


def _is_blank(volume: Floats, brain: Bools) -> bool:
    return not (volume.flat[brain.argmax()] or volume[brain].any())
