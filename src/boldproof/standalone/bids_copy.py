"""Corrupted runs, written as a BIDS dataset.

Events, and images that were raw, go in the raw folder. Images that were preprocessed go in a
derivative, with the confounds and the brain mask. Files keep their names.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np

from boldproof.config.target import Target
from boldproof.core.runs import Run
from boldproof.core.scan import Events, Scan
from boldproof.errors import InputError
from boldproof.prepare.targets.events import DEFAULT_COLUMN, read_trials
from boldproof.prepare.targets.labels import named_words
from boldproof.reading.events import read_events
from boldproof.reading.files import read_metadata, sidecar_of
from boldproof.reading.nifti import open_image
from boldproof.reading.tables import Table, column_key
from boldproof.sources.bids.layout import Layout
from boldproof.sources.bids.pipelines import dataset_root
from boldproof.sources.bids.writing import write_gzipped, write_json, write_table
from boldproof.types import AnyArray

BIDS_VERSION = "1.10.0"
CREDIT = ("License", "Authors", "Acknowledgements", "HowToAcknowledge", "ReferencesAndLinks")
BIDS_IMAGE = re.compile(r"(sub-[a-zA-Z0-9]+_([a-zA-Z]+-[a-zA-Z0-9+]+_)+)bold\.nii(\.gz)?")
Columns = dict[str, list[Any]]


class BidsCopy:
    def __init__(self, root: Path, runs: Sequence[Run], target: Target) -> None:
        self.root, self.written = root, 0
        self._runs, self._target = runs, target
        self._layout = cache(Layout)
        self._stems = _stems(runs)
        pipeline = dataset_root(runs[0].confounds or runs[0].mask or runs[0].image)
        is_derived = pipeline.parent.name == "derivatives"
        self._derivative = root / "derivatives" / (pipeline.name if is_derived else "boldproof")

    def add(self, run: Run, clean: Scan, scan: Scan, record: Mapping[str, Any]) -> None:
        """`record` says what turned `clean` into `scan`."""
        stem = self._stems[run.name]
        entities = dict(pair.split("-", 1) for pair in stem.split("_"))
        func = Path(
            *(f"{key}-{entities[key]}" for key in ("sub", "ses") if key in entities), "func"
        )
        raw, derived = self.root / func, self._derivative / func
        for folder in (raw, derived):
            folder.mkdir(parents=True, exist_ok=True)
        done = {"InjectedError": record}

        image = (derived if entities.keys() & {"space", "desc"} else raw) / f"{stem}_bold.nii.gz"
        _write_image(image, np.moveaxis(scan.signal, 0, -1), run)
        metadata = {"TaskName": entities["task"], **self._inherited(run, "bold.json")}
        metadata["RepetitionTime"] = run.tr
        if run.start_time or "StartTime" in metadata:
            metadata["StartTime"] = run.start_time
        write_json(sidecar_of(image), metadata | done)

        mask = derived / f"{_without(stem, 'desc')}_desc-brain_mask.nii.gz"
        _write_image(mask, scan.brain.astype(np.uint8), run)
        write_json(sidecar_of(mask), {"Type": "Brain"})

        acquisition = _without(stem, "space", "cohort", "res", "den", "desc", "echo", "part")
        events = raw / f"{acquisition}_events.tsv"
        write_table(events, event_columns(run, clean.events, scan.events, self._target))
        write_json(sidecar_of(events), self._inherited(run, "events.json") | done)
        if scan.confounds:
            confounds = derived / f"{acquisition}_desc-confounds_timeseries.tsv"
            write_table(confounds, scan.confounds)
            sidecars = [sidecar_of(run.confounds)] if run.confounds else []
            write_json(sidecar_of(confounds), read_metadata(filter(Path.exists, sidecars)) | done)
        self.written += 1

    def describe(self, error: str) -> None:
        source = dataset_root(self._runs[0].event_files[0]) / "dataset_description.json"
        original = read_metadata([source] if source.exists() else [])
        name = f"{original.get('Name', 'A study')}, with injected errors ({error})"
        description = {
            "Name": name,
            "BIDSVersion": BIDS_VERSION,
            **{key: original[key] for key in CREDIT if key in original},
            "GeneratedBy": [{"Name": "boldproof", "Version": version("boldproof")}],
        }
        for folder, kind in ((self.root, "raw"), (self._derivative, "derivative")):
            write_json(folder / "dataset_description.json", description | {"DatasetType": kind})
            (folder / "README").write_text(
                f"{name}.\n\nThis is not the data as it was acquired. In each sidecar, "
                "InjectedError says what was done to that run.\n",
                encoding="utf-8",
            )
        # BIDS has no name for confounds yet, so fMRIPrep too tells the validator to pass them by.
        (self._derivative / ".bidsignore").write_text("*_timeseries.*\n")

    def _inherited(self, run: Run, kind: str) -> dict[str, Any]:
        own = self._layout(dataset_root(run.image))
        image = next((file for file in own.of_runs("bold.nii") if file.path == run.image), None)
        if image is None:
            beside = sidecar_of(run.image if kind == "bold.json" else run.event_files[0])
            return read_metadata(filter(Path.exists, [beside]))
        layouts = (self._layout(dataset_root(run.event_files[0])), own)
        return read_metadata(f.path for layout in layouts for f in layout.inherited(image, kind))


def _stems(runs: Sequence[Run]) -> dict[str, str]:
    """The entities of each run's image. Unless all have BIDS names of their own, they get new."""
    found = [BIDS_IMAGE.fullmatch(run.image.name) for run in runs]
    stems = {run.name: match[1][:-1] for run, match in zip(runs, found, strict=True) if match}
    fit = {
        _without(stem, "space", "desc")
        for run in runs
        if (stem := stems.get(run.name, "")).startswith(f"sub-{run.subject}_") and "_task-" in stem
    }
    if len(fit) == len(runs):
        return stems
    return {
        run.name: f"sub-{re.sub('[^a-zA-Z0-9]', '', run.subject) or 'x'}_task-main_run-{number}"
        for number, run in enumerate(runs, 1)
    }


