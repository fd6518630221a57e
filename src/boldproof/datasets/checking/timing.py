"""When each volume was acquired, and whether the events fit that clock."""

import math
from collections.abc import Mapping
from typing import Any

import nibabel as nib
import numpy as np

from boldproof.config.dataset import LONGEST_TR
from boldproof.datasets.remarks import Remarks
from boldproof.datasets.runs import Run, RunFiles
from boldproof.datasets.targets.events import Trials
from boldproof.errors import InputError

SECONDS_PER_UNIT = {8: 1.0, 16: 1e-3, 24: 1e-6}
"""By NIfTI's code for the unit of time."""
TIME_UNIT_BITS = 0b111000
SHORTEST_TR = 0.02
FMRIPREP_IMAGES = ("preproc", "smoothAROMAnonaggr")
MOST_LATE_SHARE = 0.25
"""More events than this after the run's end mean a wrong clock rather than a scan cut short."""


def repetition_time(
    source: RunFiles, metadata: Mapping[str, Any], header: nib.AnalyzeHeader, remarks: Remarks
) -> float:
    if "VolumeTiming" in metadata:
        raise InputError(
            f"{source.image} has VolumeTiming in its sidecar: its volumes are not evenly spaced, "
            "which is not supported. If they are evenly spaced, give dataset.tr."
        )
    unit = SECONDS_PER_UNIT.get(int(header.get("xyzt_units", 0)) & TIME_UNIT_BITS)
    step = float(f"{header['pixdim'][4]:.7g}")
    in_header = step * (unit or (1e-3 if step > LONGEST_TR else 1.0))
    if "RepetitionTime" in metadata:
        tr = _seconds(metadata, "RepetitionTime", source, SHORTEST_TR, LONGEST_TR)
        if not math.isclose(tr, in_header, rel_tol=1e-3):
            text = f"The sidecar's TR of {tr:g} s is used; the header says {in_header:g} s"
            remarks.note(text, source.name)
        return tr
    # Programs that know no TR, such as fslmerge, leave a 1, and some call it seconds.
    if not SHORTEST_TR <= in_header <= LONGEST_TR or step == 1:
        raise InputError(
            f"{source.image}: no sidecar gives RepetitionTime, and the header's {in_header:g} s is "
            "not to be trusted. Give dataset.tr, in seconds."
        )
    remarks.note(f"No sidecar gives a TR, so the header's {in_header:g} s is used", source.name)
    return in_header


def start_time(source: RunFiles, metadata: Mapping[str, Any], tr: float, remarks: Remarks) -> float:
    """The moment, within the first volume, that slice-timing correction moved every slice to."""
    if "StartTime" in metadata:
        return _seconds(metadata, "StartTime", source, -tr, tr)
    is_fmripreps = any(f"_desc-{label}_" in source.image.name for label in FMRIPREP_IMAGES)
    corrected = metadata.get("SliceTimingCorrected", is_fmripreps)
    if corrected is not True:
        return 0.0
    slices = metadata.get("SliceTiming")
    if isinstance(slices, list) and slices and all(_is_within(time, 0, tr) for time in slices):
        middle = (min(slices) + max(slices)) / 2
    elif "SliceTimingCorrected" in metadata:
        middle = tr / 2
    else:
        return 0.0
    remarks.note(
        "No sidecar gives StartTime, so slices are taken as corrected to the middle of the volume "
        f"({middle:.2f} s), as fMRIPrep does by default",
        source.name,
    )
    return middle


def _seconds(
    metadata: Mapping[str, Any], key: str, source: RunFiles, low: float, high: float
) -> float:
    if not _is_within(metadata[key], low, high):
        raise InputError(
            f"{', '.join(map(str, source.sidecars))}: {key} is {metadata[key]!r}. It must be a "
            f"number of seconds, not milliseconds, from {low:g} to {high:g}."
        )
    return float(metadata[key])


def _is_within(value: Any, low: float, high: float) -> bool:
    return type(value) in (int, float) and low <= value <= high


def check_clock(trials: Trials, run: Run, remarks: Remarks) -> None:
    """Refuses events that cannot be in seconds from the start of this run."""
    length = run.n_volumes * run.tr
    _check_units(trials, run)
    outside = (trials.onset >= length) | (trials.onset + np.nan_to_num(trials.duration) < -run.tr)
    if outside.mean() > MOST_LATE_SHARE:
        raise InputError(
            f"{trials.path}: {outside.sum()} of {len(outside)} events, with onsets from "
            f"{trials.onset[0]:g} to {trials.onset[-1]:g} s, lie outside the {length:g} s of "
            f"{run.image.name} ({run.n_volumes} volumes of {run.tr:g} s). Check the TR, and that "
            "onsets count from the first volume (see target.onset_shift). If the scan was cut "
            "short, remove those events or leave the run out."
        )
    if outside.any():
        remarks.note("Some events lie outside the scan", run.name)
    if _ends_early(trials, length):
        remarks.note("The events end long before the scan: check the TR and onsets", run.name)
    if trials.n_untimed:
        remarks.note("Events with no onset are left out", run.name)
    if np.isnan(trials.duration).any():
        remarks.note("Events with no duration are taken as instants", run.name)


def _check_units(trials: Trials, run: Run) -> None:
    length = run.n_volumes * run.tr
    if unit := _other_unit_of_onsets(trials, run.tr, length):
        raise InputError(
            f"{trials.path}: the last onset is {trials.onset[-1]:g} but the run lasts {length:g} s."
            f" Onsets must be in seconds; these look like {unit}."
        )
    steps, duration = np.diff(np.unique(trials.onset)), np.nan_to_num(trials.duration)
    overlap = steps.size and np.median(duration) > max(15, 10 * float(np.median(steps)))
    if overlap or duration.max() > 2 * length:
        raise InputError(
            f"{trials.path}: events last up to {duration.max():g}, in a run of {length:g} s. "
            "Durations must be in seconds; these look like milliseconds or end times."
        )


def _other_unit_of_onsets(trials: Trials, tr: float, length: float) -> str | None:
    onset = trials.onset
    if np.ptp(onset) > 10 * length:
        return "milliseconds"
    if len(np.unique(onset)) < 4 or not _ends_early(trials, length):
        return None
    if onset[-1] < length / 50:
        return "minutes"
    if np.all(onset == onset.round()) and 0.85 * length < onset[-1] * tr <= length:
        return "volume numbers. If they are seconds, add a row for the rest at the end of the run"
    return None


def _ends_early(trials: Trials, length: float) -> bool:
    return bool(np.max(trials.onset + np.nan_to_num(trials.duration)) < 0.6 * length)
