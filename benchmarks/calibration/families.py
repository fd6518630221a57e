"""How often any of 50 parcels, or any of 5 lags, has p_corrected ≤ 0.05 where there is no effect.

python -m benchmarks.calibration.families [--studies 200] [--seed 0]

Each study is one simulated subject, with their own noise, order of blocks and relabellings.
"""

import argparse
import tempfile
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd

from boldproof import open_results
from boldproof.config.study import parse_study
from boldproof.planning.plan import run_in_process
from boldproof.sources.kinds.simulated import SimulatedDataset
from boldproof.sources.simulation import simulate

PARCELS, LAGS = 50, [0, 2, 4, 6, 8]


def false_alarms(studies: int, seed: int, folder: Path) -> pd.DataFrame:
    """By analysis, the share of studies with any p_value, or any p_corrected, of at most 0.05."""
    nothing = SimulatedDataset(subjects=studies, runs=4, volumes=100, shape=(14, 16, 12), effect=0)
    simulate(nothing, seed, folder / "data")
    mask = nib.load(min((folder / "data").rglob("*_mask.nii*")))
    parcels = (inside := mask.get_fdata() > 0).astype(np.int16)
    parcels[inside] += np.arange(inside.sum()) * PARCELS // inside.sum()
    nib.save(nib.Nifti1Image(parcels, mask.affine), folder / "atlas.nii")
    study = {
        "dataset": {"path": folder / "data"},
        "output": folder / "results",
        "seed": seed,
        "atlas": {"image": folder / "atlas.nii"},
        "models": [{"name": "enet", "adapt": False}],
        "metrics": ["balanced_accuracy"],
        "inference": {"permutations": 99},
        "analyses": [{"name": "parcels", "rois": "atlas"}, {"name": "lags", "lags": LAGS}],
    }
    summary = open_results(run_in_process(parse_study(study), report=False).folder).summary
    each = summary.query("model == 'enet' and subject != 'group'").groupby(["analysis", "subject"])
    shares = (each[["p_value", "p_corrected"]].min() <= 0.05).groupby("analysis").mean()
    return shares.assign(tests=each.p_corrected.count().groupby("analysis").mean())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print(false_alarms(arguments.studies, arguments.seed, Path(scratch)))
