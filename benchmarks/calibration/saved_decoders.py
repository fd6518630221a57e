"""A saved decoder on new simulated subjects: its score, and how often it finds what is not there.

Run with `python -m benchmarks.calibration.saved_decoders [NULL_STUDIES]`.
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
from nilearn.image import resample_img

from benchmarks.markdown import heading
from boldproof.applying.dataset import apply_decoder
from boldproof.config.simulation import Simulation
from boldproof.config.study import parse_study
from boldproof.planning.plan import run_in_process
from boldproof.results.folder import open_results
from boldproof.sources.simulation import simulate

SMALL: dict[str, Any] = {"runs": 3, "volumes": 80, "shape": (12, 14, 12)}
QUICK = {"scenarios": [], "inference": {"permutations": 0, "null_maps": 1}}
FIRST, REST = ["01", "02", "03"], ["04", "05", "06"]


def run(output: Path, **settings: Any) -> Path:
    return run_in_process(parse_study({**QUICK, "output": output, **settings}), report=False).folder


def applied(decoder: Path, output: Path, **settings: Any) -> list[dict[str, Any]]:
    summary = apply_decoder(decoder, parse_study({"output": output, **settings})).summary
    return [row for row in summary if row["metric"] == "balanced_accuracy"]


def move_to_another_grid(bids: Path) -> None:
    """Voxels of four fifths the size."""
    for path in (path for name in REST for path in bids.rglob(f"func/sub-{name}*.nii.gz")):
        image = nib.load(path)
        values = nib.Nifti1Image(image.get_fdata(dtype=np.float32), image.affine)
        grid = 0.8 * np.diag(image.header.get_zooms()[:3])
        moved = resample_img(
            values, grid, interpolation="nearest" if image.ndim == 3 else "continuous"
        )
        moved.header["pixdim"][4] = image.header["pixdim"][4]
        moved.to_filename(path)


def compare(folder: Path, seed: int) -> Path:
    simulate(Simulation(subjects=6, effect=2, **SMALL), seed, bids := folder / "bids")
    crossed = run(folder / "crossed", dataset={"path": bids}, cv={"train": f"subject in {FIRST}"})
    training = {"dataset": {"path": bids, "subject": FIRST}, "cv": {"subjects": "across"}}
    (decoder,) = run(folder / "saved", models=[{"save": True}], **training).glob("models/*.npz")
    scores = [open_results(crossed).summary["mean"][0]]
    for is_moved in (False, True):
        if is_moved:
            move_to_another_grid(bids)
        group, *_ = applied(decoder, folder / "new", dataset={"path": bids, "subject": REST})
        scores.append(group["mean"])
    print(f"| {seed} |", " | ".join(f"{score:.3f}" for score in scores), "|", flush=True)
    return decoder


def main(studies: str = "100") -> None:
    with tempfile.TemporaryDirectory() as scratch:
        print(heading("Seed | Cross-decoding | Saved | Saved, another grid"))
        decoder, *_ = [compare(Path(scratch, str(seed)), seed) for seed in range(3)]
        dataset = {"kind": "simulated", "subjects": 2, "effect": 0, **SMALL}
        rows = []
        for seed in range(100, 100 + int(studies)):
            with tempfile.TemporaryDirectory(dir=scratch) as output:
                settings = {"dataset": dataset, "seed": seed, "inference": {"permutations": 199}}
                rows += applied(decoder, Path(output), **settings)
    for name, is_group in (("subjects", False), ("groups", True)):
        own = [row for row in rows if (row["subject"] == "group") == is_group]
        significant = np.mean([row["p_value"] <= 0.05 for row in own])
        covered = np.mean([row["ci_low"] <= 0.5 <= row["ci_high"] for row in own])
        print(
            f"{len(own)} {name} with no effect: {significant:.1%} p ≤ 0.05, {covered:.1%} covered"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
