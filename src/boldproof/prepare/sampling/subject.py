"""One subject's samples in any condition, and the work that conditions share."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from boldproof.config.preprocess import Preprocess
from boldproof.config.target import Target
from boldproof.core.runs import Run
from boldproof.core.scan import Scan
from boldproof.injection.fmri.quality import measure
from boldproof.prepare.masking.brain import Brain
from boldproof.prepare.masking.extraction import brain_in_line, brain_signal
from boldproof.prepare.masking.grids import coarsened
from boldproof.prepare.sampling.samples import RunSamples, join, make_samples, open_scan
from boldproof.reading.signal import load_signal
from boldproof.types import Floats

SHARED_BYTES = 400_000_000
"""The most noise that a memo holds. Runs beyond it draw theirs anew at each level."""

Corrupt = Callable[[Run, Scan], Scan | None]


class Sampled(NamedTuple):
    samples: RunSamples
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
    """If given, the last subject's tables and noise are kept here for their next condition.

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
        return ((run, self._cut_down(scan)) for run, scan in self.whole_scans())

    def sample(self, corrupt: Corrupt | None = None, needs_grid: bool = False) -> Sampled:
        """The runs that `corrupt` leaves. With `needs_grid`, it is given whole volumes."""
        measures: list[dict[str, float]] = []
        previews: list[Floats] = []

        def parts() -> Iterator[RunSamples]:
            scans = self.whole_scans() if needs_grid else self.clean_scans()
            for signal, (run, clean) in zip(self.signals, scans, strict=True):
                # Only the built-in noise is known to leave a memo true of the clean run.
                clean = replace(clean, memo=None) if needs_grid else clean
                if (scan := corrupt(run, clean) if corrupt else clean) is not None:
                    previews.extend([] if previews else [self._preview(scan, signal)])
                    scan = self._cut_down(scan) if needs_grid else scan
                    measures.append(measure(scan))
                    samples = make_samples(scan, run, self.voxels, self.preprocess, self.target)
                    yield _with_true_values(samples, clean)
                del scan  # or two corrupted runs would be in memory at once

        return Sampled(join(parts(), len(self.runs)), measures, previews[0] if previews else None)

    def whole_scans(self) -> Iterator[tuple[Run, Scan]]:
        kept, room = self._kept_scans(), SHARED_BYTES
        used = self.brain.voxels if self.is_voxelwise else None
        for place, (run, path) in enumerate(zip(self.runs, self.signals, strict=True)):
            room -= np.float32().nbytes * run.n_volumes * int(self.brain.voxels.sum())
            if place == len(kept):
                scan = open_scan(run, path, self.brain, self.target)
                memo: dict[str, Any] | None = {} if self.memo is not None and room >= 0 else None
                dummies = self.preprocess.dummy_volumes
                kept.append(replace(scan, used=used, dummy_volumes=dummies, memo=memo))
            # Mapped anew, so that the pages that are read do not stay in memory.
            yield run, replace(kept[place], signal=load_signal(path))

    def _kept_scans(self) -> list[Scan]:
        if self.memo is None:
            return []
        subject = self.runs, self.signals, self.preprocess, self.target, self.brain.voxels.tobytes()
        if self.memo.get("subject") != subject:
            self.memo.update(subject=subject, scans=[])
        return self.memo["scans"]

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
        affines = scan.affine, self.brain.space.affine
        return coarsened(np.nan_to_num(volume)[None], *affines)[0].astype(np.float32)


def _with_true_values(samples: RunSamples, clean: Scan) -> RunSamples:
    (design,) = samples.runs
    true_values = clean.events.value[clean.events.decoded]
    return replace(samples, runs=(replace(design, true_values=true_values),))
