"""Error rates of the maps that the whole workflow writes, on small simulated studies.

python -m benchmarks.calibration.segmentation_workflow [STUDIES]
"""

import sys
import tempfile

import nibabel as nib
import numpy as np
from scipy import stats

from boldproof.config.study import parse_study
from boldproof.datasets.simulation import truth
from boldproof.planning.plan import run_in_process
from boldproof.seeds import derive_seed

SMALL = {"kind": "simulated", "shape": (14, 17, 13), "runs": 8, "volumes": 100, "smoothness": 2}
SHARES = (0.0, 0.3)
EFFECTS = (0.0, 0.8, 1.5)


def judge_study(effect: float, shared_noise: float, number: int) -> tuple[float, float]:
    """The false discovery proportion and the power of one study's `dseg`."""
    with tempfile.TemporaryDirectory() as folder:
        study = parse_study(
            {
                "output": folder,
                "seed": derive_seed(0, str(effect), str(shared_noise), number),
                "dataset": SMALL | {"effect": effect, "shared_noise": shared_noise},
                "target": {"column": "trial_type", "classes": ["face", "house"]},
                "cv": {"method": "3-fold"},
                "models": [{"name": "enet", "kind": "elasticnet"}],
                "scenarios": [],
                "inference": {"permutations": 99},
            }
        )
        (path,) = run_in_process(study, report=False).folder.glob("maps/*enet*clean_dseg.nii.gz")
        labels = np.asarray(nib.load(path).dataobj)
    planted = truth(study.dataset)
    found, right = np.count_nonzero(labels), np.count_nonzero((labels == planted) & (planted > 0))
    return (found - right) / max(found, 1), right / max(np.count_nonzero(planted), 1)


def main(studies: str = "100") -> None:
    print("| Shared noise | Effect | Studies | FDP | Power |\n|---|---|---|---|---|")
    for shared_noise in SHARES:
        for effect in EFFECTS:
            # Without an effect the FDP is 0 or 1, so its mean takes more studies to pin down.
            count = int(studies) // 4 if effect else int(studies)
            results = [judge_study(effect, shared_noise, number) for number in range(count)]
            (fdp, power), (error, _) = np.mean(results, axis=0), stats.sem(results)
            row = f"| {shared_noise:.0%} | {effect:g}% | {count} | {fdp:.3f} ± {error:.3f} |"
            print(row, f"{power:.2f} |" if effect else "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