def _without(stem: str, *keys: str) -> str:
    return "_".join(pair for pair in stem.split("_") if pair.partition("-")[0] not in keys)


def _write_image(path: Path, values: AnyArray, run: Run) -> None:
    source = open_image(run.image)
    image = nib.Nifti1Image(values, source.affine, source.header, dtype=values.dtype)
    image.header.set_zooms((*source.header.get_zooms()[:3], run.tr)[: values.ndim])
    image.header.set_xyzt_units("mm", "sec")
    image.header["cal_min"] = image.header["cal_max"] = 0
    write_gzipped(image, path)


def event_columns(run: Run, clean: Events, new: Events, target: Target) -> Columns:
    """In order of the new onsets."""
    table, trials = read_events(run.events), read_trials(run, target, run.latent)
    onset = table.numbers("onset")
    onset[trials.rows] += new.onset - clean.onset
    columns = {"onset": list(onset), "duration": list(table.numbers("duration"))}
    columns |= _other_columns(table, target)

    changed = np.flatnonzero(np.isfinite(clean.value) & (new.value != clean.value))
    if changed.size and (target.function or target.behaviour):
        raise InputError(
            "Wrong labels cannot be written to the events files, since the study computes the "
            "targets. Save their values in a column, and name that in target.column."
        )
    spelling: dict[float, Any] = {k: name for name, k in target.class_of.items()}
    spelling |= zip(clean.value, trials.labels, strict=True)
    decoded = column_key(target.column or DEFAULT_COLUMN)
    for trial in changed:
        cells = next(cells for name, cells in columns.items() if column_key(name) == decoded)
        cells[trials.rows[trial]] = spelling.get(new.value[trial], new.value[trial])
    order = np.argsort(onset, kind="stable")
    return {name: [cells[row] for row in order] for name, cells in columns.items()}


def _other_columns(table: Table, target: Target) -> Columns:
    columns = {}
    for name in table.names:
        if column_key(name) not in ("onset", "duration"):
            is_default = column_key(name) == column_key(DEFAULT_COLUMN)
            columns[DEFAULT_COLUMN if is_default else name] = _cells(table, name, target)
    return columns


def _cells(table: Table, name: str, target: Target) -> list[Any]:
    """With BIDS's decimal point and its mark of a gap."""
    cells = table.text(name, keep=named_words(target))
    has_decimal_commas = table.is_numeric(name) and any("," in cell for cell in cells if cell)
    return list(table.numbers(name) if has_decimal_commas else cells)
