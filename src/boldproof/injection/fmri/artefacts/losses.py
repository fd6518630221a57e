"""Signal and data that a scan loses."""

import math
from typing import Annotated, Literal

import numpy as np
from numpy.random import Generator

from boldproof.core.scan import Scan
from boldproof.injection.fmri import fields
from boldproof.injection.fmri.quality import steady
from boldproof.injection.fmri.run import ScanFilter
from boldproof.injection.parameters import NonNegative, Probability, Severity
from boldproof.rules import Rule, is_number
from boldproof.types import Bools, Floats

SHARES = (0.05, 0.1, 0.25, 0.5, 0.75)
POINT = Rule(
    "[x, y, z] in mm",
    lambda x: x is None or (np.asarray(x, object).shape == (3,) and all(map(is_number, x))),
)

Fill = Literal["zero", "interpolate", "mean"]
FILL_CAVEATS = {
    "zero": "Wholly blank volumes are left out, so the score is that of the volumes that remain. "
    "Scrubbing by DVARS drops their neighbours too.",
    "interpolate": "Interpolation restores much of a slow response, and raises the tSNR.",
    "mean": "A value filled with the mean still counts, and raises the tSNR. Removing drift and "
    "confounds writes the opposite of its neighbours' response into it, so the score can fall "
    "below chance.",
}


class SignalDropout(ScanFilter):
    """Air beside tissue bends the field and dephases the signal there, while the noise stays.

    A share `loss` of the signal is lost at `centre`, and half of that at `radius` mm from it.
    `centre` is [x, y, z] in the affine's millimetres; by default it is the brain's lowest front
    edge, above the sinuses. Each voxel keeps its SD over time, so its tSNR falls with its signal.
    """

    radius: NonNegative
    loss: Probability = 1.0
    centre: Annotated[tuple[float, float, float] | None, POINT] = None

    severity = Severity("radius", "Dropout radius (mm)", (15, 30, 60, 90, 150))
    caveat = "Dropout does no harm until it reaches the regions that carry the signal."

    def apply(self, scan: Scan, rng: Generator) -> Scan:
        if not self.radius:
            return scan
        gain = 1 - self.loss * 0.5 ** np.minimum(self._distance(scan) / self.radius, 3) ** 4
        mean = fields.mean_volume(scan)
        kept = np.flatnonzero(steady(scan))
        variance = sum(np.square(scan.signal[t] - mean) for t in kept) / max(len(kept), 1)
        spread = np.sqrt(variance * (1 - gain**2))
        for volume in scan.signal:
            volume *= gain
            volume += spread * rng.standard_normal(volume.shape, np.float32)
        return scan

    def _distance(self, scan: Scan) -> Floats:
        places = np.moveaxis(fields.positions(scan), 0, -1)
        if self.centre is None:
            x, y, z = places[scan.brain].T
            centre = places[scan.brain][np.argmax(y - z - abs(x))]
        else:
            centre = self.centre - fields.brain_centre(scan)
        return np.linalg.norm(places - centre, axis=-1).astype(np.float32)


class _Lost(ScanFilter):
    share: Probability
    fill: Fill

    @property
    def caveat(self) -> str:
        return FILL_CAVEATS[self.fill]

    def fill_lost(self, signal: Floats, lost: Bools) -> None:
        """Fill the `lost` entries along the first axis, in place."""
        kept = np.flatnonzero(~lost)
        if self.fill == "interpolate" and kept.size:
            for t in np.flatnonzero(lost):
                place = np.interp(t, kept, np.arange(len(kept)))
                before, after = signal[kept[math.floor(place)]], signal[kept[math.ceil(place)]]
                signal[t] = before + np.float32(place % 1) * (after - before)
        elif self.fill == "zero":
            signal[lost] = 0
        elif lost.any():
            signal[lost] = sum(signal[t].astype(float) for t in kept) / max(len(kept), 1)


class LostVolumes(_Lost):
    """A `share` of the volumes fails to be reconstructed or sent. `fill` says what stands in for
    them: zero, which cleaning leaves out, a line between their neighbours, or the others' mean."""

    fill: Fill = "zero"

    severity = Severity("share", "Share of volumes lost", SHARES)

    def apply(self, scan: Scan, rng: Generator) -> Scan:
        self.fill_lost(scan.signal, fields.pick_share(len(scan.signal), self.share, rng))
        return scan


class LostSlices(_Lost):
    """Single slices (along the third axis) fail, as when the head moves during their readout. Each
    slice is lost in its own `share` of the volumes. `fill` is as for `LostVolumes`."""

    fill: Fill = "interpolate"

    severity = Severity("share", "Share of slices lost", SHARES)

    def apply(self, scan: Scan, rng: Generator) -> Scan:
        for one_slice in np.moveaxis(scan.signal, 3, 0):
            self.fill_lost(one_slice, fields.pick_share(len(one_slice), self.share, rng))
        return scan
