"""When each volume was acquired."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import nibabel as nib

from boldproof.config.dataset import LONGEST_TR
from boldproof.core.remarks import Remarks
from boldproof.core.runs import Run, RunFiles, if_checked
from boldproof.errors import InputError
from boldproof.reading.nifti import open_image
from boldproof.reading.tables import read_table
from boldproof.sources.bids.pipelines import FMRIPREP_IMAGE

SECONDS_PER_UNIT = {8: 1.0, 16: 1e-3, 24: 1e-6}
"""By NIfTI's code for the unit of time."""
TIME_UNIT_BITS = 0b111000
SHORTEST_TR = 0.02
MOST_SLIP = 0.5
"""Seconds by which two TRs may part over a whole run, and still be one TR rounded in two ways."""


def repetition_time(
    files: RunFiles, metadata: Mapping[str, Any], image: nib.AnalyzeImage, remarks: Remarks
) -> tuple[float, bool]:
    """The TR, and whether two of the study, the sidecar and the header agree on it."""
    in_header, in_sidecar = _header_tr(image.header), metadata.get("RepetitionTime")

    def agrees(tr: float, other: Any) -> bool:
        is_tr = _is_within(other, SHORTEST_TR, LONGEST_TR)
        return is_tr and math.isclose(tr, other, abs_tol=MOST_SLIP / image.shape[3])

    if given := files.tr:
        is_confirmed = agrees(given, in_header) or agrees(given, in_sidecar)
        if not is_confirmed and (stated := in_sidecar or in_header):
            text = f"The study's TR of {given:g} s overrules the files' {stated}"
            remarks.note(text, files.name, answer="decoding")
        return given, is_confirmed
    if "VolumeTiming" in metadata:
        raise InputError(
            f"{files.image} has VolumeTiming in its sidecar: its volumes are not evenly spaced, "
            "which is not supported. If they are evenly spaced, give dataset.tr."
        )
    if "RepetitionTime" in metadata:
        tr = _seconds(metadata, "RepetitionTime", files, SHORTEST_TR, LONGEST_TR)
        # fMRIPrep writes the sidecar's TR into its images, so only the raw one can contradict it.
        raw = _open_raw(files)
        headers = {"header": in_header, "raw image's header": raw and _header_tr(raw.header)}
        for header, other in headers.items():
            if other and not agrees(tr, other):
                remarks.stop(
                    f"The sidecar gives a TR of {tr:g} s, but the {header} says {other:g} s",
                    f"Look it up in the scan's protocol, and write `dataset: {{tr: {tr:g}}}` or "
                    f"`dataset: {{tr: {other:g}}}`.",
                    files.name,
                )
                break
        return tr, in_header is not None
    if in_header is None:
        raise InputError(
            f"{files.image}: no sidecar gives RepetitionTime, and the header's "
            f"{image.header['pixdim'][4]:g} is not to be trusted. Give dataset.tr, in seconds."
        )
    remarks.note(f"No sidecar gives a TR, so the header's {in_header:g} s is used", files.name)
    return in_header, False


def _header_tr(header: nib.AnalyzeHeader) -> float | None:
    """None unless it is believable."""
    unit = SECONDS_PER_UNIT.get(int(header.get("xyzt_units", 0)) & TIME_UNIT_BITS)
    step = float(f"{header['pixdim'][4]:.7g}")
    tr = step * (unit or (1e-3 if step > LONGEST_TR else 1.0))
    # Programs that know no TR, such as fslmerge, leave a 1, and some call it seconds.
    return tr if SHORTEST_TR <= tr <= LONGEST_TR and step != 1 else None


def start_time(files: RunFiles, metadata: Mapping[str, Any], tr: float, remarks: Remarks) -> float:
    """The moment, within the first volume, that slice-timing correction moved every slice to."""
    if files.start_time is not None:
        return files.start_time
    if "StartTime" in metadata:
        return _seconds(metadata, "StartTime", files, -tr, tr)
    corrected = metadata.get("SliceTimingCorrected", bool(FMRIPREP_IMAGE.search(files.image.name)))
    if corrected is not True:
        return 0.0
    slices = metadata.get("SliceTiming")
    if isinstance(slices, list) and slices and all(_is_within(time, 0, tr) for time in slices):
        middle = (min(slices) + max(slices)) / 2
    elif slices or "SliceTimingCorrected" in metadata:
        middle = _acquisition_time(files, metadata, tr) / 2
    else:
        return 0.0
    remarks.note(
        "No sidecar gives StartTime, so slices are taken as corrected to the middle of the volume "
        f"({middle:.2f} s), as fMRIPrep does by default",
        files.name,
    )
    return middle


def _acquisition_time(files: RunFiles, metadata: Mapping[str, Any], tr: float) -> float:
    """A sparse sequence is silent for the rest of each TR."""
    if "DelayTime" in metadata:
        return tr - _seconds(metadata, "DelayTime", files, 0, tr)
    durations = (metadata.get(key) for key in ("FrameAcquisitionDuration", "AcquisitionDuration"))
    return next((time for time in durations if time and _is_within(time, 0, tr)), tr)


def check_length(run: Run, files: RunFiles, onset_shift: float, remarks: Remarks) -> None:
    """A derivative that lost volumes is on another clock than the events."""
    acquired = _n_acquired(files)
    if acquired in (None, run.n_volumes) or "length" in run.checked:
        return
    cut = ((acquired or 0) - run.n_volumes) * run.tr
    if cut > 0 and 0 <= round(run.start_time - onset_shift - cut, 6) < run.tr:
        return
    at_start = f"If the first ones were cut, write `target: {{onset_shift: {-cut:g}}}`. "
    remarks.stop(
        f"The preprocessed image has {run.n_volumes} volumes, but {acquired} were acquired, so "
        "the labels would slip",
        "If volumes were censored, as XCP-D does, use the whole image with `preprocess: {scrub: "
        f"{{fd: 0.5}}}}`. {at_start if cut > 0 else ''}"
        + if_checked("length", "the onsets fit the preprocessed image"),
        run.name,
    )


def _open_raw(files: RunFiles) -> nib.AnalyzeImage | None:
    """The raw image need not have been fetched."""
    with suppress(InputError):
        if files.raw_image and len((image := open_image(files.raw_image)).shape) > 3:
            return image
    return None


def _n_acquired(files: RunFiles) -> int | None:
    if raw := _open_raw(files):
        return int(raw.shape[3])
    with suppress(InputError):
        if files.outliers:
            return len(read_table(files.outliers))
    return None


def _seconds(
    metadata: Mapping[str, Any], key: str, files: RunFiles, low: float, high: float
) -> float:
    if not _is_within(metadata[key], low, high):
        raise InputError(
            f"{', '.join(map(str, files.sidecars))}: {key} is {metadata[key]!r}. It must be a "
            f"number of seconds, not milliseconds, from {low:g} to {high:g}."
        )
    return float(metadata[key])


def _is_within(value: Any, low: float, high: float) -> bool:
    return type(value) in (int, float) and low <= value <= high
