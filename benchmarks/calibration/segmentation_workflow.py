"""Error rates of the maps that the whole workflow writes, on small simulated studies.

python -m benchmarks.calibration.segmentation_workflow [STUDIES]
"""

import sys
import tempfile
from typing import NamedTuple

import nibabel as nib
import numpy as np
from scipy import stats

from boldproof.config.study import parse_study
from boldproof.datasets.simulation import truth
from boldproof.planning.plan import run_in_process
from boldproof.seeds import derive_seed

SMALL = {"kind": "simulated", "shape": (14, 17, 13), "smoothness": 2}


class Case(NamedTuple):
    """A kind of study."""

    effect: float
    shared_noise: float
    runs: int = 8
    volumes: int = 100
    permutations: int = 99


CASES = [
    *(Case(effect, shared) for shared in (0.0, 0.3) for effect in (0.0, 0.8, 1.5)),
    *(Case(effect, 0.1, 6, 70, nulls) for nulls in (39, 19) for effect in (1.2, 4.0, 10.0)),
]


def judge_study(case: Case, number: int) -> tuple[float, float]:
    """The false discovery proportion and the power of one study's `dseg`."""
    dataset = SMALL | case._asdict()
    permutations = dataset.pop("permutations")
    with tempfile.TemporaryDirectory() as folder:
        study = parse_study(
            {
                "output": folder,
                "seed": derive_seed(0, str(case.effect), str(case.shared_noise), number),
                "dataset": dataset,
                "target": {"column": "trial_type", "classes": ["face", "house"]},
                "cv": {"method": "3-fold"},
                "models": [{"name": "enet", "kind": "elasticnet"}],
                "scenarios": [],
                "inference": {"permutations": permutations},
            }
        )
        (path,) = run_in_process(study, report=False).folder.glob("maps/*enet*clean_dseg.nii.gz")
        labels = np.asarray(nib.load(path).dataobj)
    planted = truth(study.dataset)
    found, right = np.count_nonzero(labels), np.count_nonzero((labels == planted) & (planted > 0))
    return (found - right) / max(found, 1), right / max(np.count_nonzero(planted), 1)


def main(studies: str = "100") -> None:
    print("| Runs × volumes | Permutations | Shared noise | Effect | Studies | FDP | Power |")
    print("|---" * 7 + "|")
    for case in CASES:
        # Without an effect the FDP is 0 or 1, so its mean takes more studies to pin down.
        count = int(studies) // 4 if case.effect else int(studies)
        results = [judge_study(case, number) for number in range(count)]
        (fdp, power), (error, _) = np.mean(results, axis=0), stats.sem(results)
        print(
            f"| {case.runs} × {case.volumes} | {case.permutations} | {case.shared_noise:.0%} "
            f"| {case.effect:g}% | {count} | {fdp:.3f} ± {error:.3f} |",
            f"{power:.2f} |" if case.effect else "|",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
