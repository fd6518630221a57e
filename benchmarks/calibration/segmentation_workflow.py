"""Error rates of the maps that the whole workflow writes, on small simulated studies.

python -m benchmarks.calibration.segmentation_workflow [STUDIES]
"""

import sys
import tempfile
from collections.abc import Sequence
from typing import NamedTuple

import nibabel as nib
import numpy as np
import pandas as pd
from scipy import ndimage, stats

from benchmarks.markdown import heading
from boldproof import open_results
from boldproof.config.study import Study, parse_study
from boldproof.inference.segmentation import CLUSTER_ALPHA
from boldproof.planning.plan import run_in_process
from boldproof.seeds import derive_seed
from boldproof.sources.simulation import truth
from boldproof.types import Floats, Ints

SMALL = {"kind": "simulated", "shape": (14, 17, 13), "smoothness": 2}
DEFAULT = {"name": "default", "kind": "elasticnet"}
HEADINGS = "Studies | FDP | Power | A false region | One that passes | True ones that pass"


class Case(NamedTuple):
    """A kind of study."""

    effect: float
    shared_noise: float
    runs: int = 8
    volumes: int = 100
    null_maps: int = 200


CASES = [
    *(Case(effect, shared) for shared in (0.0, 0.3) for effect in (0.0, 0.8, 1.5)),
    *(Case(effect, 0.1, 6, 70, nulls) for nulls in (200, 19) for effect in (4.0, 10.0)),
]


class Outcome(NamedTuple):
    """One map against the planted truth. A voxel of the wrong sign is false."""

    fdp: float
    power: float
    false_region: bool
    """Whether any region is wholly false."""
    false_pass: bool
    """Whether such a region has a `p_cluster` that passes."""
    true_passes: int


def make_study(case: Case, number: int, models: Sequence[dict], folder: str) -> Study:
    dataset = SMALL | case._asdict()
    null_maps = dataset.pop("null_maps")
    return parse_study(
        {
            "output": folder,
            "seed": derive_seed(0, str(case.effect), str(case.shared_noise), number),
            "dataset": dataset,
            "target": {"column": "trial_type", "classes": ["face", "house"]},
            "cv": {"method": "3-fold"},
            "models": models,
            "scenarios": [],
            # Regions need no permuted fit.
            "inference": {"permutations": 0, "null_maps": null_maps},
        }
    )


def judge_study(case: Case, number: int, models: Sequence[dict] = (DEFAULT,)) -> list[Outcome]:
    """Each model's outcome in one study."""
    with tempfile.TemporaryDirectory() as folder:
        study = make_study(case, number, models, folder)
        results = open_results(run_in_process(study, report=False).folder)
        clusters, planted = results.clusters, truth(study.dataset)
        return [
            _judge_map(results.map("dseg", model=name), clusters[clusters.model == name], planted)
            for name in (model["name"] for model in models)
        ]


def _judge_map(dseg: nib.Nifti1Image, clusters: pd.DataFrame, planted: np.ndarray) -> Outcome:
    peaks = nib.affines.apply_affine(np.linalg.inv(dseg.affine), clusters[["x", "y", "z"]])
    return judge(np.asarray(dseg.dataobj), peaks, clusters.p_cluster.to_numpy(), planted)


def judge(labels: Ints, peaks: Floats, p_cluster: Floats, planted: Ints) -> Outcome:
    """`peaks` are the regions' voxels, and `p_cluster` their p-values."""
    is_right = (labels == planted) & (planted > 0)
    is_true = np.zeros(len(peaks), bool)
    for row, peak in enumerate(map(tuple, np.rint(peaks).astype(int))):
        numbered, _ = ndimage.label(labels == labels[peak])
        is_true[row] = is_right[numbered == numbered[peak]].any()
    passes = p_cluster <= CLUSTER_ALPHA
    found, right = np.count_nonzero(labels), is_right.sum()
    return Outcome(
        fdp=(found - right) / max(found, 1),
        power=right / max(np.count_nonzero(planted), 1),
        false_region=not is_true.all(),
        false_pass=(passes & ~is_true).any(),
        true_passes=(passes & is_true).sum(),
    )


def cells(outcomes: Sequence[Outcome]) -> str:
    """The end of a table's row, under `HEADINGS`."""
    mean, error = Outcome(*np.mean(outcomes, axis=0)), stats.sem([o.fdp for o in outcomes])
    return (
        f"{len(outcomes)} | {mean.fdp:.3f} ± {error:.3f} | {mean.power:.2f} "
        f"| {mean.false_region:.0%} | {mean.false_pass:.1%} | {mean.true_passes:.1f} |"
    )


def main(studies: str = "100") -> None:
    print(heading(f"Runs × volumes | Null maps | Shared noise | Effect | {HEADINGS}"))
    for case in CASES:
        # Without an effect the FDP is 0 or 1, so its mean takes more studies to pin down.
        count = int(studies) // 4 if case.effect else int(studies)
        print(
            f"| {case.runs} × {case.volumes} | {case.null_maps} | {case.shared_noise:.0%} "
            f"| {case.effect:g}% |",
            cells([judge_study(case, number)[0] for number in range(count)]),
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
