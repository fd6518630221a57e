"""What each kind of analysis costs, run in each way: python -m benchmarks.features [size ...].

Every study starts from an empty results folder and ends with its report. The inputs differ in shape
and seed from those that the code was tuned on.
"""

import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd

from benchmarks.command import BOLDPROOF, Usage, measure
from benchmarks.interfaces import SNAKEMAKE, print_heading, print_row
from boldproof.sources.kinds.simulated import SimulatedDataset
from boldproof.sources.simulation import simulate

SIZES = {
    "small": SimulatedDataset(shape=(15, 17, 13), runs=6, volumes=90, design="event"),
    "3mm": SimulatedDataset(shape=(53, 63, 46), runs=6, volumes=170, design="event"),
    "12-subjects": SimulatedDataset(
        shape=(22, 27, 21), runs=6, volumes=90, design="event", subjects=12
    ),
}
HALVES = {"left": "left.nii.gz", "right": "right.nii.gz"}
WAYS = {
    "boldproof run": [BOLDPROOF, "run", "study.json", "--cores", "2"],
    "snakemake": [*SNAKEMAKE, "--cores", "2", "--configfile", "study.json"],
    "Python": [sys.executable, "-c", "import boldproof; boldproof.run('study.json')"],
}


def features(voxel_mm: float) -> dict[str, dict]:
    pair = [{"roi": roi} for roi in HALVES]
    return {
        "A plain study": {},
        "Searchlight": {"searchlight": {"radius": 3 * voxel_mm}},
        "Covariate": {"covariates": ["value"]},
        "Two ROIs, compared": {"rois": HALVES, "comparisons": [pair]},
        "Model of choices": {"target": {"behaviour": {"model": "prospect", "variable": "value"}}},
        "Saved decoder": {"models": [{"name": "enet", "save": True}]},
    }


def write_dataset(dataset: SimulatedDataset, seed: int, folder: Path) -> None:
    """A simulated study whose trials are gambles too."""
    simulate(dataset, seed, folder)
    rng = np.random.default_rng(seed)
    for path in sorted(folder.rglob("*_events.tsv")):
        events = pd.read_csv(path, sep="\t")
        gain, loss = rng.integers(5, 40, len(events)), rng.integers(5, 20, len(events))
        choice = (gain - 2 * loss + 4 * rng.logistic(size=len(events)) > 0).astype(int)
        events.assign(gain=gain, loss=loss, choice=choice).to_csv(path, sep="\t", index=False)


def write_halves(mask: nib.Nifti1Image, folder: Path) -> None:
    is_left = np.indices(mask.shape)[0] < mask.shape[0] // 2
    for name, half in zip(HALVES.values(), (is_left, ~is_left), strict=True):
        nib.Nifti1Image(half.astype(np.uint8), mask.affine).to_filename(folder / name)


def write_study(settings: dict, folder: Path) -> None:
    study = {"dataset": {"path": "bids"}, "scenarios": [], "output": "results"} | settings
    (folder / "study.json").write_text(json.dumps(study))


def run_each_way(folder: Path) -> Iterator[Usage]:
    for command in WAYS.values():
        shutil.rmtree(folder / "results", ignore_errors=True)
        yield measure(command, folder)


def apply_saved(dataset: SimulatedDataset, folder: Path) -> Usage:
    write_dataset(dataset, 8, folder / "new")
    write_study({"dataset": {"path": "new"}, "output": "applied"}, folder)
    decoder = min(folder.glob("results/models/*_decoder.npz"))
    return measure([BOLDPROOF, "apply", str(decoder), "study.json"], folder)


def describe(usage: Usage) -> str:
    return f"{usage.seconds:,.0f} / {usage.cpu_seconds:,.0f} / {usage.megabytes:,.0f}"


def main(sizes: list[str]) -> None:
    print("Seconds by the clock / CPU seconds / MB of the largest process")
    for size in sizes:
        print_heading(size, *WAYS)
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            write_dataset(SIZES[size], 7, folder / "bids")
            mask = nib.load(next(folder.rglob("*_mask.nii.gz")))
            write_halves(mask, folder)
            for name, settings in features(float(max(mask.header.get_zooms()))).items():
                write_study(settings, folder)
                print_row(name, *map(describe, run_each_way(folder)))
            print_row("`boldproof apply`", describe(apply_saved(SIZES[size], folder)), "", "")


if __name__ == "__main__":
    main(sys.argv[1:] or [*SIZES])
