"""An atlas's parcels with 1,000 permutations, against scikit-learn in a loop and the whole mask."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import nibabel as nib
import numpy as np
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import LeaveOneGroupOut, permutation_test_score

from benchmarks.command import run_study
from benchmarks.harness import Row
from benchmarks.speed.study import WHOLE_BRAIN
from boldproof import open_results
from boldproof.config.study import parse_study
from boldproof.core.design import sample_targets
from boldproof.planning.plan import plan_study
from boldproof.results.folder import Results
from boldproof.sources.simulation import simulate
from boldproof.stages.prepare import Prepare

PARCELS, PERMUTATIONS, LOOPED = 200, 1000, 2


def rows(quick: bool) -> Iterator[Row]:
    for samples in () if quick else ("block", "volume"):
        with tempfile.TemporaryDirectory() as scratch:
            yield from compare(samples, Path(scratch))


def compare(samples: str, folder: Path) -> Iterator[Row]:
    simulate(WHOLE_BRAIN, 1, folder / "data")
    study = {
        "dataset": {"path": str(folder / "data")},
        "target": {"samples": samples},
        "models": [{"name": "enet", "adapt": False}],
        "scenarios": [],
        "inference": {"permutations": PERMUTATIONS},
    }
    (alone := folder / "alone").mkdir()
    whole = run_study(study, alone)
    mask = open_results(alone / "results").map("mask")
    parcels = cut_into_parcels(mask.get_fdata() > 0, PARCELS)
    nib.save(nib.Nifti1Image(parcels, mask.affine), atlas := folder / "atlas.nii")
    analyses = [{"name": "whole"}, {"name": "parcels", "rois": "atlas"}]
    (together := folder / "together").mkdir()
    both = run_study(study | {"atlas": str(atlas), "analyses": analyses}, together)
    looped, facts = loop(study | {"output": alone / "results"}, parcels, together / "results")

    added, work = both.cpu_seconds - whole.cpu_seconds, f"{PARCELS} parcels, a sample a {samples}"
    peer = f"`permutation_test_score`, scaled from {LOOPED} parcels"
    yield Row(work, peer, added, looped * PARCELS / LOOPED, facts, "CPU-s")
    yield Row(work, "the study, on the whole mask", added, whole.cpu_seconds, "–", "CPU-s")


def cut_into_parcels(mask: np.ndarray, n: int) -> np.ndarray:
    """Each voxel goes to the nearest of `n` random ones."""
    voxels = np.argwhere(mask)
    centres = np.random.default_rng(0).choice(voxels, n, replace=False)
    parcels = np.zeros(mask.shape, np.int16)
    parcels[mask] = 1 + np.square(voxels[:, None] - centres).sum(axis=2).argmin(axis=1)
    return parcels


def loop(study: dict, parcels: np.ndarray, results: Path) -> tuple[float, str]:
    """It is given boldproof's cleaned samples, and tunes nothing."""
    steps = plan_study(parse_study(study)).steps
    samples = next(step.stage for step in steps if isinstance(step.stage, Prepare)).run()
    y = sample_targets(samples.designs)
    runs = np.concatenate([[design.run] * len(design.times) for design in samples.designs])
    ours = best_parcels(open_results(results))
    start, theirs = time.process_time(), []
    for label in ours:
        X = samples.X[:, parcels[samples.space.mask] == int(label)]
        settings = {"groups": runs, "cv": LeaveOneGroupOut(), "n_permutations": PERMUTATIONS}
        model = RidgeClassifier(alpha=X.shape[1])
        theirs.append(permutation_test_score(model, X, y, **settings)[0])
    scores = f"{np.mean([*ours.values()]):.3f} against {np.mean(theirs):.3f}"
    facts = f"{len(y)} samples; the best parcels score {scores}"
    return time.process_time() - start, facts


def best_parcels(results: Results) -> dict[str, float]:
    wanted = "analysis == 'parcels' and model == 'enet' and metric == 'accuracy'"
    return results.summary.query(wanted).set_index("roi")["mean"].nlargest(LOOPED).to_dict()
