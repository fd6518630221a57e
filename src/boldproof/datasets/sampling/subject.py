"""One subject's samples in any condition, and the work that conditions share."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from boldproof.config.preprocess import Preprocess
from boldproof.config.target import Target
from boldproof.datasets.masking.brain import Brain
from boldproof.datasets.masking.extraction import brain_in_line, brain_signal
from boldproof.datasets.masking.grids import coarsened
from boldproof.datasets.reading.signal import load_signal
from boldproof.datasets.runs import Run
from boldproof.datasets.samples import Samples, join
from boldproof.datasets.sampling.pipeline import make_samples
from boldproof.datasets.sampling.scans import open_scan
from boldproof.injection.fmri.quality import measure
from boldproof.injection.fmri.scan import Scan
from boldproof.types import Floats

SHARED_BYTES = 600_000_000
"""The most that a memo holds. Runs beyond it are worked out anew for each condition."""

Corrupt = Callable[[Run, Scan], Scan | None]


class Sampled(NamedTuple):
    samples: Samples
    measures: list[dict[str, float]]
    """The tSNR, FD and DVARS of each run that is left."""
    preview: Floats | None
    """The first run's middle volume as the error left it, on the features' grid."""


@dataclass(frozen=True)
class SubjectRuns:
    """A subject's runs, with their cached `signals`, and how they become samples."""

    runs: Sequence[Run]
    signals: Sequence[Path]
    brain: Brain
    preprocess: Preprocess
    target: Target
    memo: dict[str, Any] | None = None
    """If given, the last subject's runs and noise are kept here for their next condition.

    No result depends on it. The files must not change meanwhile.
    """

    @property
    def is_voxelwise(self) -> bool:
        """Whether each feature rests on one voxel, so that only the brain's need be read."""
        return not self.preprocess.smoothing and not self.preprocess.voxel_size

    @cached_property
    def voxels(self) -> Brain:
        """What goes with the scans of `clean_scans`."""
        return brain_in_line(self.brain) if self.is_voxelwise else self.brain

    def clean_scans(self) -> Iterator[tuple[Run, Scan]]:
        """Each run, cut down to the voxels that its features rest on."""
        kept = self._kept_scans()
        room = SHARED_BYTES
        for place, run in enumerate(self.runs):
            room -= 2 * 4 * run.n_volumes * self.voxels.voxels.size  # Signal and noise, in float32.
            if kept is None or room < 0:
                yield run, self._cut_down(self._whole_scan(place))
                continue
            if place == len(kept):
                kept.append(replace(self._cut_down(self._whole_scan(place)), memo={}))
            yield run, kept[place]

    def sample(self, corrupt: Corrupt | None = None, needs_grid: bool = False) -> Sampled:
        """The runs that `corrupt` leaves. With `needs_grid`, it is given whole volumes."""
        measures: list[dict[str, float]] = []
        previews: list[Floats] = []

        def parts() -> Iterator[Samples]:
            scans = self.whole_scans() if needs_grid else self.clean_scans()
            for signal, (run, clean) in zip(self.signals, scans, strict=True):
                if (scan := corrupt(run, clean) if corrupt else clean) is not None:
                    previews.extend([] if previews else [self._preview(scan, signal)])
                    scan = self._cut_down(scan) if needs_grid else scan
                    measures.append(measure(scan))
                    samples = make_samples(scan, run, self.voxels, self.preprocess, self.target)
                    yield _with_true_values(samples, clean)
                del scan  # or two corrupted runs would be in memory at once

        return Sampled(join(parts(), len(self.runs)), measures, previews[0] if previews else None)

    def whole_scans(self) -> Iterator[tuple[Run, Scan]]:
        return ((run, self._whole_scan(place)) for place, run in enumerate(self.runs))

    def _kept_scans(self) -> list[Scan] | None:
        if self.memo is None or not self.is_voxelwise:
            return None
        subject = self.runs, self.signals, self.preprocess, self.target, self.brain.voxels.tobytes()
        if self.memo.get("subject") != subject:
            self.memo.update(subject=subject, scans=[])
        return self.memo["scans"]

    def _whole_scan(self, place: int) -> Scan:
        scan = open_scan(self.runs[place], self.signals[place], self.brain, self.target)
        used = self.brain.voxels if self.is_voxelwise else None
        return replace(scan, used=used, dummy_volumes=self.preprocess.dummy_volumes)

    def _cut_down(self, scan: Scan) -> Scan:
        if not self.is_voxelwise:
            return scan
        signal = brain_signal(scan.signal, self.brain)
        signal.flags.writeable = False
        return replace(scan, signal=signal, brain=self.voxels.voxels, used=None)

    def _preview(self, scan: Scan, signal: Path) -> Floats:
        middle = len(scan.signal) // 2
        volume = scan.signal[middle]
        if volume.shape != self.brain.voxels.shape:
            inside, volume = volume.ravel(), np.array(load_signal(signal)[middle])
            volume[self.brain.voxels] = inside
        affines = scan.affine, self.brain.geometry.affine
        return coarsened(np.nan_to_num(volume)[None], *affines)[0].astype(np.float32)


def _with_true_values(samples: Samples, clean: Scan) -> Samples:
    (design,) = samples.runs
    true_values = clean.events.value[clean.events.decoded]
    return replace(samples, runs=(replace(design, true_values=true_values),))
