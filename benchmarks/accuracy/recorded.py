"""Published experiments, read and cleaned with none of boldproof's code."""

import os
from functools import cache
from itertools import combinations
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd

from benchmarks.accuracy.problem import Problem, leave_one_run_out

PAIRS = np.random.default_rng(0).permutation(list(combinations(range(8), 2)))
"""In random order, so that the first few are a fair sample."""
GAP_SECONDS = 30


def data_folder(name):
    return Path(os.environ["BOLDPROOF_TEST_DATA"], name)


def cleaned(series, tr, high_pass=0.0):
    """Volumes × voxels, without trend or slow drift, and z-scored."""
    time = (np.arange(len(series)) + 0.5) / len(series)
    cosines = np.cos(np.pi * np.outer(time, np.arange(int(2 * len(time) * tr * high_pass) + 1)))
    basis = np.linalg.qr(np.column_stack([cosines, time]))[0]
    left = series - basis @ (basis.T @ series)
    return np.float32(left / left.std(axis=0, ddof=1).clip(1e-9))


def runs_of(folder, mask):
    for path in sorted(folder.glob("sub-*/func/*_bold.nii.gz")):
        events = pd.read_csv(str(path).replace("bold.nii.gz", "events.tsv"), sep="\t")
        yield np.asarray(nib.load(path).dataobj)[mask].T, events


@cache
def haxby():
    """All eight classes, cleaned as in examples/haxby.yaml."""
    folder, tr, parts = data_folder("haxby_slice"), 2.5, []
    mask = nib.load(min(folder.glob("derivatives/**/*desc-brain_mask.nii.gz"))).get_fdata() > 0
    for run, (series, events) in enumerate(runs_of(folder, mask)):
        X, times = cleaned(series, tr), np.arange(len(series)) * tr
        for event in events.itertuples():
            during = (times >= event.onset) & (times < event.onset + event.duration)
            parts.append((X[during], [event.trial_type] * during.sum(), [run] * during.sum()))
    X, names, runs = map(np.concatenate, zip(*parts, strict=True))
    return Problem(X, np.unique(names, return_inverse=True)[1], runs, leave_one_run_out(runs), mask)


def haxby_pair(number):
    whole = haxby()
    kept = np.isin(whole.y, PAIRS[number])
    y, runs = (whole.y[kept] == PAIRS[number, 1]).astype(int), whole.runs[kept]
    return Problem(whole.X[kept], y, runs, leave_one_run_out(runs), whole.mask)


def two_hands(number):
    """The five fingers of one hand in one hemisphere, as stored. The voxels have no places."""
    with np.load(data_folder("two_hands") / f"hemisphere-{number // 2 + 1:02}.npz") as file:
        kept = file["hand"] == ("first", "second")[number % 2]
        X, fingers, runs = (file[name][kept] for name in ("X", "y", "groups"))
    return Problem(X, np.unique(fingers, return_inverse=True)[1], runs, leave_one_run_out(runs))


def localizer():
    """Sound against sight, from the volume 5 s after each onset. Fifths of the run are the runs."""
    folder, tr = data_folder("localizer"), 2.4
    mask = nib.load(min(folder.glob("derivatives/**/*_mask.nii.gz"))).get_fdata() > 0
    [(series, events)] = runs_of(folder, mask)
    volumes = np.rint((events["onset"].to_numpy() + 5) / tr).astype(int)
    y = (events["modality"] == "audio").to_numpy(int)[volumes < len(series)]
    volumes = volumes[volumes < len(series)]
    fifths, folds = np.arange(len(y)) * 5 // len(y), []
    for _, test in leave_one_run_out(fifths):
        apart = np.abs(volumes[:, None] - volumes[test]).min(axis=1) * tr
        folds.append((np.flatnonzero(apart > GAP_SECONDS), test))
    return Problem(cleaned(series, tr, 1 / 128)[volumes], y, fifths, folds, mask)
